import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import {
  launcher,
  launchPrograms,
  launchSource,
  nodePath,
  succeeded,
  twoHostsObstacle,
} from '../../scripts/test/launch.js';
import { mismatchUnderCheck, test } from '../harness/plain.js';

const PRELUDE = `import assert from 'node:assert/strict';
  import { init, parent, PROC_NULL, processorName, ROOT } from 'mpi4node';
  const world = init();`;
const run = (source, options) => launchSource(PRELUDE + source, { timeout: 30_000, ...options });

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const child = JSON.stringify(fixture('child.js'));
const { vendor, major } = launcher();
const cannotSpawn = vendor === 'MPICH' && major < 5;
const spawning = { skip: cannotSpawn && 'MPICH 4 cannot spawn over UCX' };

const parentOf = (ending) => `
  const words = ['a b', 'é"$x=;'];
  const children = world.spawn(${child}, { count: 2, args: ['${ending}', ...words] });
  const root = world.rank === 0 ? ROOT : PROC_NULL;
  children.bcast(Int32Array.of(7), { root });
  const sum = children.reduce(0, 'sum', { root });
  const all = children.merge();
  const reports = all.objects.gather(null);
  if (world.rank === 0) {
    assert.deepEqual([sum, children.remoteSize, parent()], [21, 2, undefined]);
    assert.deepEqual(reports.slice(world.size), [0, 1].map(() => ({ size: 2, words, members: world.size })));
    for (const dest of [0, 1]) children.objects.send(new Uint8Array(1e6), dest);
  }`;

for (const [ending, parentsEnding] of [
  ['keep', ''],
  ['free', 'children.disconnect();'],
  ['disconnect', 'all.free(); children.free();'],
]) {
  test(`spawned ranks work with their parents, and ${ending} their communicators`, spawning, async () => {
    const { stdout } = succeeded(await run(parentOf(ending) + parentsEnding));
    assert.equal(stdout.match(/child got 1000000/g)?.length, 2);
  });
}

for (const [ending, message] of [
  ['throw', /The child gave up/],
  ['kill', /Killed/],
  ['idle', /without calling init/],
]) {
  test(`a child that ends by ${ending} ends the job`, spawning, async () => {
    const { code, timedOut, output } = await run(parentOf(ending), { ranks: 1, timeout: 15_000 });
    assert.match(output, message);
    assert.ok(!timedOut && code !== 0, `code ${code}, timed out: ${timedOut}`);
  });
}

test('a send that no child receives ends the job', spawning, async () => {
  const source = `world.spawn(${child}, { args: ['deaf'] }).isend(new Uint8Array(2e7), 0);`;
  const { code, timedOut, stderr } = await run(source, { ranks: 1, timeout: 15_000 });
  assert.deepEqual({ code, timedOut }, { code: 1, timedOut: false });
  // MPICH 5 notices on the child's side first.
  assert.match(stderr, /sent messages that no rank received|unmatched message/);
});

test('a spawn that cannot start throws on every rank', async () => {
  succeeded(
    await run(`
      assert.throws(() => world.spawn('no-such-script.js'), /the path of a file for script/);
      assert.throws(() => world.spawn(${child}, { count: 0, root: 1 }), /for count/);
      assert.throws(() => world.spawn(${child}, { args: [1] }), /a string for args/);
      if (${vendor === 'MPICH'}) assert.throws(() => world.spawn(${child}, { args: [''] }), /not empty/);`),
  );
});

test("errorHandler 'abort' ends the job past a catch", async () => {
  const { code, output } = await run(`
    world.errorHandler = 'abort';
    if (world.rank === 0) world.send(new Int32Array(2), 1);
    else try { world.recv(new Int32Array(1)); } catch { console.log('caught'); }
    world.barrier();`);
  assert.notEqual(code, 0);
  assert.match(output, /rank 1 of 2 failed with errorHandler set to 'abort'\s+MpiError: .*MPI_ERR_TRUNCATE/);
  assert.doesNotMatch(output, /caught/);
});

test('buffered sends have a limit, and arrive after their sender has finished', async () => {
  succeeded(
    await run(`
      const data = new Uint8Array(2 ** 27).fill(1);
      let sent = 0;
      if (world.rank === 0) {
        assert.throws(() => { for (; sent < 10; sent++) world.bsend(data, 1); }, { code: 'MPI_ERR_BUFFER' });
      }
      assert.equal(world.allreduce(sent, 'sum'), 8);
      for (let i = 0; world.rank === 1 && i < 8; i++) {
        world.recv(data.fill(0), 0);
        assert.equal(data.at(-1), 1);
      }`),
  );
});

test('splitShared separates two hosts', { skip: twoHostsObstacle() }, async () => {
  const source = `
    const host = world.splitShared();
    assert.deepEqual(host.objects.allgather(processorName()), [processorName(), processorName()]);
    assert.deepEqual([...host.allgather(world.rank)], [world.rank & 2, (world.rank & 2) + 1]);`;
  succeeded(await run(source, { twoHosts: true }));
});

const TRANSPORTS = {
  'shared memory': {},
  ...(vendor === 'Open MPI' && { TCP: { OMPI_MCA_pml: 'ob1', OMPI_MCA_btl: 'self,tcp' } }),
};

/** Runs a fixture as one program for each of `sizes`, and expects `done` ranks to finish it. */
async function runAsPrograms([name, ...args], sizes, done, env) {
  const programs = sizes.map((ranks) => ({ ranks, command: [nodePath(), fixture(name), ...args] }));
  const { stdout } = succeeded(await launchPrograms(programs, { env, timeout: 30_000 }));
  assert.equal(stdout.match(/rank \d is done/g).length, done);
}

for (const [transport, env] of Object.entries(TRANSPORTS)) {
  test(`in a job of two programs, a long message over ${transport} stays in its buffer`, () =>
    runAsPrograms(['too-long.js'], [1, 1], 2, env));

  test(
    `in a job of two programs, a collective of unequal lengths over ${transport} stays in its buffer`,
    { skip: mismatchUnderCheck || (vendor !== 'Open MPI' && 'a fault of Open MPI') },
    () => runAsPrograms(['unequal.js'], [1, 1], 2, env),
  );
}

test('in a job of two programs, createGroup leaves pending receives their messages', () =>
  runAsPrograms(['wildcards.js'], [2, 1], 3));

test('across two worlds, createGroup leaves pending receives their messages', spawning, () =>
  runAsPrograms(['wildcards.js', 'spawn'], [2], 3),
);
