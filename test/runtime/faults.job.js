// Whatever goes wrong on one rank, the job ends soon, says why, and leaves nothing behind.
// That one rank's bad data throws on every rank is tested beside each distributed object.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { launch, launcher, launchSource } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const LIMIT_MS = 5000;
const RANKS = 3;
/** Jobs that run at once. Most of a job's time goes into the launcher's pauses. */
const LANES = 3;
const PLACES = ['receive', 'barrier', 'fence', 'lock', 'pgas', 'sort', 'pool'];

const isMpich = launcher().vendor === 'MPICH';
const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const options = { ranks: RANKS, timeout: 30_000 };
const faultIn = (fault, place, more) => launch([fixture('fault.js'), fault, place], { ...options, ...more });

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

/** Checks how `job` ends. Its cause is on stderr, unless `stream` names the one that the launcher reports on. */
async function ends(job, { codes, cause, stream = 'stderr' }) {
  const result = await job;
  const ended = Date.now();
  const story = result.output.replace(/^#+\s+/gm, '');
  assert.ok(!result.timedOut && codes.includes(result.code), `ended with code ${result.code}:\n${story}`);
  if (cause) assert.match(result[stream], cause);
  assert.doesNotMatch(story, /got past the wait/);

  const facts = [...result.stdout.matchAll(/witness (\{.*?\})/g)].map(([, json]) => JSON.parse(json));
  const ranks = facts.filter((fact) => fact.pids);
  assert.equal(ranks.length, RANKS, story);
  const deadline = facts.find((fact) => fact.at).at + LIMIT_MS;
  assert.ok(ended < deadline, `ended ${ended - deadline} ms late`);
  // A launcher need not wait for the ranks that it has killed.
  const running = () => ranks.flatMap(({ pids }) => pids).filter(isRunning);
  while (running().length > 0 && Date.now() < deadline) await sleep(20);
  const files = ranks.flatMap(({ files }) => files).filter(existsSync);
  assert.deepEqual({ processes: running(), files }, { processes: [], files: [] });
  return result;
}

/** Runs `check` on every item, a few at a time, and reports all that fail. */
async function forEach(items, check) {
  const waiting = items.values();
  const failures = [];
  const lane = async () => {
    for (const item of waiting)
      await check(item).catch((error) => failures.push(`${item}: ${error.message}`));
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  assert.ok(failures.length === 0, failures.join('\n\n'));
}

const thrown = { codes: [1], cause: /rank 1 of 3 failed\s+Error: boom\s+at [\s\S]*culprit/ };

for (const [name, fault, ending] of [
  ['a throw', 'throw', thrown],
  ['a rejection', 'rejection', { codes: [1], cause: /rank 1 of 3 failed\s+Error: lost\s+at [\s\S]*culprit/ }],
  ['process.exit(3)', 'exit', { codes: [3], cause: /rank 1 of 3 exited with code 3\s+at [\s\S]*culprit/ }],
  [
    'SIGKILL',
    'kill',
    { codes: [isMpich ? 9 : 137], cause: /signal\s+9/, stream: isMpich ? 'stdout' : 'stderr' },
  ],
]) {
  test(`${name} ends the job wherever the others wait`, { timeout: 120_000 }, () =>
    forEach(PLACES, (place) => ends(faultIn(fault, place), ending)),
  );
}

test('a throw inside using or try-finally ends the job', async () => {
  // Node 20 has no `using`.
  const { output } = await build({
    input: fixture('unwinding.ts'),
    external: ['mpi4node'],
    platform: 'node',
    transform: { target: 'node20' },
    write: false,
  });
  await forEach(['using', 'finally'], (SCOPE) =>
    ends(launchSource(output[0].code, { ...options, env: { SCOPE } }), thrown),
  );
});

test('an op that throws, calls MPI or returns nothing ends the job past a catch', () => {
  const causes = {
    throw: /Error: boom/,
    barrier: /may not call MPI/,
    nothing: /a number for the op's result/,
  };
  return forEach(Object.keys(causes), (fault) =>
    ends(faultIn(fault, 'op'), { codes: [1], cause: causes[fault] }),
  );
});

test('Ctrl-C ends the job', () =>
  forEach(['barrier', 'pool'], (place) => {
    const onOutput = (text, _, child) => text.includes('"at"') && child.kill('SIGINT');
    // Open MPI's launcher says nothing.
    const ending = isMpich ? { codes: [2], cause: /Ctrl-C/, stream: 'stdout' } : { codes: [1] };
    return ends(faultIn('idle', place, { onOutput }), ending);
  }));

test('3 MB of output arrive before the error', async () => {
  const { stdout } = await ends(faultIn('output', 'receive'), thrown);
  assert.equal(stdout.match(/#/g).length, 3e6);
});

test('leaked windows and a forced collection on one rank end in a clean exit', async () => {
  const { stdout } = await ends(launch(['--expose-gc', fixture('leaks.js')], options), { codes: [0] });
  assert.match(stdout, /collected 6 of 6/);
});
