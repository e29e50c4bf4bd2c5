import assert from 'node:assert/strict';
import {
  CartesianCommunicator,
  GraphCommunicator,
  PROC_NULL,
  ROOT,
  startAll,
  types,
  waitAll,
} from 'mpi4node';
import { test, world } from '../harness/index.js';
import { filled } from './arrays.js';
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

for (const [form, run] of Object.entries(FORMS)) {
  test(`${form} alltoallw carries a type for each pair of ranks`, () => {
    const between = (from, to) =>
      (from + to) % 3 === 2
        ? null
        : filled([Int8Array, Float64Array][to % 2], from === 0 ? 200_000 : to + 1, from);
    // A topology's degree differs from its size, and Open MPI confuses the two.
    const comm = world.cartesian(4);
    const rooms = upTo(size).map((from) => between(from, rank)?.fill(0));
    run(
      comm,
      'alltoallw',
      upTo(size).map((to) => between(rank, to)),
      rooms,
    );
    assert.deepEqual(
      rooms,
      upTo(size).map((from) => between(from, rank) ?? undefined),
    );
    comm.free();
  });
}

test('alltoallw may overwrite its input', () => {
  const data = Int32Array.from(upTo(size), (to) => 10 * rank + to);
  const parts = () => upTo(size).map((i) => data.subarray(i, i + 1));
  world.alltoallw(parts(), parts().reverse());
  assert.deepEqual(
    [...data].reverse(),
    upTo(size).map((from) => 10 * from + rank),
  );
  const request = world.alltoallwInit(parts(), parts());
  data.fill(rank);
  request.start().wait();
  assert.deepEqual([...data], upTo(size));
  request.free();
});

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

/** The even ranks and the odd ones, joined. */
function halves() {
  const side = world.split(rank % 2);
  const inter = side.createIntercommunicator(side.rank === 0 ? world : null, 1 - (rank % 2), { tag: 5 });
  side.free();
  return { inter, remote: upTo(size).filter((r) => r % 2 !== rank % 2) };
}

const twoSides = { skip: size === 1 && 'needs two ranks' };

test('an intercommunicator addresses the other side', twoSides, async () => {
  const { inter, remote } = halves();
  assert.deepEqual([inter.rank, inter.size + inter.remoteSize], [rank >> 1, size]);
  assert.deepEqual(inter.remoteGroup.translateRanks(upTo(inter.remoteSize), world.group), remote);
  for (const dest of remote.keys()) inter.objects.send({ rank }, dest);
  for (const source of remote.keys())
    assert.deepEqual(await inter.objects.irecv(source), { rank: remote[source] });
  assert.throws(() => inter.send(new Int8Array(1), remote.length), /for dest/);
  assert.throws(() => inter.bcast(new Int8Array(1)), /ROOT, PROC_NULL or a remote rank/);
  assert.throws(() => world.createIntercommunicator(world, 0, { leader: rank }), /not on this side/);
  const merged = inter.merge({ high: rank % 2 === 0 });
  assert.deepEqual(
    [...merged.allgather(rank)],
    upTo(size).sort((a, b) => (b % 2) - (a % 2)),
  );
  const copy = inter.dup();
  assert.deepEqual([inter.compare(copy), inter.compare(merged)], ['congruent', 'unequal']);
  for (const comm of [inter, merged, copy]) comm.free();
});

for (const form of ['blocking', 'nonblocking']) {
  test(`${form} collectives cross an intercommunicator`, twoSides, () => {
    const { inter, remote } = halves();
    const run = (...args) => FORMS[form](inter, ...args);
    const sum = remote.reduce((a, b) => a + b);
    run('barrier');
    assert.equal(run('allreduce', rank, 'sum'), sum);
    assert.equal(run('allreduce', rank, 'max'), remote.at(-1));
    assert.deepEqual(
      run('allreduce', Int32Array.of(rank, 1), (a, b) => a + b),
      Int32Array.of(sum, remote.length),
    );
    assert.deepEqual([...run('allgather', rank)], remote);
    const out = new Int32Array(remote.length * (2 - (rank % 2)));
    run('allgather', new Int32Array(1 + (rank % 2)).fill(rank), { out });
    assert.deepEqual(
      [...out],
      remote.flatMap((r) => (r % 2 ? [r, r] : [r])),
    );
    assert.deepEqual(
      [
        ...run(
          'alltoall',
          Int32Array.from(remote, (r) => 10 * rank + r),
        ),
      ],
      remote.map((r) => 10 * r + rank),
    );

    const last = size - 1;
    const isRemote = rank % 2 !== last % 2;
    const root = isRemote ? last >> 1 : rank === last ? ROOT : PROC_NULL;
    const atRoot = (value) => (rank === last ? value : undefined);
    assert.equal(run('bcast', Int32Array.of(rank), { root })[0], isRemote ? last : rank);
    assert.equal(run('reduce', rank, 'sum', { root }), atRoot(sum));
    assert.deepEqual(run('gather', rank, { root }), atRoot(Float64Array.from(remote)));
    const share = run('scatter', atRoot(Int32Array.from(remote)), new Int32Array(1), { root });
    assert.deepEqual(share, isRemote ? Int32Array.of(rank) : undefined);
    inter.free();
  });
}

for (const form of ['blocking', 'nonblocking']) {
  test(`${form} v-collectives cross an intercommunicator`, twoSides, () => {
    const { inter, remote } = halves();
    const run = (...args) => FORMS[form](inter, ...args);
    // Each rank has as many elements as its number, so rank 0 has none.
    const blockOf = (r) => new Array(r).fill(r);
    const mine = Int32Array.from(blockOf(rank));
    const all = { data: Int32Array.from(remote.flatMap(blockOf)), counts: remote };
    for (const counts of [undefined, remote]) {
      assert.deepEqual(run('allgatherv', mine, { counts }), all);
      const toEach = Int32Array.from(remote.flatMap(() => [...mine]));
      assert.deepEqual(
        run(
          'alltoallv',
          toEach,
          remote.map(() => rank),
          { recvCounts: counts },
        ),
        all,
      );
      for (const owner of [0, size - 1]) {
        const isRemote = rank % 2 !== owner % 2;
        const root = isRemote ? owner >> 1 : rank === owner ? ROOT : PROC_NULL;
        assert.deepEqual(run('gatherv', mine, { root, counts }), rank === owner ? all : undefined);
        const share = run('scatterv', all.data, isRemote ? new Int32Array(rank) : null, {
          root,
          counts: remote,
        });
        assert.deepEqual(share, isRemote ? mine : undefined);
      }
    }
    const blocks = run(
      'alltoallw',
      remote.map(() => mine),
      remote.map((r) => new Int32Array(r)),
    );
    assert.deepEqual(
      blocks,
      remote.map((r) => Int32Array.from(blockOf(r))),
    );
    assert.throws(() => inter.allgatherv(mine, { counts: [...remote, 1] }), /counts/);
    inter.free();
  });
}

test('a split of an intercommunicator joins the ranks of one color', twoSides, () => {
  const { inter } = halves();
  const pair = inter.split(inter.rank);
  const partner = rank ^ 1;
  if (partner < size) assert.deepEqual([...pair.allgather(rank)], [partner]);
  else assert.equal(pair, undefined);
  assert.equal(inter.split(undefined), undefined);
  pair?.free();
  inter.free();
});
