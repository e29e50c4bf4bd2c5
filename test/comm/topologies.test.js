import assert from 'node:assert/strict';
import { CartesianCommunicator, GraphCommunicator, PROC_NULL } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { FORMS, upTo } from './forms.js';

const { rank, size } = world;

test('a grid numbers its ranks in C order', () => {
  const grid = world.cartesian([0, 1, 0], { periodic: [true, false, false] });
  const [rows, , cols] = grid.dims;
  assert.equal(rows * cols, size);
  assert.deepEqual(grid.coords, [Math.floor(rank / cols), 0, rank % cols]);
  for (const r of upTo(size)) assert.equal(grid.rankOf(grid.coordsOf(r)), r);
  assert.deepEqual(grid.coordsOf(rank), grid.coords);
  assert.equal(grid.rankOf([-1, 0, 0]), (rows - 1) * cols);
  assert.deepEqual(grid.shift(0, 1 + rows), {
    source: (rank + size - cols) % size,
    dest: (rank + cols) % size,
  });
  assert.deepEqual(grid.shift(1), { source: PROC_NULL, dest: PROC_NULL });
  assert.throws(() => grid.rankOf([0, 1, 0]), /from 0 to 0 for coords\[1\]/);
  assert.throws(() => grid.shift(3), /for axis/);
  assert.throws(() => grid.sub([false, false, false]), /at least one true/);
  const column = grid.sub([true, false, false]);
  assert.deepEqual([column.dims, column.periodic, column.rank], [[rows], [true], grid.coords[0]]);
  const copy = column.dup();
  assert.ok(copy instanceof CartesianCommunicator);
  assert.deepEqual(
    [...copy.allgather(rank)],
    upTo(rows).map((row) => row * cols + grid.coords[2]),
  );
  for (const comm of [grid, column, copy]) comm.free();
  assert.throws(() => grid.neighborAllgather(1), /has been freed/);
});

test('a grid may leave ranks out or reorder them, and refuses what cannot fit', () => {
  const single = world.cartesian([1, 1]);
  assert.equal(single?.size, rank === 0 ? 1 : undefined);
  single?.free();
  const reordered = world.cartesian(2, { reorder: true });
  assert.equal(reordered.rankOf(reordered.coords), reordered.rank);
  reordered.free();
  assert.throws(() => world.cartesian([size + 1]), /for the product of dims/);
  if (size > 2) assert.throws(() => world.cartesian([size - 1, 0]), /a divisor of/);
  assert.throws(() => world.cartesian(0), /for the number of axes/);
  assert.throws(() => world.cartesian(2, { periodic: [true] }), /the length of periodic/);
  assert.throws(() => world.graph({ sources: [size], destinations: [] }), /for sources\[0\]/);
  assert.throws(() => world.graph({ sources: [] }), /for destinations/);
});

function graphOf(edges) {
  return world.graph({
    sources: edges.filter(([, to]) => to === rank).map(([from]) => from),
    destinations: edges.filter(([from]) => from === rank).map(([, to]) => to),
  });
}

const TOPOLOGIES = {
  'an open grid': () => world.cartesian(2),
  'a torus with short axes': () => world.cartesian(3, { periodic: true }),
  'a ring': () => world.cartesian(1, { periodic: true }),
  'a star': () => graphOf(upTo(size - 1).map((r) => [size - 1, r])),
  'a graph with repeated edges': () =>
    graphOf([
      [0, size - 1],
      [size - 1, 0],
      [0, 0],
      [0, size - 1],
      [0, size - 1],
      [size - 1, 0],
    ]),
};

/** For each source, which of its blocks is for this rank. */
function blocksFromSources(comm) {
  const destinations = comm.objects.allgather(comm.destinations);
  return comm.sources.map((source, place) => {
    if (!(comm instanceof GraphCommunicator)) return place ^ 1;
    const earlier = comm.sources.slice(0, place).filter((other) => other === source).length;
    return destinations[source].flatMap((dest, block) => (dest === rank ? [block] : []))[earlier];
  });
}

const block = (source, index, length) => upTo(length).map((i) => 1000 * (source + 1) + 10 * index + i);
const lengthOf = (source, index) => (source + index + 1) % 4;

for (const [name, make] of Object.entries(TOPOLOGIES)) {
  for (const [form, run] of Object.entries(FORMS)) {
    test(`${form} neighbour collectives on ${name}`, () => {
      const comm = make();
      const theirs = blocksFromSources(comm);
      const sent = (length) => comm.destinations.map((_, index) => block(rank, index, length(rank, index)));
      const expected = (length, indices = theirs) =>
        comm.sources.map((source, i) =>
          source < 0 ? [] : block(source, indices[i], length(source, indices[i])),
        );
      const padded = (blocks) =>
        Int32Array.from(blocks.flatMap((values) => (values.length ? values : [0, 0])));
      const firsts = theirs.map(() => 0);

      assert.deepEqual(
        run(comm, 'neighborAllgather', Int32Array.from(block(rank, 0, 2))),
        padded(expected(() => 2, firsts)),
      );
      const out = new Int32Array(2 * theirs.length);
      assert.equal(run(comm, 'neighborAlltoall', Int32Array.from(sent(() => 2).flat()), { out }), out);
      assert.deepEqual(out, padded(expected(() => 2)));

      const joined = (blocks) => ({
        data: Int32Array.from(blocks.flat()),
        counts: blocks.map((values) => values.length),
      });
      const [all, each, mine] = [expected(lengthOf, firsts), expected(lengthOf), sent(lengthOf)].map(joined);
      for (const given of form === 'persistent' ? [true] : [true, false]) {
        const own = Int32Array.from(block(rank, 0, lengthOf(rank, 0)));
        assert.deepEqual(run(comm, 'neighborAllgatherv', own, given ? { counts: all.counts } : {}), all);
        assert.deepEqual(
          run(comm, 'neighborAlltoallv', mine.data, mine.counts, given ? { recvCounts: each.counts } : {}),
          each,
        );
      }

      const typed = (values) => (values.length % 2 ? Int16Array : Float64Array).from(values);
      const rooms = expected(lengthOf).map((values) => typed(values).fill(0));
      assert.equal(run(comm, 'neighborAlltoallw', sent(lengthOf).map(typed), rooms), rooms);
      assert.deepEqual(rooms, expected(lengthOf).map(typed));
      comm.free();
    });
  }
}

test('neighbour collectives check their buffers', () => {
  const ring = world.cartesian(1, { periodic: true });
  assert.deepEqual([...ring.neighborAllgather(rank)], [(rank + size - 1) % size, (rank + 1) % size]);
  const data = new Int32Array(3);
  assert.throws(() => ring.neighborAlltoall(data), /a multiple of the 2 destinations/);
  assert.throws(() => ring.neighborAllgather(data, { out: data }), /6 for the length of out/);
  assert.throws(() => ring.neighborAlltoallv(data, [2, 2]), /at least 4/);
  assert.throws(() => ring.neighborAlltoallw([data], [null, null]), /2 for the length of sendBufs/);
  assert.throws(() => ring.neighborAlltoallw([null, null], [data, data.subarray(2)]), /two of them overlap/);
  const both = Int32Array.of(rank, -rank);
  ring.neighborAlltoall(both, { out: both });
  assert.deepEqual(both, Int32Array.of(-ring.sources[0], ring.sources[1]));
  ring.free();
});
