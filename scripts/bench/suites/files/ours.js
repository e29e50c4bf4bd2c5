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

function transferRow(length, transfer, view) {
  const data = new Float64Array(length).fill(rank + 1);
  const offset = view ? 0 : rank * data.byteLength;
  const file = MpiFile.open(world, path, 'w+');
  file.setView(view);
  file.writeAtAll(data, offset);
  return {
    run(count) {
      for (let i = 0; i < count; i++) transfer(file, data, offset);
    },
    check() {
      assert.equal(file.readAtAll(data.fill(0), offset), length);
      assert.ok(data.every((x) => x === rank + 1));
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
  const grid = DistributedGrid.create(world, types.float64, [N, N], layout).generate((i, j) => i + j);
  await grid.save(path);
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
  'write-at-64-bytes': () => transferRow(8, (file, data, at) => file.writeAt(data, at)),
  'read-at-64-bytes': () => transferRow(8, (file, data, at) => file.readAt(data, at)),
  'write-at-all-64-bytes': () => transferRow(8, (file, data, at) => file.writeAtAll(data, at)),
  'write-at-all': () => transferRow(share, (file, data, at) => file.writeAtAll(data, at)),
  'read-at-all': () => transferRow(share, (file, data, at) => file.readAtAll(data, at)),
  'iwrite-at': () => transferRow(share, (file, data, at) => file.iwriteAt(data, at).wait()),
  'write-columns': () => transferRow(share, (file, data, at) => file.writeAtAll(data, at), columns),
  'npy-save': () => npyRow(true),
  'npy-load': () => npyRow(false),
  'npy-load-big-endian': () => npyRow(false, bigEndian),
  'npy-load-fortran': () => npyRow(false, (bytes) => replaced(bytes, 'False', 'True ')),
});
