// Local loops over every number type, against the same work in plain JavaScript.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import {
  blockRange,
  conjugateGradient,
  DistributedGrid,
  DistributedVector,
  Distribution,
  random,
  SparseMatrix,
  types,
} from 'mpi4node';
import { test, world } from '../harness/index.js';
import { gives, holds, NUMBER_TYPES, numerically, range } from './model.js';

const from = (array, options) => DistributedVector.from(world, array, options);
const AWKWARD = [0, -0, Number.NaN, Infinity, -Infinity, 0.1, -2.5, 3, 5e-324, 1.7e308, 2 ** 52 + 0.5];

/** Runs `body` with the kernels for each narrower kind of CPU too. */
function testOnEachCpu(name, body) {
  for (const bits of [128, 256, 512]) {
    test(`${name}, in registers of up to ${bits} bits`, () => {
      const modules = Object.values(createRequire(import.meta.url).cache);
      const { limitVectorBits } = modules.find(({ exports }) => exports?.limitVectorBits).exports;
      try {
        assert.ok(limitVectorBits(bits) <= bits);
        body();
      } finally {
        limitVectorBits(512);
      }
    });
  }
}

/** A matrix with -1 beside a diagonal that varies. */
function tridiagonal(order) {
  const { start, end } = blockRange(order, world);
  const [rows, columns, values] = [[], [], []];
  for (let row = start; row < end; row++) {
    for (let column = Math.max(row - 1, 0); column <= Math.min(row + 1, order - 1); column++) {
      rows.push(row);
      columns.push(column);
      values.push(row === column ? 3 + (row % 5) : -1);
    }
  }
  return SparseMatrix.fromTriplets(world, [order, order], rows, columns, values);
}

testOnEachCpu('sums, dot products and extremes take every element once', () => {
  for (const length of [1, 15, 16, 17, 100, 9001].map((share) => share * world.size)) {
    const values = range(length, (i) => (i * 37 + 5) % 101);
    const total = (term) => values.reduce((sum, x) => sum + term(x), 0);
    const wide = from(values);
    for (const name of NUMBER_TYPES) {
      const v = wide.materialize({ type: types[name] });
      assert.deepEqual(
        [v.sum(), v.dot(v), v.dot(wide), v.map((x) => x / 2).sum(), v.argmax(), v.argmin()],
        [
          total((x) => x),
          total((x) => x * x),
          total((x) => x * x),
          total((x) => x / 2),
          values.indexOf(Math.max(...values)),
          values.indexOf(Math.min(...values)),
        ],
      );
      v.free();
    }
    wide.free();
  }
});

testOnEachCpu('a banded product is exact', () => {
  const order = 203 * world.size;
  const at = (i) => (i >= 0 && i < order ? i % 7 : 0);
  holds(
    tridiagonal(order).multiply(from(range(order, at))),
    range(order, (i) => (3 + (i % 5)) * at(i) - at(i - 1) - at(i + 1)),
  );
});

test('a solver gives the same bits once its loops are specialized', () => {
  const order = 70_001 * world.size;
  const A = tridiagonal(order);
  const b = DistributedVector.create(world, types.float64, order).generate((i) => i % 11);
  const solve = () => conjugateGradient(A, b, { tolerance: 1e-12 });
  const first = solve();
  assert.ok(first.converged);
  for (let done = 0; done * 70_001 < 2 ** 24; done += first.iterations) solve().x.free();
  assert.deepEqual(solve().x.local, first.x.local);
});

test('a stencil gives the same cells and errors once its loop is specialized', () => {
  const shape = [301 * world.size, 303];
  const cell = (i, j) => (i * 31 + j * j) % 97;
  const a = DistributedGrid.create(world, types.float64, shape, { processGrid: [world.size, 1] }).generate(
    cell,
  );
  const b = a.like();
  const step = (reach) => b.stencil(a, (at, i, j) => at(-1, 1) + 2 * at(reach, 0) + 4 * at(0, -1) + i - j);
  for (let n = 0; n < 200; n++) step(1);
  b.generate(() => -1);
  step(1);
  const wrong = b.count((x, index) => {
    const [i, j] = [Math.floor(index / shape[1]), index % shape[1]];
    if (i % (shape[0] - 1) === 0 || j % (shape[1] - 1) === 0) return x !== cell(i, j);
    return x !== cell(i - 1, j + 1) + 2 * cell(i + 1, j) + 4 * cell(i, j - 1) + i - j;
  });
  assert.equal(wrong, 0);
  for (const reach of [2, -2, 0.5]) assert.throws(() => step(reach), /within the halo/);
});

test('a stencil covers the same cells once its loop takes a whole box in one call', () => {
  const steps = 400;
  const a = DistributedGrid.create(world, types.int32, [5 * world.size, 100, 100], {
    periodic: true,
    processGrid: [world.size, 1, 1],
  });
  const b = a.like();
  const next = (at) => at(0, 0, 0) + 1;
  for (let step = 0; step < steps; step += 2) a.stencil(b.stencil(a, next), next);
  assert.deepEqual([a.min(), a.max()], [steps, steps]);
});

test('arithmetic reads and writes every number type, and stops at the value that does not fit', () => {
  const length = 700 * world.size;
  for (const name of NUMBER_TYPES) {
    const type = types[name];
    const v = DistributedVector.create(world, type, length, { halo: 1 }).generate((i) => i % 100);
    holds(
      v.assign(v.map((x) => 100 - x)),
      range(length, (i) => 100 - (i % 100)),
    );
    assert.equal(v.mul(0.5).sum(), 2525 * (length / 100));
    if (type.kind === 'float') continue;
    const bits = 8 * type.size;
    const [least, most] =
      type.kind === 'int' ? [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] : [0, 2 ** bits - 1];
    const values = range(length, (i) => [least, most, -0][i % 3]);
    holds(
      v.assign(from(values)),
      values.map((x) => x + 0),
    );
    for (const misfit of [least - 1, most + 1, 0.5, Number.NaN, Infinity]) {
      const source = from(range(length, (i) => (i === length - 200 ? misfit : 1)));
      assert.throws(() => v.fill(1).assign(v.mul(source).add(v).sub(1)), new RegExp(`${misfit}`));
      source.free();
    }
  }
});

test('extremes and histograms of computed views cross their blocks', () => {
  const length = 9001 * world.size;
  const v = DistributedVector.create(world, types.float64, length, {
    distribution: Distribution.blockCyclic(3000),
  }).iota();
  for (const view of [v.sub(7000).abs(), v.map((x) => Math.hypot(x - 7000))]) {
    assert.equal(view.argmin(), 7000);
    assert.deepEqual([...view.histogram(2, [0, 1000])], [999, 1002]);
  }
});

testOnEachCpu('sorts of every size keep the order of zeros, and put NaN last', () => {
  const generator = random(11, 0);
  const draws = [
    () => generator.uniform() * 2 ** 31,
    () => Math.floor(generator.uniform() * 4),
    () => AWKWARD[Math.floor(generator.uniform() * 11)],
    () => -generator.uniform() * 2 ** 33,
    (i) => i % 64,
  ];
  const lengths = [...range(30, (i) => 1 + 19 * i), 4097, 9000, 20_011];
  for (const name of ['float64', 'float32', 'int32', 'uint32', 'int64', 'uint64']) {
    const type = types[name];
    const element = (x) => (type.isBigInt ? BigInt(Number.isFinite(x) ? Math.trunc(x) : -1) : x);
    for (const [i, length] of lengths.entries()) {
      for (const draw of length > 4096 ? draws : [draws[i % 5]]) {
        const keys = type.ArrayType.from({ length }, (_, at) => element(draw(at)));
        const v = from(keys);
        gives(v.sort(), [...keys].sort(numerically));
        v.free();
      }
    }
  }
});

test('64-bit integers stay exact on both sides of 2^53', () => {
  const length = 600 * world.size;
  for (const large of [7n, 2n ** 26n + 1n, 2n ** 31n + 1n, 2n ** 53n + 1n]) {
    const values = range(length, (i) => (i % 600 === 400 ? large : BigInt(i % 5)));
    const v = from(values);
    holds(
      v.mul(3).sub(v).neg(),
      values.map((x) => -2n * x),
    );
    holds(
      v.neg().div(1),
      values.map((x) => Number(-x)),
    );
    holds(
      v.add(2n ** 60n + 1n).sub(2n ** 60n),
      values.map((x) => x + 1n),
    );
    if (large < 2n ** 32n) holds(v.mul(v).add(v).sub(v.mul(v)), values);
    else assert.throws(() => v.mul(v).sub(v.mul(v)).max(), /int64/);
    assert.throws(() => v.map((x) => x + 1).sum(), TypeError);
    assert.throws(() => v.assign(v.div(2)), /int64/);
    v.free();
  }
  const unsigned = DistributedVector.create(world, types.uint64, length).iota();
  assert.throws(() => unsigned.sub(1).add(1).toArray(), /uint64/);
});

test('sums of 64-bit integers are exact or throw, and never wrap', () => {
  const most = 2n ** 63n - 1n;
  const v = DistributedVector.create(world, types.int64, 6, {
    fill: most,
    halo: { before: 1, after: 1, periodic: true },
  });
  assert.equal(v.sum(), 6n * most);
  assert.equal(v.reduce('sum'), 6n * most);
  assert.equal(v.dot(v), 6n * most * most);
  assert.throws(() => v.inclusiveScan(), /int64/);
  assert.throws(() => v.exclusiveScan(), /int64/);
  assert.throws(() => v.inclusiveScan({ op: (a, b) => a + b }), /int64/);
  gives(
    v.inclusiveScan({ op: (a, b) => a & b }),
    range(6, () => most),
  );
  assert.throws(() => v.scatterAt([0], [1n], { op: 'sum' }), /int64/);
  assert.throws(() => v.reduceHalo('sum'), /int64/);
  holds(
    v,
    range(6, () => most),
  );
});

test('long runs move between distributions, as numbers and as records', () => {
  const length = 2345;
  const Pair = types.record({ a: types.float64, b: types.int16 });
  const cases = [
    [types.float32, (i) => i],
    [Pair, (i) => ({ a: i / 2, b: -i - 1 })],
  ];
  for (const [type, at] of cases) {
    const v = DistributedVector.create(world, type, length).generate(at);
    const w = DistributedVector.create(world, type, length, { halo: 3 });
    const numbers = (view) => (type === Pair ? view.map(({ a, b }) => a - 0.5 * (b + 1)) : view);
    for (const distribution of [
      Distribution.blockCyclic(200),
      Distribution.blockCyclic(129),
      Distribution.block(),
    ]) {
      holds(numbers(v.redistribute(distribution)), range(length));
      holds(
        numbers(w.slice(5, -300).assign(v.slice(250, -55))),
        range(length - 305, (i) => i + 250),
      );
    }
  }
});

test('long index lists reach a vector that is larger than the cache', () => {
  const length = 1_100_000 * Math.min(world.size, 2);
  const counts = range(world.size, (rank) => (rank === 0 ? length - 7 * (world.size - 1) : 7));
  const v = DistributedVector.create(world, types.float64, length, {
    distribution: Distribution.counts(counts),
  }).iota();
  const indices = Int32Array.from(
    range(20_003, (i) => (i % 3 ? (i * 7919) % length : length - 1 - (i % 50))),
  );
  assert.deepEqual(v.gatherAt(indices), Float64Array.from(indices));
  assert.deepEqual(
    DistributedVector.batch(world, () => v.gatherAt(indices)),
    Float64Array.from(indices),
  );
  v.scatterAt(
    indices,
    range(indices.length, (i) => i * world.size + world.rank),
  );
  const last = new Map([...indices].map((index, i) => [index, (i + 1) * world.size - 1]));
  assert.deepEqual([...v.gatherAt([...last.keys()])], [...last.values()]);
  v.fill(0).scatterAt(
    indices,
    range(indices.length, () => 1),
    { op: 'sum' },
  );
  const hits = new Map();
  for (const index of indices) hits.set(index, (hits.get(index) ?? 0) + world.size);
  assert.deepEqual([...v.gatherAt([...hits.keys()])], [...hits.values()]);
  v.free();
});
