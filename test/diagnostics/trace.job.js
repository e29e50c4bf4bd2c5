import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { launch, launcher, twoHostsObstacle } from '../../scripts/test/launch.js';
import { scratchDirectory, test } from '../harness/plain.js';

const PROGRAM = new URL('fixtures/traced.js', import.meta.url);
const freshPath = () => join(mkdtempSync(join(scratchDirectory(), 'trace-')), 'run.json');

async function trace(mode, { path = freshPath(), env, ...options } = {}) {
  const result = await launch(['--expose-gc', PROGRAM, mode], {
    ...options,
    env: { MPI4NODE_TRACE: path, ...env },
  });
  return { ...result, path, read: () => JSON.parse(readFileSync(path, 'utf8')) };
}

function assertWhole({ code, stderr, path, read }, ranks) {
  assert.equal(code, 0, stderr);
  assert.deepEqual(readdirSync(dirname(path)), ['run.json']);
  const events = read();
  const markAt = ({ pid, ts }) =>
    events.find((mark) => mark.ph === 'X' && mark.pid === pid && mark.ts === ts);
  const starts = events.filter(({ ph }) => ph === 's');
  assert.equal(starts.length, 3 * (ranks - 1));
  for (const start of starts) {
    const ends = events.filter(({ ph, id }) => ph === 'f' && id === start.id);
    assert.equal(ends.length, 1);
    const [sent, received] = [start, ends[0]].map(markAt);
    assert.equal(sent.args.peer, received.pid);
    assert.deepEqual(received.args, { ...sent.args, peer: 0 });
    // Each process's own clock starts when it does, many milliseconds apart.
    assert.ok(received.ts > sent.ts - 2000, `received ${sent.ts - received.ts} µs before it was sent`);
  }
  for (let rank = 0; rank < ranks; rank++) {
    const calls = events.filter(({ pid, ph }) => pid === rank && 'BE'.includes(ph));
    assert.match(calls.map(({ ph }) => ph).join(''), /^(BE)+$/);
    const { name, args } = calls.at(-1);
    assert.deepEqual({ name, args }, { name: 'bcast', args: { bytes: rank === 1 ? 800 : 0, root: 1 } });
    assert.match(stderr, new RegExp(`rank ${rank}: .* sent ${rank === 0 ? 3 * (ranks - 1) : 0} messages`));
  }
  assert.ok(Number(/rank 0: .*\n +computing +([\d.]+) s/.exec(stderr)[1]) >= 0.3, stderr);
  assert.match(
    stderr,
    /rank 1: [^:]*\n +waiting +\d[^:]*\n +recv +[\d.]+ s +\d+% +1 call\n|recv [^:]*waiting/,
  );
}

test('a trace joins each send to its receive, wildcards too, with and without check mode', async () => {
  const ranks = launcher().vendor === 'MPICH' ? 2 : 3;
  for (const MPI4NODE_CHECK of ['0', '1'])
    assertWhole(await trace('', { ranks, env: { MPI4NODE_CHECK } }), ranks);
});

test('ranks on another host end up in the same file', { skip: twoHostsObstacle() }, async () => {
  assertWhole(await trace('', { twoHosts: true }), 4);
});

test('a job that fails leaves a valid trace, with the call that each rank was in', async () => {
  const { code, stderr, read } = await trace('fail');
  assert.equal(code, 3);
  assert.match(stderr, /the trace up to here is in .*run\.json/);
  const lastOf = (rank) => read().findLast(({ pid }) => pid === rank);
  assert.deepEqual([lastOf(0).ph, lastOf(0).name, lastOf(1).name], ['B', 'recv', 'failure']);
});

test('memory stays flat over many messages with distinct tags', async () => {
  const { code, stdout, stderr, read } = await trace('long');
  assert.equal(code, 0, stderr);
  for (const growth of stdout.trim().split('\n')) assert.ok(Number(growth) < 500_000, stdout);
  assert.equal(read().filter(({ ph }) => ph === 'f').length, 60_003);
});

test('a bad path is refused before the program runs', async () => {
  const paths = {
    'ENOENT.*missing': join(scratchDirectory(), 'missing', 'run.json'),
    'ends in \\.json': '1',
  };
  for (const [message, path] of Object.entries(paths)) {
    const { code, stdout, stderr } = await trace('long', { path });
    assert.deepEqual({ code, stdout }, { code: 1, stdout: '' });
    assert.match(stderr, new RegExp(message));
  }
});
