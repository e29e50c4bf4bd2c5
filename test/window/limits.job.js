import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { jobCommand, launch, launchSource, run, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const PRELUDE = `import { init, Pgas, types, Window } from 'mpi4node'; const world = init(); const { rank } = world;`;
const job = (body, options) => launchSource(PRELUDE + body, { ranks: 2, timeout: 30_000, ...options });
const cannotMount = spawnSync('unshare', ['-m', 'true']).status !== 0 && 'needs a mount namespace';

test('with a small /dev/shm, shared windows throw and the others use private memory', {
  skip: cannotMount,
}, async () => {
  const source = `${PRELUDE}
    const length = 2 ** 23;
    try { Window.allocateShared(world, types.float64, length) } catch (error) { console.log(error.message) }
    const win = Window.allocate(world, types.float64, length);
    win.withFence(() => win.put(Float64Array.of(1.5), 1 - rank, length - 1));
    const pgas = Pgas.create();
    const [small, large] = [1, length].map((n) => pgas.allocate(types.int32, n * 2));
    large.putSignal(Int32Array.of(7), 1 - rank, length, small, 0, 1);
    small.waitUntil(0, '==', 1);
    console.log('got', win.local.at(-1), large.local[length], large.fetchAdd(1, rank, 0));`;
  const { command, env } = jobCommand([
    { ranks: 2, command: [process.execPath, '--input-type=module', '-e', source] },
  ]);
  const mounted = [
    'unshare',
    '-m',
    'sh',
    '-c',
    'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"',
    'sh',
  ];
  const { stdout } = succeeded(await run([...mounted, ...command], { env, timeout: 30_000 }));
  assert.equal(stdout.match(/\/dev\/shm is too small/g)?.length, 2, stdout);
  assert.equal(stdout.match(/got 1\.5 7 0/g)?.length, 2, stdout);
});

test('windows left in any state end in a clean exit', async () => {
  const { output } = succeeded(
    await job(`
      const [fenced, locked, started, freed] = [0, 1, 2, 3].map(() => Window.allocate(world, types.int32, 1));
      fenced.fence();
      fenced.put(Int32Array.of(1), 0);
      started.post(world.group);
      started.start(world.group);
      if (rank === 0) freed.free();
      Pgas.create().createLock().tryLock();
      locked.lock(0);`),
  );
  assert.doesNotMatch(output, /error|abort/i);
});

test('a throw inside withFence ends the job while the others wait elsewhere', async () => {
  const { code, stderr, timedOut } = await job(`
    const win = Window.allocate(world, types.int32, 1);
    win.withFence(() => { if (rank === 1) throw new Error('inside'); world.recv(new Int8Array(1), 1) });`);
  assert.deepEqual([code, timedOut], [1, false]);
  assert.match(stderr, /rank 1 of 2 failed\nError: inside/);
});

test('transferring the memory of a created window ends the job', async () => {
  const { code, stderr } = await job(`
    const win = Window.create(world, new Int32Array(100));
    globalThis.kept = structuredClone(win.local.buffer, { transfer: [win.local.buffer] });
    win.fence();`);
  assert.equal(code, 1);
  assert.match(stderr, /transferred while a window was using it/);
});

// The traffic of check mode makes MPICH 4's early return likely.
test('buffers may be reused after a flush of all ranks', async () => {
  const program = new URL('fixtures/reuse-after-flush.js', import.meta.url);
  const { code, stderr } = await launch([program], { ranks: 2, env: { MPI4NODE_CHECK: '1' } });
  assert.equal(code, 0, stderr);
});
