import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { runPool, TaskError, types } from 'mpi4node';
import { scratchDirectory, test, world } from '../harness/index.js';
import { npyFile } from '../harness/npy.js';
import { forAll } from '../harness/samples.js';
import { combine, KINDS, matrixOf, rangesOf, slice, steps, tileTasks } from './model.js';

const WORKERS = Math.max(1, world.size - 1);
const ramp = (rows, cols, Kind = Float64Array) => matrixOf(Kind, rows, cols, (i) => i);
const place = (pool, { data, rows, cols }) => pool.matrix(data, rows, cols);
const sumOf = ({ data }) => data.reduce((sum, x) => sum + x, 0);

const tasks = {
  ...tileTasks,
  sum: sumOf,
  same: (tile) => tile,
  product: (a, b) =>
    matrixOf(Float64Array, a.rows, b.cols, (i) => {
      const [row, col] = [Math.floor(i / b.cols), i % b.cols];
      return a.data
        .subarray(row * a.cols, (row + 1) * a.cols)
        .reduce((sum, x, k) => sum + x * b.data[k * b.cols + col], 0);
    }),
  where: ({ index, range }) => ({
    data: Int32Array.of(world.rank, index, range.rowStart, range.rows),
    rows: 1,
    cols: 4,
  }),
  constant: (_, value) => value,
  ragged: ({ index }) => ramp(1, 1 + index),
  failLast({ index }) {
    if (index === WORKERS - 1) throw new Error('bad tile');
    return 1;
  },
  nap: (_, ms) => sleep(ms, 1),
  blockUntil(path) {
    for (const end = Date.now() + 10_000; !existsSync(path) && Date.now() < end; );
    return existsSync(path);
  },
  keep(tile) {
    globalThis.keptTile = tile.data;
    return 0;
  },
  lastKept: () => globalThis.keptTile.at(-1),
  resident: () => process.memoryUsage.rss(),
};

const inPool = (name, main, options = {}) => test(name, options, () => runPool(world, tasks, main));

inPool('random writes, computes, reads and frees agree with a serial model', async (pool) => {
  const scripts = fc.tuple(fc.constantFrom(...KINDS), fc.array(steps, { minLength: 25, maxLength: 25 }));
  const run = async ([Kind, script]) => {
    const live = [];
    for (const { action, pick, numbers, split, task, how, inPlace } of script) {
      const [a, b, c, d] = numbers;
      if (live.length === 0 || action === 'create') {
        const model = matrixOf(Kind, a % 8, b % 6 || c % 2, (i) => (i * c + d) % 100);
        live.push({ model, matrix: place(pool, model) });
        continue;
      }
      const entry = live[pick % live.length];
      const { matrix, model } = entry;
      if (action === 'free') {
        matrix.free();
        live.splice(live.indexOf(entry), 1);
      } else if (action === 'write') {
        await matrix.write((data) => tileTasks.shift({ data }, a));
        tileTasks.shift(model, a);
        assert.ok(matrix.placements.every(({ current }) => !current));
      } else if (action === 'read') {
        assert.deepEqual(await matrix.read(), model);
      } else if (action === 'readRange') {
        const [rowStart, colStart] = [a % (model.rows + 1), b % (model.cols + 1)];
        const range = {
          rowStart,
          colStart,
          rows: Math.min(c % 9, model.rows - rowStart),
          cols: Math.min(d % 9, model.cols - colStart),
        };
        assert.deepEqual(await matrix.read(range), slice(model, range));
      } else if (action === 'transfer') {
        const { placements } = matrix;
        if (placements.length === 0 || entry.hasOperands) continue;
        const { range, descriptor, current } = placements[a % placements.length];
        if (current) assert.deepEqual(descriptor.getData(), slice(model, range).data);
        const patch = matrixOf(Kind, range.rows, range.cols, (i) => (i + b) % 100);
        descriptor.transferTo(patch.data);
        slice(model, range, patch);
      } else {
        const writes = inPlace && split !== 'whole';
        const axis = split === 'byCols' ? 'cols' : 'rows';
        const tiles = rangesOf(model, split, WORKERS).map((range, index) => ({
          ...slice(model, range),
          index,
          range,
        }));
        const parts = tiles.map((tile) => tileTasks[task](tile, a, axis));
        if (writes) for (const tile of tiles) slice(model, tile.range, tile);
        const combining = task === 'digest' ? how : axis;
        const result = await pool.compute(task, [matrix[split](writes ? { inPlace } : undefined), a, axis], {
          combine: combining,
        });
        const expected = combine(parts, combining);
        live.push({ matrix: result, model: expected, hasOperands: !['rows', 'cols'].includes(combining) });
      }
    }
    for (const { matrix, model } of live) {
      assert.deepEqual(await matrix.read(), model);
      matrix.free();
    }
  };
  await forAll(scripts, run, { runs: 20 });
});

inPool('every kind of array splits and combines', async (pool) => {
  for (const Kind of KINDS) {
    const model = ramp(3, 5, Kind);
    const x = place(pool, model);
    const y = await pool.compute('shift', [x.byCols(), 1]);
    const z = await pool.compute('shift', [y.byRows(), 2]);
    const sum = await pool.compute('shift', [z.whole(), 0], { combine: 'add' });
    assert.deepEqual(await sum.read(), combine(Array(WORKERS).fill(tileTasks.shift(model, 3)), 'add'));
  }
});

inPool('the first workers take the remainder, and those with no row get no tile', async (pool) => {
  for (const [rows, sizes] of [
    [4 * WORKERS + 1, Array(WORKERS).fill(4).with(0, 5)],
    [1, [1]],
  ]) {
    const x = place(pool, ramp(rows, 2));
    const expected = sizes.flatMap((size, i) => [pool.workers[i], i, i && 4 * i + 1, size]);
    assert.deepEqual([...(await (await pool.compute('where', [x.byRows()])).read()).data], expected);
    assert.equal(x.placements.length, expected.length / 4);
  }
});

inPool('ten computes send a matrix once, and a write has it sent again', async (pool) => {
  const model = ramp(1000, 30);
  const x = place(pool, model);
  const total = async () =>
    (await (await pool.compute('sum', [x.byRows()], { combine: 'add' })).read()).data[0];
  assert.equal(pool.stats.bytesSent, 0);
  for (let i = 0; i < 10; i++) assert.equal(await total(), sumOf(model));
  assert.equal(pool.stats.bytesSent, model.data.byteLength);
  const ids = x.placements.map(({ id }) => id);
  await x.write((data) => data.fill(1));
  assert.equal(await total(), 30_000);
  assert.equal(pool.stats.bytesSent, 2 * model.data.byteLength);
  assert.deepEqual(
    x.placements.map(({ id, current }) => current && id),
    ids,
  );
});

inPool('a chain of computes moves nothing through rank 0, even when the split changes', async (pool) => {
  // Large enough to move in several pieces.
  const model = ramp(1201, 1001);
  let x = place(pool, model);
  await x.byCols().place();
  for (const split of ['byCols', 'byCols', 'byRows', 'byCols', 'byRows']) {
    const next = await pool.compute('shift', [x[split](), 1]);
    x.free();
    x = next;
  }
  const total = await pool.compute('sum', [x.byRows()], { combine: 'add' });
  const doubled = await pool.compute('shift', [total.whole(), 1], { combine: 'max' });
  assert.deepEqual([pool.stats.bytesSent, pool.stats.bytesReceived], [model.data.byteLength, 0]);
  tileTasks.shift(model, 5);
  assert.equal((await doubled.read()).data[0], sumOf(model) + 1);
  assert.deepEqual(await x.read(), model);
  const { bytesReceived } = pool.stats;
  await x.read();
  assert.equal(pool.stats.bytesReceived, bytesReceived);
});

inPool('large tiles travel whole, by rows and by columns, and a range of them too', async (pool) => {
  const model = ramp(1100, 1001);
  const x = pool.matrix(model.data, model.rows, model.cols);
  for (const split of [x.byRows(), x.byCols()]) {
    const y = await pool.compute('same', [split]);
    const part = await y.read({ rowStart: 3 });
    assert.deepEqual(part.data, model.data.slice(3 * model.cols));
    assert.deepEqual(await y.read(), model);
    y.free();
  }
  const { descriptor, range } = x.placements.at(-1);
  x.free();
  const fresh = pool.descriptor(descriptor.rank);
  fresh.createAllocation(8 * range.rows * range.cols);
  assert.ok(fresh.getData().every((byte) => byte === 0));
  fresh.free();
});

inPool('tiles of several matrices meet, and calls take effect in order', async (pool) => {
  const [a, b] = [ramp(7, 5), ramp(5, 3)];
  const [x, y] = [place(pool, a), place(pool, b)];
  const byRows = pool.compute('product', [x.byRows(), y.whole()]);
  const inner = pool.compute('product', [x.byCols(), y.byRows()], { combine: 'add' });
  const expected = tasks.product(a, b);
  x.write(async (data) => data.fill((await y.read()).data[1]));
  const later = x.read({ rows: 1, colStart: 3 });
  x.free();
  for (const result of [byRows, inner]) assert.deepEqual(await (await result).read(), expected);
  assert.deepEqual([...(await later).data], [1, 1]);
});

inPool('no array that the program holds is part of a matrix', async (pool) => {
  const model = ramp(4, 4);
  const x = place(pool, model);
  model.data.fill(-1);
  (await x.read()).data.fill(-1);
  assert.deepEqual(await x.read(), ramp(4, 4));
});

inPool('numbers and bigints are 1 × 1 results, and NaN wins min and max', async (pool) => {
  const x = pool.matrix(new Float64Array(WORKERS).fill(Number.NaN, WORKERS - 1), WORKERS, 1);
  for (const how of ['min', 'max'])
    assert.deepEqual(
      [...(await (await pool.compute('sum', [x.byRows()], { combine: how })).read()).data],
      [Number.NaN],
    );
  const big = await pool.compute('constant', [x.whole(), 2n ** 60n], { combine: 'add' });
  assert.deepEqual((await big.read()).data, BigInt64Array.of(2n ** 60n * BigInt(WORKERS)));
});

inPool('descriptors allocate, write and read memory on a worker', async (pool) => {
  const rank = pool.workers.at(-1);
  const descriptor = pool.descriptor(rank);
  assert.deepEqual([descriptor.type, descriptor.location, descriptor.rank], ['mpi', `${rank}`, rank]);
  assert.ok(descriptor.equals(pool.descriptor(rank)) && !descriptor.equals(null));
  assert.equal(descriptor.equals(pool.descriptor(pool.workers[0])), WORKERS === 1);
  assert.throws(() => descriptor.getData(), /no allocation/);
  descriptor.createAllocation(24, { zero: true });
  assert.deepEqual(descriptor.getData(), new Uint8Array(24));
  descriptor.transferTo(Float64Array.of(1.5, 2.5));
  const clone = descriptor.clone();
  assert.deepEqual(clone.transferFrom(new Float64Array(3)), Float64Array.of(1.5, 2.5, 0));
  clone.updateDistributedData({ rows: 3, combine: 'add' });
  assert.deepEqual([clone.distributedData.rows, descriptor.distributedData.rows], [3, 0]);
  assert.ok(descriptor.distributedData.placed);
  assert.throws(() => clone.updateDistributedData({ combine: 'sum' }), /for combine/);
  assert.throws(() => descriptor.transferTo(new Float64Array(4)), /at most the allocation's 24/);
  assert.throws(() => descriptor.createAllocation(2 ** 52), /on rank \d/);
  clone.createAllocation(8);
  clone.free();
  assert.equal(descriptor.transferFrom(new Float64Array(1))[0], 1.5);
  const orphan = descriptor.clone();
  descriptor.free();
  assert.throws(() => orphan.getData(), /has been freed/);
  assert.throws(() => pool.descriptor(world.size), RangeError);
});

inPool('freeing the only copy of a tile first saves it', async (pool) => {
  const y = await pool.compute('shift', [place(pool, ramp(6, 2)).byRows(), 0]);
  const [{ descriptor }] = y.placements;
  assert.throws(() => descriptor.transferTo(new Int32Array(2)), /a Float64Array or bytes/);
  descriptor.free();
  assert.deepEqual(await (await pool.compute('shift', [y.byRows(), 0])).read(), ramp(6, 2));
});

inPool(
  "more matrices can be placed than a window has regions, and free releases the workers' memory",
  async (pool) => {
    const small = Array.from({ length: 70 }, (_, i) => pool.matrix(Float64Array.of(i), 1, 1));
    const sums = await Promise.all(small.map((x) => pool.compute('sum', [x.byRows()])));
    for (const [i, sum] of sums.entries()) assert.equal((await sum.read()).data[0], i);
    const resident = async () => (await (await pool.compute('resident', [small[0].byRows()])).read()).data[0];
    const large = pool.matrix(new Float64Array(2 ** 22).fill(1), 1, 2 ** 22, { copy: false });
    await large.byRows().place();
    const before = await resident();
    large.free();
    assert.deepEqual(large.placements, []);
    // The worker may start a task before it hears of the free, but not two.
    await resident();
    assert.ok(before - (await resident()) > 2 ** 24);
  },
);

inPool('a tile that a task keeps has its values after the matrix is freed', async (pool) => {
  const [small, large] = [
    pool.matrix(Float64Array.of(1), 1, 1),
    pool.matrix(new Float64Array(2 ** 20).fill(7), 1, 2 ** 20),
  ];
  await pool.compute('keep', [large.byRows({ inPlace: true })]);
  large.free();
  for (let i = 0; i < 3; i++)
    assert.equal((await (await pool.compute('lastKept', [small.byRows()])).read()).data[0], 7);
});

inPool('bad computes are refused, and the pool goes on', async (pool) => {
  const [x, y] = [place(pool, ramp(8, 2)), place(pool, ramp(9, 2))];
  const refuses = (name, args, pattern, options) =>
    assert.rejects(pool.compute(name, args, options), pattern);
  assert.throws(() => pool.matrix(new Float64Array(5), 2, 3), /2 × 3 = 6 for the length of data/);
  assert.throws(() => pool.matrix([1], 1, 1), /a typed array for data/);
  await refuses('sum', [x], /byRows\(\)/);
  await refuses('sum', [1], /among args/);
  await refuses('sum', [x.byRows(), { y: y.whole() }], /structuredClone/);
  await refuses('sum', [x.byRows(), y.byRows()], /Expected 8 rows to split for args\[1\] but received 9/);
  await refuses('sum', [x.byRows({ inPlace: true }), x.whole()], /only once/);
  await refuses('sum', [x.byRows()], /for combine/, { combine: 'sum' });
  await refuses('constant', [x.byRows(), 'text'], /\{data, rows, cols\} or a number/);
  await refuses('constant', [x.byRows(), { ...ramp(2, 2), rows: 3 }], /the length of data/);
  if (WORKERS > 1) await refuses('ragged', [x.byRows()], /tile 1 a Float64Array of 1 × 2/);
  await refuses(
    'failLast',
    [x.byRows()],
    (error) => error instanceof TaskError && error.index === WORKERS - 1 && error.rank === world.size - 1,
  );
  await refuses('nap', [x.byRows(), 100], { name: 'TimeoutError' }, { signal: AbortSignal.timeout(10) });
  await assert.rejects(x.read({ rowStart: 6, rows: 3 }), /from 0 to 2 for rows/);
  await assert.rejects(x.read({ row: 1 }), /only {rowStart, colStart, rows, cols} .* key .row./);
  await assert.rejects(
    x.write(() => x.read()),
    /being written/,
  );
  await assert.rejects(
    x.write((data) => data.map((value) => value + 1)),
    /changed in place/,
  );
  const split = y.byRows();
  y.free();
  await refuses('sum', [split], /has been freed/);
  assert.deepEqual(await x.read(), ramp(8, 2));
});

test("placing a matrix on a busy worker leaves rank 0's timers running", {
  skip: world.size === 1 && 'needs a worker',
}, async () => {
  const path = join(scratchDirectory(), 'go');
  await runPool(world, tasks, async (pool) => {
    const busy = pool.call('blockUntil', path);
    await sleep(30);
    setTimeout(() => writeFileSync(path, ''), 30);
    await place(pool, ramp(100, 100)).byRows().place();
    assert.ok(await busy);
  });
});

test('each worker loads its own rows of a .npy file', async () => {
  const path = join(scratchDirectory(), `matrix-${world.rank}.npy`);
  await runPool(world, tasks, async (pool) => {
    const load = (bytes, options) => {
      writeFileSync(path, bytes);
      return pool.load(path, options);
    };
    const model = ramp(7, 3);
    const x = await load(npyFile("'<f8'", [7, 3], model.data));
    const sum = await pool.compute('sum', [x.byRows()], { combine: 'add' });
    assert.deepEqual([x.rows, x.cols, pool.stats.bytesSent, pool.stats.bytesReceived], [7, 3, 0, 0]);
    assert.equal((await sum.read()).data[0], sumOf(model));
    assert.deepEqual(await x.read(), model);
    const byColumns = Int32Array.from(model.data, (_, i) => (i % 7) * 3 + Math.floor(i / 7));
    const foreign = npyFile("'>i4'", [7, 3], Buffer.from(byColumns.buffer).swap32(), 'True');
    assert.deepEqual(await (await load(foreign)).read(), ramp(7, 3, Int32Array));
    assert.deepEqual(await (await load(foreign, { type: types.float64 })).read(), model);
    const wide = Int32Array.from({ length: 50 * 13 }, (_, i) => (i % 50) * 13 + Math.floor(i / 50));
    const turned = await load(npyFile("'<i4'", [50, 13], wide, 'True'));
    assert.deepEqual(await turned.read(), ramp(50, 13, Int32Array));
    assert.deepEqual(
      await (await load(npyFile("'|u1'", [2], Uint8Array.of(0, 1)))).read(),
      ramp(2, 1, Uint8Array),
    );
    assert.deepEqual(await (await load(npyFile("'<f8'", [0, 3]))).read(), ramp(0, 3));
    await assert.rejects(load(npyFile("'<f8'", [7, 4], model.data)), /truncated/);
    await assert.rejects(load(npyFile("'<f8'", [7, 3, 1], model.data)), /3 axes/);
    await assert.rejects(load(npyFile("'<c8'", [7, 3], model.data)), /complex/);
    await assert.rejects(load('1,2\n3,4\n'), /not a \.npy file/);
    await assert.rejects(pool.load(`${path}.missing`), /\.missing/);
  });
});
