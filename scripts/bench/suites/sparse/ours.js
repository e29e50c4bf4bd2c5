import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  blockRange,
  conjugateGradient,
  DistributedMap,
  DistributedVector,
  random,
  readLines,
  SparseMatrix,
  types,
} from 'mpi4node';
import { countWords } from '../../../../examples/word-count/words.js';
import { measure, world } from '../../timing/measure.js';

/** An input file in the runner's scratch folder. mpi4node takes the first turn, so the peer finds it there. */
function input(name) {
  const folder = dirname(process.argv[2]);
  if (world.rank === 0)
    execFileSync(process.execPath, [fileURLToPath(new URL('inputs.js', import.meta.url)), folder, name]);
  world.barrier();
  return join(folder, name);
}

/** A matrix of `order` rows, for each of which `fill(row, add)` calls `add(column, value)`. */
function matrixOf(order, fill) {
  const [rows, columns, values] = [[], [], []];
  const { start, end } = blockRange(order, world);
  for (let row = start; row < end; row++) {
    fill(row, (column, value) => {
      rows.push(row);
      columns.push(column);
      values.push(value);
    });
  }
  return SparseMatrix.fromTriplets(world, [order, order], rows, columns, values);
}

const poisson = (side, axes, scale = 1) =>
  matrixOf(side ** axes, (row, add) => {
    add(row, 2 * axes * scale);
    for (let axis = 0, stride = 1; axis < axes; axis++, stride *= side) {
      const place = Math.floor(row / stride) % side;
      if (place > 0) add(row - stride, -scale);
      if (place < side - 1) add(row + stride, -scale);
    }
  });

/** A real program sends other matrices, types and callbacks through the same calls. */
function mixUses() {
  const A = poisson(30, 2);
  for (const type of [types.int32, types.float32, types.float64]) {
    const b = DistributedVector.create(world, type, 900, { fill: 1 });
    for (const preconditioner of ['jacobi', 'none']) conjugateGradient(A, b, { preconditioner }).x.free();
    conjugateGradient((x, out) => A.multiply(x, { out }), b).x.free();
    b.free();
  }
  const longest = DistributedMap.create(world, { combine: Math.max });
  for (let i = 0; i < 50_000; i++) longest.update(i % 100, i);
  longest.flush();
}

/** A row that repeats `work`, frees each result but the last, and gives that one to `check`. */
function row(work, check, operands = []) {
  let result;
  return {
    async run(count) {
      while (count--) {
        (result?.x ?? result)?.free?.();
        result = await work();
      }
    },
    check: () => check(result),
    free() {
      for (const handle of [result?.x ?? result, ...operands]) handle?.free?.();
    },
  };
}

function cg(side, axes, maxIterations, preconditioner, expected, scale) {
  const A = poisson(side, axes, scale);
  const b = DistributedVector.create(world, types.float64, A.shape[0], { fill: 1 });
  const check = ({ iterations, residual }) => {
    assert.equal(iterations, maxIterations);
    assert.ok(Math.abs(residual / expected - 1) < 0.01, `${residual}`);
  };
  const solve = () => conjugateGradient(A, b, { tolerance: 0, maxIterations, preconditioner });
  return row(solve, check, [A, b]);
}

/** Each rank has a million entries in random places of 200,000 rows. */
function randomTriplets() {
  const generator = random(2, world.rank);
  const indices = () => Int32Array.from({ length: 1e6 }, () => generator.uniform() * 200_000);
  return [[200_000, 200_000], indices(), indices(), new Float64Array(1e6).fill(1)];
}

const hasAllEntries = (A) => assert.ok(A.nonzeros > 1_999_000);

function wordCount(count) {
  const path = input('text.txt');
  const work = async () => {
    const counts = DistributedMap.create(world, { combine: (a, b) => a + b });
    await count(readLines(world, path), counts);
    counts.flush();
    return counts;
  };
  const total = (counts) => [...counts.localEntries()].reduce((sum, [, n]) => sum + n, 0);
  return row(work, (counts) => assert.equal(world.allreduce(total(counts), 'sum'), 4_800_000));
}

mixUses();
// The residuals are those that the peer reaches.
await measure({
  'cg-700': () => cg(700, 2, 40, 'none', 14.1),
  'cg-40': () => cg(40, 2, 60, 'none', 3.709e-6),
  'cg-3d-jacobi': () => cg(60, 3, 30, 'jacobi', 1.071, 0.1),
  'multiply-random'() {
    const order = 200_000;
    const generator = random(1, world.rank);
    const A = matrixOf(order, (_, add) => {
      for (let i = 0; i < 10; i++) add(Math.floor(generator.uniform() * order), 1);
    });
    const [x, out] = [1, 0].map((fill) => DistributedVector.create(world, types.float64, order, { fill }));
    const work = () => void A.multiply(x, { out });
    return row(work, () => assert.equal(out.sum(), 10 * order), [A, x, out]);
  },
  'from-triplets'() {
    const triplets = randomTriplets();
    return row(() => SparseMatrix.fromTriplets(world, ...triplets), hasAllEntries);
  },
  transpose() {
    const A = SparseMatrix.fromTriplets(world, ...randomTriplets());
    return row(() => A.transpose(), hasAllEntries, [A]);
  },
  'map-set-and-get'() {
    const keys = Array.from({ length: 100_000 }, (_, i) => 7 * i + world.rank);
    const work = () => {
      const map = DistributedMap.create(world);
      for (const key of keys) map.set(key, key / 2);
      const values = map.getMany(keys);
      map.free();
      return values;
    };
    return row(work, (values) => assert.ok(keys.every((key, i) => values[i] === key / 2)));
  },
  load() {
    const path = input('matrix.mtx');
    return row(
      () => SparseMatrix.load(world, path),
      (A) => assert.ok(A.nonzeros > 2_999_000),
    );
  },
  'word-count': () => wordCount(countWords),
  'word-count-by-line': () =>
    wordCount(async (lines, counts) => {
      for await (const line of lines) for (const word of line.split(' ')) counts.update(word, 1);
    }),
});
