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
function stencilRow(type, shape, rise, step, options) {
  const a = DistributedGrid.create(world, type, shape, options).generate((i) => i % 7);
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

/** Each rank's cells hold its rank plus one. The halo before its first cell on `axis` is then the other rank's. */
function haloRow(shape, axis) {
  const processGrid = shape.map((_, each) => (each === axis ? world.size : 1));
  const grid = DistributedGrid.create(world, types.float64, shape, { processGrid });
  grid.generate(() => world.rank + 1);
  return {
    run(count) {
      for (let i = 0; i < count; i++) grid.exchangeHalo();
    },
    check: () => assert.equal(grid.localWithHalo[grid.origin - grid.strides[axis]], world.rank),
    free: () => grid.free(),
  };
}

/** Each rank reads or writes a square of the other's cells. */
function patchRow(side, writes) {
  const n = 1000;
  const grid = DistributedGrid.create(world, types.float64, [n, n]).generate(() => 1);
  const [starts, shape] = [
    [((1 - world.rank) * n) / 2 + 3, 5],
    [side, side],
  ];
  let patch = new Float64Array(side * side).fill(2);
  return {
    run(count) {
      for (let i = 0; i < count; i++) {
        if (writes) grid.writePatch(starts, shape, patch);
        else patch = grid.readPatch(starts, shape);
      }
    },
    check() {
      assert.equal(grid.sum(), n * n + (writes ? 2 * side * side : 0));
      assert.equal(patch.at(-1), writes ? 2 : 1);
    },
    free: () => grid.free(),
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
  'stencil-5-periodic': () => stencilRow(types.float64, [1500, 1500], 1 / 2, five, { periodic: true }),
  transpose: () => transposeRow(2000),
  'transpose-2048': () => transposeRow(2048),
  'halo-rows': () => haloRow([1500, 1500], 0),
  'halo-columns': () => haloRow([1500, 1500], 1),
  'halo-3d': () => haloRow([130, 130, 130], 0),
  'read-patch-8x8': () => patchRow(8, false),
  'read-patch-200x200': () => patchRow(200, false),
  'write-patch-8x8': () => patchRow(8, true),
  'write-patch-200x200': () => patchRow(200, true),
});
