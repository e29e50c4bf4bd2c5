import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DistributedGrid, MpiFile, types } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';

const N = 2000;
const { rank, size } = world;
const path = join(process.argv[2], 'array.npy');

function remove() {
  world.barrier();
  if (rank === 0) rmSync(path);
}

/** The file starts with zeros where `method` writes, and the buffer where it reads: only a timed call moves the data. */
function transferRow(length, method, view) {
  const writes = method.includes('write');
  const expected = new Float64Array(length).map((_, i) => i + rank + 1);
  // Written to, as untouched pages would give the file small pages in the cache.
  const zeros = new Float64Array(length).fill(0);
  const [stored, data] = writes ? [zeros, expected.slice()] : [expected, zeros];
  const offset = view ? 0 : rank * data.byteLength;
  const file = MpiFile.open(world, path, 'w+');
  file.setView(view);
  file.writeAtAll(stored, offset);
  const call = file[method].bind(file, data, offset);
  const transfer = method.startsWith('i') ? () => call().wait() : call;
  return {
    run(count) {
      for (let i = 0; i < count; i++) transfer();
    },
    check() {
      if (writes) assert.equal(file.readAtAll(data.fill(0), offset), length);
      assert.ok(data.every((x, i) => x === expected[i]));
    },
    free() {
      file.close();
      remove();
    },
  };
}

/** `edit` changes the saved file's bytes in a way that keeps its meaning. */
async function npyRow(saves, edit) {
  const layout = { halo: 0 };
  const grid = DistributedGrid.create(world, types.float64, [N, N], layout);
  const fill = () => grid.generate((i, j) => i + j);
  // A row that saves starts with a file of zeros.
  if (!saves) fill();
  await grid.save(path);
  fill();
  if (edit && rank === 0) writeFileSync(path, edit(readFileSync(path)));
  return {
    async run(count) {
      for (let i = 0; i < count; i++) {
        if (saves) await grid.save(path);
        else (await DistributedGrid.load(world, path, layout)).free();
      }
    },
    async check() {
      const loaded = await DistributedGrid.load(world, path, layout);
      assert.ok(loaded.equals(grid));
      loaded.free();
    },
    free() {
      grid.free();
      remove();
    },
  };
}

function replaced(bytes, old, text) {
  bytes.write(text, bytes.indexOf(old));
  return bytes;
}

function bigEndian(bytes) {
  bytes.subarray(128).swap64();
  return replaced(bytes, '<f8', '>f8');
}

const share = (N * N) / size;
const columns = types.float64.subarray([N, N], [N, N / size], [0, (rank * N) / size]);

await measure({
  'write-at-64-bytes': () => transferRow(8, 'writeAt'),
  'read-at-64-bytes': () => transferRow(8, 'readAt'),
  'write-at-all-64-bytes': () => transferRow(8, 'writeAtAll'),
  'write-at-all': () => transferRow(share, 'writeAtAll'),
  'read-at-all': () => transferRow(share, 'readAtAll'),
  'iwrite-at': () => transferRow(share, 'iwriteAt'),
  'write-columns': () => transferRow(share, 'writeAtAll', columns),
  'npy-save': () => npyRow(true),
  'npy-load': () => npyRow(false),
  'npy-load-big-endian': () => npyRow(false, bigEndian),
  'npy-load-fortran': () => npyRow(false, (bytes) => replaced(bytes, 'False', 'True ')),
});
