import { Op, types } from 'mpi4node';
import { world } from '../../../timing/measure.js';
import { each, making, other, rank } from './case.js';

const RING = { sources: [other], destinations: [other] };

/** The options of a call whose result has `n` elements: none if it is to allocate. */
const into = (c, n, more) => (c.form === 'new' ? undefined : { out: c.output(n), ...more });
const scalarOf = (c) => (c.kind === 'int64' ? BigInt(rank + 1) : rank + 1);
const ringOf = (c) => c.own(world.graph(RING));
const gridOf = (c) => c.own(world.cartesian([2, 1], { periodic: true }));

/** In the v forms, rank 1 has one element more than rank 0. */
const countsOf = (c) => [c.n, c.n + 1];

export const collectives = {
  barrier: (c) => c.call(world, 'barrier'),
  bcast: (c) => c.call(world, 'bcast', c.shared()),
  scatter: (c) => c.call(world, 'scatter', c.input(2 * c.n), c.output()),
  scatterv: (c) =>
    c.call(world, 'scatterv', c.input(2 * c.n + 1), c.output(c.n + rank), { counts: countsOf(c) }),
  ...each('gather allgather', (c, name) => c.call(world, name, c.input(), into(c, 2 * c.n))),
  ...each('gatherv allgatherv', (c, name) =>
    c.call(world, name, c.input(c.n + rank), into(c, 2 * c.n + 1, { counts: countsOf(c) })),
  ),
  alltoall: (c) => c.call(world, 'alltoall', c.input(2 * c.n), into(c, 2 * c.n)),
  alltoallv(c) {
    const mine = c.n + rank;
    const options = into(c, 2 * c.n + 1, { recvCounts: countsOf(c) });
    return c.call(world, 'alltoallv', c.input(2 * mine), [mine, mine], options);
  },
  gatherScalar: (c) => c.call(world, 'gather', scalarOf(c)),
  allgatherScalar: (c) => c.call(world, 'allgather', scalarOf(c)),
  exchange(c) {
    const destinations = new Int32Array(c.n).map((_, i) => ((i * i) % 101) % 2);
    return c.call(world, 'exchange', c.input(), destinations);
  },
};

const reducing = (name, op) => (c) => c.call(world, name, c.input(), op, into(c, c.n));

export const reductions = {
  ...each('reduce allreduce scan exscan', (c, name) => reducing(name, 'sum')(c)),
  ...each('reduceScalar allreduceScalar scanScalar exscanScalar', (c, name) =>
    c.call(world, name.replace('Scalar', ''), scalarOf(c), 'sum'),
  ),
  reduceScatter: (c) => c.call(world, 'reduceScatter', c.input(2 * c.n), 'sum', into(c, c.n)),
  allreduceInPlace(c) {
    const data = c.watch(c.input(), rank + 1);
    return c.call(world, 'allreduce', data, 'min', { out: data });
  },
  allreduceMax: reducing('allreduce', 'max'),
  allreduceSpan: reducing('allreduce', 'sum'),
  allreduceFunction: reducing(
    'allreduce',
    Op.create((a, b) => a + b, { commutative: true }),
  ),
  allreduceMinloc(c) {
    const [pairs, out] = [types.float32Int.array(c.n), c.watch(types.float32Int.array(c.n))];
    for (let i = 0; i < c.n; i++) pairs.set(i, { value: (i + other) % 3, index: rank });
    return c.call(world, 'allreduce', pairs, 'minloc', { out });
  },
};

export const topologies = {
  ...each('neighborAllgather neighborAlltoall', (c, name) =>
    c.call(ringOf(c), name, c.input(), into(c, c.n)),
  ),
  neighborAllgatherv: (c) =>
    c.call(ringOf(c), 'neighborAllgatherv', c.input(), into(c, c.n, { counts: [c.n] })),
  neighborAlltoallv: (c) =>
    c.call(ringOf(c), 'neighborAlltoallv', c.input(), [c.n], into(c, c.n, { recvCounts: [c.n] })),
  neighborAlltoallw: (c) => c.call(ringOf(c), 'neighborAlltoallw', [c.input()], [c.output()]),
  cartesian: () => making(() => world.cartesian([2, 1]), 'size'),
  graph: () => making(() => world.graph(RING), 'size'),
  sub: (c) => making(c.call(gridOf(c), 'sub', [true, false]), 'size'),
  shift: (c) => c.call(gridOf(c), 'shift', 0),
  rankOf: (c) => c.call(gridOf(c), 'rankOf', [1, 0]),
  coordsOf: (c) => c.call(gridOf(c), 'coordsOf', 1),
};
