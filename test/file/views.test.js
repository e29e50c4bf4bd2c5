import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { MpiFile, types } from 'mpi4node';
import { scratchDirectory, test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';

const { rank, size } = world;
const path = join(scratchDirectory(), 'viewed');
const range = (length) => Array.from({ length }, (_, i) => i);
const int32s = () => [...new Int32Array(new Uint8Array(readFileSync(path)).buffer)];

/** A tile of int32s, each dealt to one rank or to none. */
const tiling = fc.record({
  owners: fc.array(fc.integer({ min: -1, max: size - 1 }), { minLength: 1, maxLength: 12 }),
  skipped: fc.nat(3),
  length: fc.nat(70),
  lb: fc.constantFrom(0, 4, -8),
  form: fc.constantFrom('At', 'AtAll', '', 'All'),
  blocks: fc.boolean(),
  from: fc.nat(5),
});

test('random views read and write exactly their own elements', async () => {
  const file = MpiFile.open(world, path, 'w+');
  await forAll(
    tiling,
    async ({ owners, skipped, length, lb, form, blocks, from }) => {
      const ownerOf = (i) => (i < skipped ? -1 : owners[(i - skipped) % owners.length]);
      const placesOf = (r) => range(length).filter((i) => ownerOf(i) === r);
      const inTile = range(owners.length).filter((i) => owners[i] === rank);
      const type = types.int32.indexedBlock(1, inTile).resized(lb, 4 * owners.length);
      const call = (verb, buf) => {
        file.seek(4 * from);
        const args = form.startsWith('At') ? [buf, 4 * from] : [buf];
        return file[`${blocks ? '' : 'i'}${verb}${form}`](...args);
      };
      file.truncate();
      if (rank === 0) writeFileSync(path, new Int32Array(length).fill(-1));
      file.setView(type, { byteOffset: 4 * skipped });
      type.free();

      const mine = placesOf(rank).slice(from);
      assert.equal(await call('write', Int32Array.from(mine)), mine.length);
      file.sync();
      const written = range(size).flatMap((r) => placesOf(r).slice(from));
      assert.deepEqual(
        int32s(),
        range(length).map((i) => (written.includes(i) ? i : -1)),
      );
      const into = new Int32Array(mine.length + 3).fill(-7);
      assert.equal(await call('read', into), mine.length);
      assert.deepEqual([...into], [...mine, -7, -7, -7]);
      assert.equal(file.seek(0, { from: 'end' }), 4 * placesOf(rank).length);
    },
    { runs: 60 },
  );
  file.close();
});

test('columns of a matrix go between a padded buffer and a subarray view', async () => {
  const [rows, width] = [700, 401];
  const padded = new Int32Array(rows * (width + 2)).map((_, at) => {
    const [i, j] = [Math.floor(at / (width + 2)), (at % (width + 2)) - 1];
    return j < 0 || j === width ? -1 : i * width * size + rank * width + j;
  });
  const row = types.int32.subarray([width + 2], [width], [1]);
  for (const prefix of ['', 'i']) {
    const file = MpiFile.open(world, path, 'w+');
    file.setView(types.int32.subarray([rows, width * size], [rows, width], [0, rank * width]));
    assert.equal(await file[`${prefix}writeAll`](row.over(padded)), rows);
    file.sync();
    const stored = int32s();
    assert.ok(stored.length === rows * width * size && stored.every((x, i) => x === i));
    const back = new Int32Array(padded.length).fill(-1);
    assert.equal(await file[`${prefix}readAtAll`](row.over(back), 0), rows);
    assert.deepEqual(back, padded);
    file.close();
  }
});

test('records are stored without their padding', () => {
  const Item = types.record({ weight: types.float64, tag: types.int8 });
  const items = Item.array(2);
  for (const i of [0, 1]) items.set(i, { weight: rank + i / 2, tag: i });
  const file = MpiFile.open(world, path, 'w+');
  file.writeOrdered(items);
  assert.equal(file.byteLength, 18 * size);
  const all = Item.array(2 * size + 1);
  assert.equal(file.readAtAll(all, 0), 2 * size);
  assert.deepEqual({ ...all.get(2 * size - 1) }, { weight: size - 0.5, tag: 1 });
  file.close();
});

test('a view that goes back, overlaps or starts before the file is refused on every rank', () => {
  const file = MpiFile.open(world, path, 'w+');
  const { int32 } = types;
  for (const type of [
    int32.indexedBlock(1, [1, 0]),
    int32.vector(2, 2, 1),
    int32.contiguous(2).resized(0, 4),
    int32.hindexed([1], [-4]),
  ]) {
    assert.throws(() => file.setView(rank === size - 1 ? type : int32), RangeError);
  }
  file.setView(int32.contiguous(0));
  assert.throws(() => file.write(new Int32Array(1)), /a view of no bytes/);
  file.close();
});
