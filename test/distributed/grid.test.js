import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { DistributedGrid, DistributedVector, types, zip } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';

const { rank, size } = world;
const range = (length, from = 0) => Array.from({ length }, (_, i) => from + i);
const product = (lists) =>
  lists.reduce((all, list) => all.flatMap((some) => list.map((x) => [...some, x])), [[]]);
const indicesOf = (shape) => product(shape.map((extent) => range(extent)));
const flat = (shape, index) => index.reduce((sum, i, axis) => sum * shape[axis] + i, 0);
const numbers = (grid) => Array.from(grid.toArray(), Number);

/** The index that `index` stands for, or undefined past an end. */
function wrapped({ shape, periodic }, index) {
  const inside = index.map((i, axis) =>
    periodic[axis] ? ((i % shape[axis]) + shape[axis]) % shape[axis] : i,
  );
  return inside.every((i, axis) => i >= 0 && i < shape[axis]) ? inside : undefined;
}

const listOf = (item, axes) => fc.array(item, { minLength: axes, maxLength: axes });
const processGrids = (axes) =>
  fc.constantFrom(
    undefined,
    ...product(range(axes).map(() => range(size, 1))).filter(
      (parts) => parts.reduce((a, b) => a * b) === size,
    ),
  );
const layouts = (axes) => fc.record({ halo: listOf(fc.nat(3), axes), processGrid: processGrids(axes) });
const specs = fc.constantFrom(1, 2, 2, 3).chain((axes) =>
  fc.record({
    shape: listOf(
      fc.oneof({ arbitrary: fc.integer({ min: 1, max: [40, 12, 7][axes - 1] }), weight: 12 }, fc.nat(1)),
      axes,
    ),
    periodic: listOf(fc.boolean(), axes),
    layouts: listOf(layouts(axes), 3),
    typeName: fc.constantFrom('float64', 'float32', 'int32', 'int64'),
    seed: fc.nat(1000),
  }),
);

/** Runs `check` with a maker of grids, each in its own layout and returned with its cells in C order. */
function forAllGrids(check, runs = 60) {
  return forAll(
    specs,
    async (spec) => {
      const grids = [];
      const make = (shape = spec.shape) => {
        const n = grids.length;
        const options = { ...spec.layouts[n], periodic: spec.periodic };
        const cell = (...index) => ((flat(shape, index) + 1) * (37 + n) + spec.seed) % 1009;
        grids.push(DistributedGrid.create(world, types[spec.typeName], shape, options).generate(cell));
        return [grids[n], indicesOf(shape).map((index) => cell(...index))];
      };
      await check(make, spec);
      world.barrier();
      for (const grid of grids) grid.free();
    },
    { runs },
  );
}

/** Each cell of this rank's box and halo: its global index, and its offset in `localWithHalo`. */
const localCells = ({ localShape, starts, halo, origin, strides }) =>
  localShape.includes(0)
    ? []
    : product(localShape.map((extent, axis) => range(extent + 2 * halo[axis], -halo[axis]))).map((local) => ({
        index: local.map((i, axis) => i + starts[axis]),
        offset: local.reduce((sum, i, axis) => sum + i * strides[axis], origin),
      }));

test('halos, corners too, match the cells that they copy, and reduce back into them', () =>
  forAllGrids(async (make, { shape, seed }) => {
    const [grid, cells] = make();
    if (grid.halo.every((width) => width === 0))
      return assert.throws(() => grid.exchangeHalo(), /Expected a halo/);
    if (seed % 2) grid.exchangeHalo();
    else await grid.iexchangeHalo();
    const mine = localCells(grid).map(({ index, offset }) => ({ source: wrapped(grid, index), offset }));
    const copies = new Int32Array(cells.length);
    for (const { source, offset } of mine) {
      assert.equal(Number(grid.localWithHalo[offset]), source ? cells[flat(shape, source)] : 0);
      if (source) copies[flat(shape, source)]++;
    }
    grid.reduceHalo('sum');
    const total = world.allreduce(copies, 'sum');
    assert.deepEqual(
      numbers(grid),
      cells.map((x, i) => x * total[i]),
    );
  }));

test('a stencil over two fields in any layouts matches a serial one', () =>
  forAllGrids((make, { shape, periodic, seed }) => {
    const [[a, aCells], [b, bCells], other] = [make(), make(), make()];
    const [target, old] = [other, other, [a, aCells], [b, bCells]][seed % 4];
    const edges = seed % 3 === 0 ? 'keep' : 'copy';
    const [aOffsets, bOffsets] = [a, b].map(({ halo }) =>
      product(halo.map((h) => [-h, Math.min(h, 1), 0, h])),
    );
    const fn = (A, B, ...index) =>
      aOffsets.reduce((sum, d, n) => sum + (n + 1) * Number(A(...d)), flat(shape, index)) -
      bOffsets.reduce((sum, d, n) => sum + (n % 5) * Number(B(...d)), 0);
    assert.equal(target.stencil([a, b], fn, { edges }), target);

    const expected = indicesOf(shape).map((index, n) => {
      const isEdge = index.some((i, axis) => {
        const width = periodic[axis] ? 0 : Math.max(a.halo[axis], b.halo[axis]);
        return i < width || i >= shape[axis] - width;
      });
      if (isEdge) return edges === 'keep' ? old[n] : aCells[n];
      const moved = (d) =>
        wrapped(
          a,
          index.map((i, axis) => i + d[axis]),
        );
      const reader =
        (cells) =>
        (...d) =>
          cells[flat(shape, moved(d))];
      return fn(reader(aCells), reader(bCells), ...index);
    });
    assert.deepEqual(numbers(target), expected);
  }, 100));

test('transposes match a serial one, for every order of the axes', () =>
  forAllGrids((make, { shape, seed }) => {
    const orders = indicesOf(shape.map(() => shape.length)).filter(
      (axes) => new Set(axes).size === axes.length,
    );
    const given = [undefined, ...orders][seed % (orders.length + 1)];
    const axes = given ?? range(shape.length).reverse();
    const [source, cells] = make();
    const [target] = make(axes.map((axis) => shape[axis]));
    const turn = () => target.transposeOf(source, { axes: given });
    // In a batch the cells travel as messages, as they do between hosts.
    if (seed % 3 === 0) DistributedVector.batch(world, turn);
    else turn();
    const expected = indicesOf(target.shape).map(
      (index) =>
        cells[
          flat(
            shape,
            shape.map((_, axis) => index[axes.indexOf(axis)]),
          )
        ],
    );
    assert.deepEqual(numbers(target), expected);
  }));

test('a square grid is transposed in place, in strips', () => {
  const n = 256 * size + 47;
  const grid = DistributedGrid.create(world, types.float64, [n, n]).generate((i, j) => i * n + j);
  assert.ok(
    grid
      .transposeOf(grid)
      .toArray()
      .every((x, at) => x === (at % n) * n + Math.floor(at / n)),
  );
  grid.free();
});

test('a box with sides of several strips is turned on every order of its axes', () => {
  const shape = [19, 9 * size, 26];
  const source = DistributedGrid.create(world, types.int32, shape).generate((...index) => flat(shape, index));
  for (const axes of [
    [2, 1, 0],
    [1, 2, 0],
    [2, 0, 1],
    [0, 2, 1],
  ]) {
    const target = DistributedGrid.create(
      world,
      types.int32,
      axes.map((axis) => shape[axis]),
    );
    const before = (index) => shape.map((_, axis) => index[axes.indexOf(axis)]);
    assert.deepEqual(
      numbers(target.transposeOf(source, { axes })),
      indicesOf(target.shape).map((index) => flat(shape, before(index))),
    );
    target.free();
  }
  source.free();
});

test('views and algorithms see a grid as its cells in C order', () =>
  forAllGrids((make, { shape }) => {
    const [[a, aCells], [b, bCells]] = [make(), make()];
    const total = (list) => list.reduce((x, y) => x + y, 0);
    assert.equal(Number(a.sum()), total(aCells));
    assert.equal(Number(a.dot(b)), total(aCells.map((x, i) => x * bCells[i])));
    if (a.length > 0) assert.equal(a.argmax(), aCells.indexOf(Math.max(...aCells)));
    assert.deepEqual(numbers(a.slice(Math.min(1, a.length))), aCells.slice(1));
    const [scanned, kept] = [a.inclusiveScan(), a.filter((x) => x > 500)];
    assert.deepEqual(
      numbers(scanned),
      aCells.map((_, i) => total(aCells.slice(0, i + 1))),
    );
    assert.deepEqual(
      numbers(kept),
      aCells.filter((x) => x > 500),
    );
    const mixed = zip(a, b)
      .map((x, y, i) => Number(x) - 2 * Number(y) + i)
      .materialize();
    const expected = aCells.map((x, i) => x - 2 * bCells[i] + i);
    assert.ok(mixed instanceof DistributedGrid);
    assert.deepEqual([mixed.shape, numbers(mixed)], [shape, expected]);
    const vector = DistributedVector.create(world, types.float64, a.length).assign(mixed);
    assert.deepEqual(numbers(b.assign(vector)), expected);
    for (const made of [scanned, kept, mixed, vector]) made.free();
  }));

test('cells and patches are read and written from any rank', () =>
  forAllGrids((make, { shape, seed }) => {
    const [grid, cells] = make();
    const starts = shape.map((extent, axis) => (seed >> axis) % (extent + 1));
    const extents = shape.map((extent, axis) =>
      Math.min(extent - starts[axis], 1 + ((seed >> (axis + 2)) % 9)),
    );
    const patch = indicesOf(extents).map((index) =>
      flat(
        shape,
        index.map((i, axis) => i + starts[axis]),
      ),
    );
    assert.deepEqual(
      Array.from(grid.readPatch(starts, extents), Number),
      patch.map((at) => cells[at]),
    );
    assert.deepEqual(
      Array.from(
        grid.readPatch(
          shape.map(() => 0),
          shape,
        ),
        Number,
      ),
      cells,
    );
    grid.sync();
    if (rank === seed % size) grid.writePatch(starts, extents, range(patch.length, 2000));
    for (const [n, at] of patch.entries()) cells[at] = 2000 + n;
    grid.sync();
    for (const [n, index] of indicesOf(shape).entries()) {
      const isMine = index.every(
        (i, axis) => i >= grid.starts[axis] && i < grid.starts[axis] + grid.localShape[axis],
      );
      assert.equal(grid.owner(index) === rank, isMine);
      if (n % size !== rank) continue;
      assert.equal(Number(grid.get(index)), cells[n]);
      grid.set(index, cells[n] + 1);
    }
    assert.deepEqual(
      numbers(grid),
      cells.map((x) => x + 1),
    );
  }, 30));

test('a patch of long rows moves between any ranks, records too', () => {
  const grid = DistributedGrid.create(world, types.complex128, [2 * size, 70], { processGrid: [0, 1] });
  const [starts, shape] = [
    [1, 3],
    [2 * size - 1, 60],
  ];
  const values = range(shape[0] * shape[1]).map((re) => ({ re, im: -1 - re }));
  if (rank === size - 1) grid.writePatch(starts, shape, values);
  grid.sync();
  assert.deepEqual(
    [...grid.readPatch(starts, shape)].map(({ re, im }) => ({ re, im })),
    values,
  );
  assert.equal(
    grid.count(({ im }) => im < 0),
    values.length,
  );
  grid.free();
});

test('rows longer than one run of the loop, and the documented stencil', () => {
  const shape = [2 * size + 1, 9000];
  const grid = DistributedGrid.create(world, types.float64, shape, { processGrid: [0, 1] });
  grid.generate((i, j) => i * i + 3 * j);
  const next = grid.like().stencil(grid, (at) => 0.25 * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)));
  const isInside = ([i, j]) => i > 0 && j > 0 && i < shape[0] - 1 && j < shape[1] - 1;
  assert.deepEqual(
    numbers(next.sub(grid)),
    indicesOf(shape).map((index) => (isInside(index) ? 0.5 : 0)),
  );
  for (const made of [grid, next]) made.free();
});

test('repeated stencils follow their callback, its captured values and their inputs', () => {
  // Halos on both sides of the size at which a receive is posted early, and rows that leave a part of a turn.
  const shape = [20 * size, 303];
  const create = (type) => DistributedGrid.create(world, type, shape, { processGrid: [0, 1] });
  const narrow = create(types.int8).generate((i, j) => (i + j) % 100);
  const wide = [1, 2].map((n) => create(types.float64).generate((i, j) => n * i * j));
  const target = create(types.float64);
  for (const [weight, n, edges] of [
    [1, 0, 'copy'],
    [2, 0, 'keep'],
    [3, 1, 'copy'],
    [4, 0, 'copy'],
  ]) {
    target.fill(-1);
    target.stencil([narrow, wide[n]], (A, B, i, j) => weight * A(-1, 1) + B(1, -1) - i + 2 * j, { edges });
    const expected = indicesOf(shape).map(([i, j]) => {
      if (i % (shape[0] - 1) === 0 || j % (shape[1] - 1) === 0) return edges === 'keep' ? -1 : (i + j) % 100;
      return weight * ((i + j) % 100) + (n + 1) * (i + 1) * (j - 1) - i + 2 * j;
    });
    assert.deepEqual(numbers(target), expected);
  }
  for (const made of [narrow, ...wide, target]) made.free();
});

test('grids hold records', () => {
  const grid = DistributedGrid.create(world, types.complex128, [4, 3], {
    periodic: true,
    fill: { re: 1, im: 2 },
  });
  assert.equal(grid.map((z) => z.im).sum(), 24);
  grid.generate((re, im) => ({ re, im }));
  grid.stencil(grid, (at) => ({ re: at(1, 1).re, im: at(1, 1).im }));
  const turned = DistributedGrid.create(world, types.complex128, [3, 4]).transposeOf(grid);
  assert.deepEqual(
    [...turned.toArray()].map(({ re, im }) => [re, im]),
    indicesOf([3, 4]).map(([j, i]) => [(i + 1) % 4, (j + 1) % 3]),
  );
  for (const made of [grid, turned]) made.free();
});

test('like keeps the layout, and the default process grid cuts the long axis', () => {
  const grid = DistributedGrid.create(world, types.int32, [2, 60], { halo: [0, 2], periodic: [false, true] });
  const other = grid.like({ type: types.float32, fill: 0.5 });
  for (const { halo, periodic, processGrid } of [grid, other]) {
    assert.deepEqual(
      [halo, periodic, processGrid],
      [
        [0, 2],
        [false, true],
        [1, size],
      ],
    );
  }
  assert.equal(other.sum(), 60);
  assert.match(inspect(other), /^DistributedGrid\(2 x 60\) float32.*\[0:2, \d+:\d+\]: \[0\.5, /);
  for (const made of [grid, other]) made.free();
  assert.match(inspect(other), /freed/);
  assert.throws(() => other.get([0, 0]), /DistributedGrid has been freed/);
});

test('misuse throws on every rank, and the grids stay usable', () => {
  const create = (shape, options) => DistributedGrid.create(world, types.int32, shape, options);
  const onLast = (bad, good) => (rank === size - 1 ? bad : good);
  assert.throws(() => create(onLast([], [4])), /number of axes/);
  assert.throws(() => create([2, 2, 2, 2]), /number of axes/);
  assert.throws(() => create([4, onLast(-1, 4)]), /shape\[1\]/);
  assert.throws(() => create([2 ** 30, 2 ** 30]), /number of cells/);
  assert.throws(() => create([4, 4], { halo: [1] }), /length of halo/);
  assert.throws(() => create([4, 4], { processGrid: [size + 1, 0] }), /product is the/);
  if (size > 1) assert.throws(() => create([4, 4], { periodic: onLast(true, false) }), /they differ/);

  const [grid, next, wide, ring] = [
    create([12, 4]),
    create([12, 4]),
    create([4, 12]),
    create([12, 4], { periodic: true }),
  ];
  for (const offsets of [
    [2, 0],
    [0, -2],
    [0.5, 0],
    [1],
    [0, 0, 0],
    [Number.NaN, 0],
    ['1', 0],
    [2 ** 32, 0],
  ]) {
    const fn = (at, i) => (i === 10 ? at(...offsets) : 0);
    assert.throws(() => next.stencil(grid, fn), /within the halo \[1, 1\]/);
  }
  assert.throws(() => next.stencil(grid, () => 0.5), /int32 holds exactly/);
  assert.throws(() => next.stencil(grid, () => next.get([0, 0])), /being assigned/);
  assert.throws(() => next.stencil(grid, () => grid.sum()), /collective/);
  assert.throws(() => next.stencil(wide, () => 0), /shape \[12, 4\] for input 0/);
  assert.throws(() => next.stencil([grid, ring], () => 0), /all periodic/);
  assert.throws(() => next.stencil([], () => 0), /a DistributedGrid/);
  assert.throws(() => next.stencil(grid, () => 0, { edges: 'wrap' }), /'copy' or 'keep'/);
  assert.throws(() => next.transposeOf(grid), /shape \[4, 12\]/);
  assert.throws(() => wide.transposeOf(grid, { axes: [1, 1] }), /each axis once/);
  assert.throws(() => wide.assign(grid), /shape \[4, 12\]/);
  assert.throws(() => grid.get([0, 4]), /index\[1\]/);
  assert.throws(() => grid.readPatch([11, 0], [2, 1]), /shape\[0\]/);
  assert.throws(() => grid.writePatch([0, 0], [1, 2], [1]), /length of values/);
  assert.equal(next.stencil(grid.fill(1), (at) => at(1, 1) + 1).sum(), 48 + 20);
  for (const made of [grid, next, wide, ring]) made.free();
});

test('halos of long rows are current after every exchange', () => {
  for (const [shape, halo] of [
    [
      [3 * size, 3000],
      [2, 1],
    ],
    [
      [size + 1, 6, 1500],
      [3, 1, 0],
    ],
  ]) {
    const periodic = shape.map((_, axis) => axis === 0);
    const processGrid = shape.map((_, axis) => (axis === 0 ? size : 1));
    const grid = DistributedGrid.create(world, types.float64, shape, {
      halo,
      periodic,
      processGrid,
      fill: -1,
    });
    const { starts, localShape, origin, strides, localWithHalo } = grid;
    const corner = shape.map(() => 0);
    for (let round = 1; round <= 3; round++) {
      grid.assign(grid.map((_, i) => round * i));
      if (rank === size - 1) grid.set(corner, -round);
      grid.exchangeHalo();
      for (const local of product(
        localShape.map((extent, axis) => range(extent + 2 * halo[axis], -halo[axis])),
      )) {
        const index = wrapped(
          grid,
          local.map((i, axis) => starts[axis] + i),
        );
        const offset = local.reduce((sum, i, axis) => sum + i * strides[axis], origin);
        assert.equal(localWithHalo[offset], index ? round * flat(shape, index) || -round : -1);
      }
    }
    grid.free();
  }
});
