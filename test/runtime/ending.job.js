import assert from 'node:assert/strict';
import { launch, launcher, launchSource, succeeded, twoHostsObstacle } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const job = (body, ranks = 2, timeout = 20_000) =>
  launchSource(
    `import * as mpi from 'mpi4node'; const world = mpi.init(); const { rank } = world;\n${body}`,
    {
      ranks,
      timeout,
    },
  );

/** Rank 1 prints and runs `fault`, while rank 0 waits for it. */
async function fails(fault, code, ...patterns) {
  const result = await job(`
    world.barrier();
    if (rank === 0) world.recv(new Int8Array(1), 1);
    console.log('last words');
    async function culprit() { ${fault} }
    await culprit();`);
  assert.equal(result.timedOut, false);
  assert.equal(result.code, code, result.output);
  assert.match(result.stdout, /last words/);
  for (const pattern of [/rank 1 of 2/, ...patterns]) assert.match(result.stderr, pattern);
  return result;
}

test('throwing what is no error ends the job', () => fails(`throw 'text'`, 1, /text/));
test('process.exitCode ends the job', () => fails('process.exitCode = 4', 4));
test('an exit code of 256 is no success', () => fails('process.exit(256)', 1));
test('abort ends the job', () => fails('mpi.abort(7)', 7, /abort\(7\)/));
test('an await that never settles ends the job', () => fails('await new Promise(() => {})', 13, /await/));

test("an exit listener's collective does not hide the error", () =>
  fails(`process.on('exit', () => world.barrier()); throw new Error('first')`, 1, /first/));

test('process.exit inside an exit listener ends the job like any other', async () => {
  await fails(`process.on('exit', () => process.exit(5))`, 5, /code 5/);
  succeeded(await job(`if (rank === 1) process.on('exit', () => process.exit(0))`));
});

test('a buffer transferred away from a pending receive ends the job', () =>
  fails(
    `const room = new Int8Array(100); const request = world.irecv(room, 0);
     globalThis.kept = structuredClone(room.buffer, { transfer: [room.buffer] }); await request`,
    1,
    /detached or transferred/,
  ));

test('a failure that nothing waited for is reported', async () => {
  const { code, stderr } = await job(`
    if (rank === 1) world.irecv(new Int8Array(1), 0); else world.send(new Int8Array(2), 1);
    world.barrier();`);
  assert.equal(code, 1);
  assert.match(stderr, /nothing waited for\n.*MPI_ERR_TRUNCATE/);
});

test('a handled exception and exit listeners leave the job alone', async () => {
  const result = await job(`
    process.on('uncaughtException', () => {});
    process.on('exit', () => console.log('sum', world.allreduce(1, 'sum')));
    setTimeout(() => { throw new Error('handled') });`);
  succeeded(result);
  assert.equal(result.stdout.match(/sum 2/g).length, 2);
});

test('exit delivers sends and cancels receives', async () => {
  const result = await job(`
    world.irecv(new Int8Array(1), mpi.ANY_SOURCE, { tag: 9 });
    world.objects.irecv(mpi.ANY_SOURCE, { tag: 9 });
    world.iallgatherv(new Int8Array(rank));
    if (rank === 0) {
      for (let i = 0; i < 2000; i++) world.objects.send(i, 1);
      world.objects.send(new Uint8Array(2e7).fill(1), 1);
      world.isend(new Uint8Array(2e7).fill(2), 1);
      process.exit(0);
    }
    await new Promise((resolve) => setTimeout(resolve, 400));
    for (let i = 0; i < 2000; i++) world.objects.recv(0);
    const room = new Uint8Array(2e7);
    console.log(world.objects.recv(0).at(-1), world.recv(room, 0).count, room.at(-1));`);
  succeeded(result);
  assert.match(result.stdout, /^1 20000000 2$/m);
});

test("exit gives up its locks, and keeps a window's memory, for a late receiver", async () => {
  const result = await job(`
    const gate = mpi.Window.allocate(world, mpi.types.int32, 1);
    const own = mpi.Window.allocate(mpi.self(), mpi.types.uint8, 2e7);
    if (rank === 0) gate.lock(0);
    world.barrier();
    if (rank === 0) world.isend(own.local.fill(7), 1);
    else {
      gate.withLock(0, () => gate.fetchAndOp(1, 0, 0, 'sum'));
      await new Promise((resolve) => setTimeout(resolve, 400));
      const room = new Uint8Array(2e7);
      world.recv(room, 0);
      console.log('intact', room.every((byte) => byte === 7));
    }`);
  assert.match(succeeded(result).stdout, /intact true/);
});

test('exit gives up its locks before it waits for a pending collective', async () => {
  const result = await job(`
    const gates = [0, 1].map(() => mpi.Window.allocate(world, mpi.types.int32, 1));
    if (rank === 0) gates[0].lock(0), gates[1].lockAll();
    world.barrier();
    if (rank === 1) for (const gate of gates) gate.withLock(0, () => gate.fetchAndOp(1, 0, 0, 'sum'));
    world.ibarrier();`);
  succeeded(result);
});

test('no way of exiting waits for a compiler thread that waits for a collection', async () => {
  // The delay keeps functions in the compiler's queue until the program has ended.
  const flags = ['--expose-gc', '--allow-natives-syntax', '--concurrent-recompilation-delay=100'];
  const program = new URL('fixtures/compiling.js', import.meta.url);
  const runs = [
    [program, 'loop'],
    [program, 'laterLoop'],
    [program, 'listener'],
    ['--no-incremental-marking', program, 'exit'],
  ];
  const results = await Promise.all(
    runs.map((run) => launch([...flags, ...run], { ranks: 1, timeout: 20_000 })),
  );
  for (const result of results) succeeded(result);
});

test('a send that nobody receives neither hangs nor crashes the exit', async () => {
  for (const afterwards of ['', 'world.barrier()']) {
    const { timedOut, code, output } = await job(
      `if (rank === 0) world.objects.send(new Uint8Array(2e7), 1); ${afterwards}`,
    );
    assert.deepEqual(
      { timedOut, code },
      { timedOut: false, code: launcher().vendor === 'MPICH' ? 1 : 0 },
      output,
    );
    if (code !== 0) assert.match(output, /Each send needs a matching receive/);
  }
});

test('ranks on two hosts that finish at different times exit', { skip: twoHostsObstacle() }, async () => {
  const source = `import { init } from 'mpi4node'; const world = init();
    const sum = world.reduce(1, 'sum');
    if (world.rank === 0) setTimeout(() => console.log('sum', sum), 300);`;
  assert.match(succeeded(await launchSource(source, { twoHosts: true, timeout: 30_000 })).stdout, /sum 4/);
});

test('a million calls leave memory flat', async () => {
  const { stdout } = succeeded(
    await job(
      `
    const other = 1 - rank;
    const win = mpi.Window.allocate(world, mpi.types.float64, 2);
    win.lockAll();
    async function calls(count) {
      for (let i = 0; i < count; i += 8) {
        const room = new Float64Array(1);
        await Promise.all([world.irecv(room, other), world.isend(Float64Array.of(i), other)]);
        world.objects.send({ i }, other);
        world.objects.recv(other);
        world.allreduce(i, i % 64 ? 'sum' : Math.max);
        world.sendrecv(room, rank, room, rank);
        win.put(room, other, 0);
        win.fetchAndOp(1, other, 1, 'sum');
      }
      return process.memoryUsage.rss();
    }
    const before = await calls(400_000);
    console.log('grew', Math.round(((await calls(1_000_000)) - before) / 2 ** 20));`,
      2,
      55_000,
    ),
  );
  const growths = [...stdout.matchAll(/grew (-?\d+)/g)].map(([, mebibytes]) => Number(mebibytes));
  assert.ok(growths.length === 2 && Math.max(...growths) < 40, stdout);
});

test('calls after finalize throw', async () => {
  const result = await job(`
    const twin = world.dup();
    mpi.finalize(); mpi.finalize(); twin.free();
    for (const call of [() => world.barrier(), mpi.init, mpi.wtime]) try { call() } catch (error) { console.log(error.message) }`);
  succeeded(result);
  assert.equal(result.stdout.match(/after finalize/g).length, 6);
});

// A virtual machine can take many seconds to hand out this much fresh memory.
test('an object past 2 GiB arrives, copied once', { timeout: 200_000 }, async () => {
  const result = await job(
    `
    const length = 2 ** 28 + 3;
    if (rank === 0) world.objects.send({ data: new Float64Array(length).fill(1.5) }, 1);
    else {
      const { data } = world.objects.recv(0);
      console.log(data.length === length, data[0], data.at(-1));
    }
    console.log('copies', Math.round(process.resourceUsage().maxRSS * 1024 / (8 * length)), 'on', rank);`,
    2,
    180_000,
  );
  succeeded(result);
  for (const line of ['true 1.5 1.5', 'copies 2 on 0', 'copies 1 on 1'])
    assert.ok(result.stdout.includes(line), result.stdout);
});
