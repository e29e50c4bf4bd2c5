import assert from 'node:assert/strict';
import { startAll, types, waitAll } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { filled } from './arrays.js';
import { upTo } from './forms.js';

const { rank, size } = world;

{
  const root = size - 1;
  const counts = upTo(size).map((r) => r % 3);
  const ones = counts.map(() => 1);
  const calls = [
    ['bcast', 3, () => [{ root }]],
    ['reduce', 3, () => ['sum', { root }]],
    ['reduce', 3, (buf) => ['sum', { root, out: buf }]],
    ['allreduce', 3, () => ['max']],
    ['allreduce', 3, (buf) => ['sum', { out: buf.subarray(0) }]],
    ['allreduce', 3, (buf) => [(a, b) => a + b + 1, { out: buf }]],
    ['scan', 3, () => ['sum']],
    ['exscan', 3, () => ['sum']],
    ['reduceScatter', 2 * size, () => ['sum']],
    ['reduceScatter', size + 1, () => ['sum']],
    ['gather', 2, () => [{ root }]],
    ['gather', 2, () => []],
    ['gather', size, (buf) => [{ root, out: buf }]],
    ['allgather', 2, () => []],
    ['allgather', size, (buf) => [{ out: buf }]],
    ['alltoall', size, (buf) => [{ out: buf }]],
    ['scatter', size, () => [new Float64Array(1), { root }]],
    ['alltoall', size, () => []],
    ['gatherv', counts[rank], () => [{ root, counts }]],
    ['allgatherv', counts[rank], () => [{ counts }]],
    ['scatterv', 2 * size, () => [new Float64Array(counts[rank]), { root, counts }]],
    ['alltoallv', size, () => [ones, { recvCounts: ones }]],
  ];
  for (const [i, [name, length, rest]] of calls.entries())
    test(`each start of ${name}Init gives what the blocking call gives (${i})`, async () => {
      const buf = new Float64Array(length);
      const request = world[`${name}Init`](buf, ...rest(buf));
      for (const round of upTo(3)) {
        const input = filled(Float64Array, length, rank + round);
        buf.set(input);
        request.start();
        assert.deepEqual(
          round === 1 ? await request : request.wait(),
          world[name](input, ...rest(input)),
          name,
        );
      }
      request.free();
    });
}

test('persistent collectives start together, and reduce spans', () => {
  const grid = new Float64Array(6);
  const column = types.float64.vector(3, 1, 2).over(grid, { count: 1, byteOffset: 8 });
  const request = world.allreduceInit(column, 'sum', { out: column });
  for (const round of [1, 2]) {
    grid.fill(round);
    assert.equal(request.start().wait(), column);
    assert.deepEqual(
      [...grid],
      upTo(6).map((i) => (i % 2 ? round * size : round)),
    );
  }
  request.free();
  const barriers = [world.barrierInit(), world.barrierInit()];
  startAll(barriers);
  waitAll(barriers);
  for (const request of barriers) request.free();
});

test('a persistent collective refuses what it could not repeat', () => {
  const data = new Float64Array(3);
  assert.throws(() => world.allreduceInit(1, 'sum'), /for buf but received 1/);
  assert.throws(() => world.allgathervInit(data), /the receive counts/);
});
