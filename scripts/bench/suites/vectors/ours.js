import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { DistributedVector, types, zip } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';
import { close, row, total, uniform } from './common.js';
import { movingKernels } from './moving.js';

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

const three = (type, length) => [0, 1, 2].map(() => uniform(type, length));
const checkTriad = (a, b, c) => () =>
  close(
    total(a.local, (x) => x),
    total(b.local, (x, i) => x + 3 * Number(c.local[i])),
  );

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
  argmax(type, length) {
    const a = uniform(type, length);
    return row(
      [a],
      () => a.argmax(),
      (index) => assert.equal(a.get(index), a.max()),
    );
  },
  'exact-sum'(type, length) {
    const a = uniform(type, length);
    return row(
      [a],
      () => a.sum({ exact: true }),
      (sum) => close(sum, a.sum()),
    );
  },
  count(type, length) {
    const a = uniform(type, length);
    return row(
      [a],
      () => a.count((x) => x < 0.5),
      (count) =>
        assert.equal(
          count,
          total(a.local, (x) => (x < 0.5 ? 1 : 0)),
        ),
    );
  },
  records(type, length) {
    const Body = types.record({ mass: type, speed: type });
    const bodies = DistributedVector.create(world, Body, length).generate((i) => ({ mass: 2, speed: i % 2 }));
    return row(
      [bodies],
      () => bodies.map((b) => 0.5 * b.mass * b.speed * b.speed).sum(),
      (sum) => close(sum, length / 2),
    );
  },
  ...movingKernels,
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
  rows[`${name}-int64`] = () => kernel(types.int64, LENGTH);
  rows[`${name}-100000`] = () => kernel(types.float64, 100_000);
  rows[`${name}-1000`] = () => kernel(types.float64, 1000);
}

mixTypes();
await measure(rows);
