import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { succeeded } from '../../scripts/test/launch.js';
import { npyFile } from '../harness/npy.js';
import { scratch, test } from '../harness/plain.js';
import { example, rowsOfPng } from './example.js';

test('the wave gives the same bits after a restart on another number of ranks', async () => {
  const [straight, restarted] = [scratch('straight'), scratch('restarted')];
  const { stderr } = succeeded(await example('wave', 1, [straight, '520']));
  assert.match(stderr, /520\/520/);
  succeeded(await example('wave', 2, [restarted, '490']));
  assert.match(succeeded(await example('wave', 3, [restarted, '520'])).stdout, /Going on from step 490/);
  const names = ['current-520.npy', 'previous-520.npy', 'wave.png'];
  assert.deepEqual(readdirSync(restarted).sort(), names);
  for (const name of names)
    assert.ok(readFileSync(join(straight, name)).equals(readFileSync(join(restarted, name))), name);

  const pixels = rowsOfPng(readFileSync(join(straight, 'wave.png')));
  const pixel = (i, j) => [...pixels.subarray(i * 1801 + 1 + 3 * j).subarray(0, 3)];
  assert.deepEqual(pixel(150, 170), [0, 0, 0], 'the wall');
  // At half a cell a step, the wave has come 260 cells from column 70.
  assert.notDeepEqual(pixel(150, 285), [250, 250, 250]);
  assert.deepEqual(pixel(150, 400), [250, 250, 250]);
});

test('k-means finds three groups in a file of integers in Fortran order', async () => {
  const rows = Array.from({ length: 90 }, (_, row) => [1000 * (row % 3) + (row < 45 ? 1 : -1), 7]);
  const columns = Int32Array.from([0, 1].flatMap((axis) => rows.map((row) => row[axis])));
  const [points, labelsPath] = [scratch('points.npy'), scratch('labels.npy')];
  writeFileSync(points, npyFile("'<i4'", [90, 2], columns, 'True'));

  const { stdout } = succeeded(await example('k-means', 3, [points, '3', labelsPath]));
  assert.match(stdout, /^Settled .* distance: 1\.000\n/);
  const labels = new Int32Array(new Uint8Array(readFileSync(labelsPath).subarray(128)).buffer);
  assert.ok(labels.length === 90 && labels.every((label, row) => label === labels[row % 3]));
  for (const [group, centre] of ['0.000', '1000', '2000'].entries()) {
    assert.ok(stdout.includes(`Cluster ${labels[group]}: 30 points around (${centre}, 7.000)`), stdout);
  }

  const refused = await example('k-means', 2, [labelsPath]);
  assert.notEqual(refused.code, 0);
  assert.match(refused.stderr, /Expected a row for each point/);
});
