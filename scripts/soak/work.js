// One round of each kind of work. Values, sizes and partners change with the round, so stale data cannot pass.
import assert from 'node:assert/strict';
import { DistributedVector, Pgas, runPool, types, Window, zip } from 'mpi4node';

/** From one element to past every MPI's eager limit. */
const LENGTHS = [1, 17, 1000, 40_000];

const lengthFor = (round) => LENGTHS[round % LENGTHS.length] + (round % 7);
const pattern = (rank, round, length) => new Float64Array(length).map((_, i) => rank * 1e9 + round + i / 4);
const triangle = (n) => (n * (n - 1)) / 2;

function partners({ rank, size }, round) {
  return { to: (rank + round + 1) % size, from: (rank + size - ((round + 1) % size)) % size };
}

export async function messages(world, round) {
  const comm = world.dup();
  const { rank, size } = comm;
  for (let step = round; step < round + 8; step++) {
    const { to, from } = partners(comm, step);
    const length = lengthFor(step);
    const [mine, theirs] = [rank, from].map((owner) => pattern(owner, step, length));
    const [awaited, blocking] = [0, 1].map(() => new Float64Array(length));
    await Promise.all([comm.irecv(awaited, from), comm.isend(mine, to)]);
    comm.sendrecv(mine, to, blocking, from);
    comm.objects.send({ step, data: mine }, to);
    assert.deepEqual([awaited, blocking], [theirs, theirs]);
    assert.deepEqual(await comm.objects.irecv(from), { step, data: theirs });
  }

  const everyOther = types.float64.vector(2 + (round % 50), 1, 2);
  const root = round % size;
  const data = pattern(rank, round, 104);
  comm.bcast(everyOther.over(data, { count: 1 }), { root });
  assert.deepEqual([data[2], data[3]], [pattern(root, round, 4)[2], pattern(rank, round, 4)[3]]);
  everyOther.free();

  const unanswered = comm.irecv(new Int8Array(1), rank, { tag: 1 });
  unanswered.cancel();
  await assert.rejects(async () => await unanswered, { name: 'AbortError' });
  assert.equal(await comm.iallreduce(rank + round, 'sum'), triangle(size) + size * round);
  assert.equal(
    comm.allreduce(rank + round, (a, b) => Math.max(a, b)),
    size - 1 + round,
  );
  comm.free();
}

export function windows(world, round) {
  const { rank, size } = world;
  const { to, from } = partners(world, round);
  const length = lengthFor(round);
  const win =
    round % 3
      ? Window.allocate(world, types.float64, length)
      : Window.create(world, new Float64Array(length));
  win.withFence(() => win.put(pattern(rank, round, length), to, 0));
  assert.deepEqual(win.local, pattern(from, round, length));
  world.barrier();
  const owner = round % size;
  const first = pattern(partners({ rank: owner, size }, round).from, round, 1)[0];
  const ticket = win.withLock(owner, () => win.fetchAndOp(1, owner, 0, 'sum')) - first;
  assert.deepEqual([...world.allgather(ticket).sort()], [...Array(size).keys()]);
  win.free();
}

export function pgas(world, round) {
  const space = Pgas.create(world);
  const { to, from } = partners(world, round);
  const length = lengthFor(round + 1);
  const data = space.allocate(types.float64, length);
  const flags = space.allocate(types.int32, 3);
  const lock = space.createLock();
  data.putSignal(pattern(world.rank, round, length), to, 0, flags, 0, 1);
  flags.waitUntil(0, '>=', 1);
  assert.deepEqual(data.local, pattern(from, round, length));
  for (let i = 0; i < 100; i++) flags.fetchAdd(1, 0, 1);
  lock.with(() => flags.store(flags.load(0, 2) + 1, 0, 2));
  space.synchronizeAll();
  assert.deepEqual([flags.load(0, 1), flags.load(0, 2)], [100 * world.size, world.size]);
  space.free();
}

export function vectors(world, round) {
  const length = 1 + lengthFor(round + 2);
  const shuffled = DistributedVector.create(world, types.float64, length);
  shuffled.generate((i) => (length - i + round) % length);
  assert.equal(shuffled.sum(), triangle(length));
  shuffled.sort();
  assert.equal(
    shuffled.map((x, i) => x - i).count((offset) => offset !== 0),
    0,
  );
  const sums = shuffled.inclusiveScan();
  assert.equal(
    zip(sums, shuffled)
      .map((sum, x) => sum - triangle(x + 1))
      .norm(),
    0,
  );
  const index = (world.rank * 7919 + round) % length;
  assert.equal(sums.gatherAt([index])[0], triangle(index + 1));
  sums.free();
  shuffled.free();
}

const tasks = {
  square: (x) => x * x,
  fail(x) {
    throw new RangeError(`refused ${x}`);
  },
  total: ({ data }) => data.reduce((a, b) => a + b, 0),
};

export function pool(world, round) {
  return runPool(world, tasks, async (workers) => {
    const inputs = Array.from({ length: 500 }, (_, i) => i + round);
    assert.deepEqual(await workers.map('square', inputs), inputs.map(tasks.square));
    await assert.rejects(workers.call('fail', round), new RegExp(`refused ${round}\\b`));
    const matrix = workers.matrix(new Float64Array(6400).fill(round), 64, 100);
    const total = await workers.compute('total', [matrix.byRows()], { combine: 'add' });
    assert.equal((await total.read()).data[0], 6400 * round);
  });
}
