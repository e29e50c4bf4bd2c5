import assert from 'node:assert/strict';
import { DistributedGrid, types } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';

const STEPS = 10;

/** A real program sends many types and callbacks through the same calls, which V8 then cannot specialise. */
function mixTypes() {
  for (const type of [types.uint8, types.int32, types.float32, types.float64]) {
    const a = DistributedGrid.create(world, type, [200, 200]).generate((i, j) => (i + j) % 100);
    const b = a.like();
    for (let i = 0; i < 10; i++) {
      b.stencil(a, (at) => Math.max(at(0, 1), at(1, 0)));
      a.stencil([a, b], (A, B) => (A(0, 0) + B(-1, -1)) % 100).transposeOf(b);
    }
    a.free();
    b.free();
  }
}

/** Every stencil is a mean, so far from the edges each step on i² adds a constant, `rise`. */
function stencilRow(type, shape, rise, step) {
  const a = DistributedGrid.create(world, type, shape).generate((i) => i % 7);
  const b = a.like();
  const run = (count) => {
    for (let n = 0; n < count * STEPS; n += 2) {
      step(b, a);
      step(a, b);
    }
  };
  return {
    run,
    check() {
      a.generate((i) => (i - shape[0] / 2) ** 2);
      run(1);
      const middle = shape.reduce((at, extent) => (at + 0.5) * extent, 0);
      assert.ok(Math.abs(a.slice(middle, middle + 1).sum() - STEPS * rise) < 1e-4);
    },
    free() {
      a.free();
      b.free();
    },
  };
}

const five = (next, grid) => next.stencil(grid, (at) => 0.25 * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)));

const nine = (next, grid) =>
  next.stencil(
    grid,
    (at) =>
      (at(-1, -1) +
        at(-1, 0) +
        at(-1, 1) +
        at(0, -1) +
        at(0, 0) +
        at(0, 1) +
        at(1, -1) +
        at(1, 0) +
        at(1, 1)) *
      (1 / 9),
  );

const seven = (next, grid) =>
  next.stencil(
    grid,
    (at) =>
      (at(0, 0, 0) + at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1)) *
      (1 / 7),
  );

// biome-ignore format: one line for each row of the cube
const twentySeven = (next, grid) =>
  next.stencil(grid, (at) => (1 / 27) * (
    at(-1, -1, -1) + at(-1, -1, 0) + at(-1, -1, 1) +
    at(-1, 0, -1) + at(-1, 0, 0) + at(-1, 0, 1) +
    at(-1, 1, -1) + at(-1, 1, 0) + at(-1, 1, 1) +
    at(0, -1, -1) + at(0, -1, 0) + at(0, -1, 1) +
    at(0, 0, -1) + at(0, 0, 0) + at(0, 0, 1) +
    at(0, 1, -1) + at(0, 1, 0) + at(0, 1, 1) +
    at(1, -1, -1) + at(1, -1, 0) + at(1, -1, 1) +
    at(1, 0, -1) + at(1, 0, 0) + at(1, 0, 1) +
    at(1, 1, -1) + at(1, 1, 0) + at(1, 1, 1)));

function transposeRow(n) {
  const a = DistributedGrid.create(world, types.float64, [n, n]).generate((i, j) => i * n + j);
  const b = a.like();
  return {
    run(count) {
      for (let i = 0; i < count; i++) b.transposeOf(a);
    },
    check: () =>
      assert.equal(
        b.count((x, at) => x !== (at % n) * n + Math.floor(at / n)),
        0,
      ),
    free() {
      a.free();
      b.free();
    },
  };
}

mixTypes();
await measure({
  'stencil-5': () => stencilRow(types.float64, [1500, 1500], 1 / 2, five),
  'stencil-9': () => stencilRow(types.float64, [1500, 1500], 2 / 3, nine),
  'stencil-7': () => stencilRow(types.float64, [130, 130, 130], 2 / 7, seven),
  'stencil-27': () => stencilRow(types.float64, [130, 130, 130], 2 / 3, twentySeven),
  'stencil-5-float32': () => stencilRow(types.float32, [1500, 1500], 1 / 2, five),
  'stencil-5-32x32': () => stencilRow(types.float64, [32, 32], 1 / 2, five),
  transpose: () => transposeRow(2000),
});
