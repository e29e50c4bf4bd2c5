import assert from 'node:assert/strict';
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { DistributedGrid, DistributedVector, Distribution, types } from 'mpi4node';
import { scratchDirectory, test, world } from '../harness/index.js';
import { npyFile, npyWithHeader } from '../harness/npy.js';
import { forAll } from '../harness/samples.js';
import { build, distributionOf, layouts, lengths, operands } from './model.js';

const { rank, size } = world;
const path = join(scratchDirectory(), 'array.npy');

function onRoot(change) {
  world.barrier();
  if (rank === 0) change();
  world.barrier();
}

async function contents(loading) {
  const loaded = await loading;
  const all = loaded.toArray();
  loaded.free();
  return all;
}

function loadBytes(bytes, options) {
  onRoot(() => writeFileSync(path, bytes));
  return contents(DistributedVector.load(world, path, options));
}

test('a vector of any type and distribution loads into any other', () =>
  forAll(
    fc.tuple(
      lengths.chain((length) => operands(length)),
      layouts,
    ),
    async ([operand, layout]) => {
      const { vector } = build(operand);
      await vector.save(path);
      const distribution = distributionOf(layout, vector.length);
      assert.deepEqual(
        await contents(DistributedVector.load(world, path, { distribution })),
        vector.toArray(),
      );
      vector.free();
    },
    { runs: 25 },
  ));

test('grids of several pieces keep their cells, on any process grid and in either order', async () => {
  const shape = [23, 31, 160 * size + 601];
  const cell = (i, j, k) => (i * shape[1] + j) * shape[2] + k;
  const expectCells = async (loading) => {
    const grid = await loading;
    assert.deepEqual(grid.shape, shape);
    assert.equal(
      grid.count((x, at) => x !== at),
      0,
    );
    grid.free();
  };
  const cuts = [
    [size, 1, 1],
    [1, 1, size],
  ];
  for (const processGrid of cuts) {
    const grid = DistributedGrid.create(world, types.float64, shape, { processGrid }).generate(cell);
    await grid.save(path);
    grid.free();
    for (const other of cuts) await expectCells(DistributedGrid.load(world, path, { processGrid: other }));
  }
  const reversed = DistributedGrid.create(world, types.int32, shape.toReversed()).generate((k, j, i) =>
    cell(i, j, k),
  );
  const data = reversed.toArray();
  reversed.free();
  onRoot(() => writeFileSync(path, npyFile("'<i4'", shape, data, 'True')));
  await expectCells(DistributedGrid.load(world, path, { type: types.float64 }));
  const flat = await contents(
    DistributedVector.load(world, path, { distribution: Distribution.blockCyclic(1000) }),
  );
  assert.ok(flat.length === data.length && flat.every((x, at) => x === at));
});

test('a conversion succeeds exactly where no value changes', async () => {
  const doubles = (...values) => npyFile("'<f8'", values.length, Float64Array.from(values));
  const longs = (...values) => npyFile("'<i8'", values.length, BigInt64Array.from(values));
  for (const [bytes, type, expected] of [
    [doubles(0.5, Number.NaN, -Infinity), types.float32, Float32Array.of(0.5, Number.NaN, -Infinity)],
    [doubles(255, 0), types.uint8, Uint8Array.of(255, 0)],
    [doubles(2 ** 63, 1), types.uint64, BigUint64Array.of(2n ** 63n, 1n)],
    [longs(2n ** 60n, -3n), types.float64, Float64Array.of(2 ** 60, -3)],
    [longs(-128n), types.int8, Int8Array.of(-128)],
  ]) {
    assert.deepEqual(await loadBytes(bytes, { type }), expected);
  }
  for (const [bytes, type] of [
    [doubles(1, 0.1), types.float32],
    [doubles(1, 1e300), types.float32],
    [doubles(1, 256), types.uint8],
    [doubles(1, Number.NaN), types.int32],
    [doubles(1, 0.5), types.int64],
    [doubles(1, 2 ** 63), types.int64],
    [longs(1n, 2n ** 53n + 1n), types.float64],
    [longs(1n, -1n), types.uint64],
  ]) {
    await assert.rejects(loadBytes(bytes, { type }), new RegExp(`element 1 is .*${type.name} does not hold`));
  }
  await assert.rejects(
    loadBytes(doubles(1), { type: types.complex128 }),
    /holds plain numbers, but .* re, im/,
  );
});

test('a file in Fortran order loads into grids and vectors, in one piece or many', async () => {
  for (const shape of [
    [5, 7],
    [3, 4, 5],
    [2, 3, 2, 2],
    [0, 3, 2],
    [1100, 1001],
    [530_001, 2],
  ]) {
    const length = shape.reduce((a, b) => a * b);
    const inC = (at) => {
      let index = 0;
      for (const extent of shape) {
        index = index * extent + (at % extent);
        at = Math.floor(at / extent);
      }
      return index;
    };
    onRoot(() => {
      const data = new Float64Array(length).map((_, at) => inC(at));
      writeFileSync(path, npyFile("'<f8'", shape, data, 'True'));
    });
    const loads = [() => DistributedVector.load(world, path, { halo: 2 })];
    if (shape.length < 4) loads.push(() => DistributedGrid.load(world, path));
    if (length < 100)
      loads.push(() => DistributedVector.load(world, path, { distribution: Distribution.blockCyclic(2) }));
    for (const load of loads) {
      const loaded = await load();
      assert.deepEqual([loaded.length, loaded.count((x, index) => x !== index)], [length, 0]);
      loaded.free();
    }
  }
});

test('headers from other writers are read', async () => {
  const data = Int16Array.of(1, 2, 3, 4);
  for (const text of [
    `{"shape":(2L,2L),"fortran_order":False,"descr":u"<i2"}`,
    `{ 'descr' : '=i2' , 'fortran_order' : True , 'shape' : ( 1 , 4 , ) , }   `,
  ]) {
    assert.deepEqual(await loadBytes(Buffer.concat([npyWithHeader(text, data), Buffer.from('more')])), data);
  }
});

test('a truncated or foreign file throws on every rank, with the path and the cause', async () => {
  const good = npyFile("'<f8'", 3, Float64Array.of(1, 2, 3));
  const asText = (change) => Buffer.from(change(good.toString('latin1')), 'latin1');
  for (const [bytes, cause] of [
    ['', /is empty/],
    ['1,2,3\n4,5,6\n', /not a \.npy file: it starts with "1,2,3/],
    ['PK\x03\x04 and so on', /\.npz/],
    [gzipSync(good), /gzip/],
    [good.toString('latin1'), /saving it as text/],
    [asText((text) => text.replace('\n', '\r\n')), /copied as text/],
    [asText((text) => text.replace('\x01', '\x04')), /version 4\.0/],
    [asText((text) => text.replace('\x01', '\x02')), /its header has \d+ bytes/],
    ...[3, 9, 40].map((length) => [good.subarray(0, length), /truncated: it ends inside its header/]),
    [good.subarray(0, -1), new RegExp(`truncated: shape \\(3\\) needs ${good.length} bytes`)],
    [npyFile("'<f8'", [2 ** 40, 2 ** 40]), /truncated/],
    [npyFile("'<f8'", -1), /no valid 'shape'/],
    [npyFile("'|O'", 0), /pickled Python objects/],
    [npyFile("'<U3'", 0), /strings/],
    [npyFile("[('a', '<f8', (1000000000,))]", 0), /over 65536 numbers/],
    [npyFile('7', 0), /no valid 'descr'/],
    [npyWithHeader("{'descr': open('x')}"), /damaged: it has an unexpected "open"/],
    [npyWithHeader('('.repeat(60_000)), /damaged/],
  ]) {
    await assert.rejects(loadBytes(bytes), ({ message }) => {
      assert.match(message, cause);
      return message.startsWith(`Cannot load '${path}': `);
    });
  }
  onRoot(() => writeFileSync(path, npyFile("'<f8'", [0, 1, 1, 1])));
  await assert.rejects(DistributedGrid.load(world, path), /array\.npy.*number of axes but received 4/);
  await assert.rejects(DistributedVector.load(world, `${path}.missing`), { code: 'MPI_ERR_NO_SUCH_FILE' });
  await assert.rejects(
    DistributedVector.load(world, path, { type: rank === 0 ? 'f8' : undefined }),
    TypeError,
  );
});

test('save keeps links and permissions, and leaves no temporary file', async () => {
  const folder = join(scratchDirectory(), 'saved');
  const [link, real] = [join(folder, 'link.npy'), join(folder, 'real.npy')];
  onRoot(() => {
    mkdirSync(folder);
    symlinkSync('real.npy', link);
  });
  const vector = DistributedVector.create(world, types.uint8, 3, { fill: 7 });
  await vector.save(link);
  onRoot(() => chmodSync(real, 0o640));
  await vector.fill(8).save(link);
  assert.deepEqual([...readFileSync(real).subarray(128)], [8, 8, 8]);
  assert.deepEqual([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777], [true, 0o640]);

  await assert.rejects(vector.save(folder), /saved': it is no regular file/);
  await assert.rejects(vector.save(join(folder, 'no', 'x.npy')), /NO_SUCH_FILE.*no\/x\.npy/);
  if (size > 1) await assert.rejects(vector.save(join(folder, `${rank}.npy`)), /what rank 0 passed/);
  assert.deepEqual(readdirSync(folder).sort(), ['link.npy', 'real.npy']);
  vector.free();
});
