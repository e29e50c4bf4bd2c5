import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { DistributedVector, random, types, zip } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';

const LENGTH = 12_000_000;
const BINS = 1000;

/** A real program sends many types and callbacks through the same calls, which V8 then cannot specialise. */
function mixTypes() {
  for (const type of [types.uint8, types.int16, types.int32, types.float32, types.float64]) {
    const [a, b] = [0, 1].map(() => DistributedVector.create(world, type, 20_000));
    for (let i = 0; i < 10; i++) {
      a.generate((index) => (index * 7 + i) % 100);
      b.assign(zip(a, b).map((x, y) => (x + y) % 50));
      b.assign(a.add(b).sub(a));
      a.dot(b) + a.map((x) => x / 2).sum() + b.max() + a.count((x) => x > i);
      a.histogram(10, [0, 100]);
      a.inclusiveScan().free();
      a.gatherAt([1, 19_999]);
      a.sort();
    }
    a.free();
    b.free();
  }
}

let streams = 0;

/** Uniform in [0, 1), or for integers in [0, limit). */
function uniform(type, length, limit = 1000) {
  const generator = random(1, world.size * streams++ + world.rank);
  const draw =
    type === types.int32 ? () => Math.floor(generator.uniform() * limit) : () => generator.uniform();
  return DistributedVector.create(world, type, length).generate(draw);
}

const close = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) <= 1e-6 * Math.abs(expected), `${actual} is not ${expected}`);
const total = (array, term) =>
  world.allreduce(
    array.reduce((sum, x, i) => sum + term(x, i), 0),
    'sum',
  );

/** A row that repeats `work`, gives its last result to `check`, and frees `vectors`. */
function row(vectors, work, check) {
  let result;
  return {
    run(count) {
      for (let i = 0; i < count; i++) result = work();
    },
    check: () => check(result),
    free: () => vectors.map((vector) => vector.free()),
  };
}

const three = (type, length) => [0, 1, 2].map(() => uniform(type, length));
const checkTriad = (a, b, c) => () =>
  close(
    total(a.local, (x) => x),
    total(b.local, (x, i) => x + 3 * c.local[i]),
  );
const checkAscending = ({ local }) => assert.ok(local.every((x, i) => i === 0 || local[i - 1] <= x));

const kernels = {
  triad(type, length) {
    const [a, b, c] = three(type, length);
    return row([a, b, c], () => a.assign(zip(b, c).map((x, y) => x + 3 * y)), checkTriad(a, b, c));
  },
  'triad-arithmetic'(type, length) {
    const [a, b, c] = three(type, length);
    return row([a, b, c], () => a.assign(b.add(c.mul(3))), checkTriad(a, b, c));
  },
  dot(type, length) {
    const [a, b] = [uniform(type, length), uniform(type, length)];
    return row(
      [a, b],
      () => a.dot(b),
      (dot) =>
        close(
          dot,
          total(a.local, (x, i) => x * b.local[i]),
        ),
    );
  },
  sum(type, length) {
    const a = uniform(type, length);
    return row(
      [a],
      () => a.sum(),
      (sum) =>
        close(
          sum,
          total(a.local, (x) => x),
        ),
    );
  },
  max(type, length) {
    const a = uniform(type, length);
    const check = (max) =>
      assert.equal(
        max,
        world.allreduce(
          a.local.reduce((x, y) => Math.max(x, y)),
          'max',
        ),
      );
    return row([a], () => a.max(), check);
  },
  'map-sum'(type, length) {
    const [a, b] = [uniform(type, length), uniform(type, length)];
    const expected = () => total(a.local, (x, i) => (x - b.local[i]) ** 2 / 2 + 3 * x * b.local[i]);
    const work = () =>
      zip(a, b)
        .map((x, y) => 0.5 * (x * x + y * y) + 2 * x * y)
        .sum();
    return row([a, b], work, (sum) => close(sum, expected()));
  },
  'map-sqrt-sum'(type, length) {
    const [a, b] = [uniform(type, length), uniform(type, length)];
    const expected = () => total(a.local, (x, i) => Math.hypot(x, b.local[i]) * 0.5 + x / 3);
    const work = () =>
      zip(a, b)
        .map((x, y) => Math.sqrt(x * x + y * y) * 0.5 + x / 3)
        .sum();
    return row([a, b], work, (sum) => close(sum, expected()));
  },
  scan(type, length) {
    const [a, out] = [uniform(type, length), uniform(type, length)];
    return row(
      [a, out],
      () => a.inclusiveScan({ out }),
      () =>
        close(
          out.max(),
          total(a.local, (x) => x),
        ),
    );
  },
  histogram(type, length) {
    const a = uniform(type, length);
    const check = (counts) =>
      assert.equal(
        counts[0],
        total(a.local, (x) => (x < 1 / BINS ? 1 : 0)),
      );
    return row([a], () => a.histogram(BINS, [0, 1]), check);
  },
  sort(type, length) {
    const [keys, a] = [uniform(type, length, 2 ** 29), uniform(type, length)];
    const check = () => {
      checkAscending(a);
      close(a.sum(), keys.sum());
    };
    return row([keys, a], () => a.assign(keys).sort(), check);
  },
  argsort(type, length) {
    const keys = uniform(type, length);
    const work = () => {
      const order = keys.argsort();
      const first = order.local.slice(0, 1000);
      order.free();
      return first;
    };
    return row([keys], work, (first) => checkAscending({ local: keys.gatherAt(first) }));
  },
  filter(type, length) {
    const a = uniform(type, length);
    const work = () => {
      const kept = a.filter((x) => x < 0.5);
      kept.free();
      return kept.length;
    };
    return row([a], work, (kept) =>
      assert.equal(
        kept,
        total(a.local, (x) => (x < 0.5 ? 1 : 0)),
      ),
    );
  },
  'gather-at'(type, length) {
    const a = DistributedVector.create(world, type, length).iota();
    const generator = random(2, world.rank);
    const indices = new Float64Array(1_000_000).map(() => Math.floor(generator.uniform() * length));
    return row(
      [a],
      () => a.gatherAt(indices),
      (values) => assert.deepEqual(values, indices),
    );
  },
};

/** By what share of a new vector's bytes the peak resident size exceeds them, while it is made and `work` runs. */
function peakMemory(work) {
  // These take up what earlier rows left in the heap, which would otherwise be reused unseen.
  const vectors = [0, 1, 2, 3, 4].map(() => DistributedVector.create(world, types.float64, LENGTH));
  let share;
  const value = () => {
    // Linux lets a process reset its peak.
    writeFileSync('/proc/self/clear_refs', '5');
    const before = process.memoryUsage.rss();
    const a = uniform(types.float64, LENGTH);
    vectors.push(a);
    work(a);
    const peak = 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
    share = (100 * (peak - before - a.local.byteLength)) / a.local.byteLength;
    return world.allreduce(share, 'max');
  };
  const check = () => assert.ok(share > -5, 'the vector was not resident');
  return { value, check, free: () => vectors.map((vector) => vector.free()) };
}

const rows = {
  'memory-fused': () =>
    peakMemory((a) =>
      a
        .assign(a.mul(a).add(1))
        .inclusiveScan({ out: a })
        .map((x) => x / 2)
        .sum(),
    ),
  'memory-sort': () => peakMemory((a) => a.sort()),
};
for (const [name, kernel] of Object.entries(kernels)) {
  rows[name] = () => kernel(types.float64, LENGTH);
  rows[`${name}-float32`] = () => kernel(types.float32, LENGTH);
  rows[`${name}-int32`] = () => kernel(types.int32, LENGTH);
  rows[`${name}-1000`] = () => kernel(types.float64, 1000);
}

mixTypes();
await measure(rows);
