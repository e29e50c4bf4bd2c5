// The test ranks have `gc`, so this starts a job of its own.
import assert from 'node:assert/strict';
import { launchSource, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

test('collecting dropped results spares kept ones, and gives the program no gc', async () => {
  const source = `
    import { runInNewContext } from 'node:vm';
    import { init } from 'mpi4node';
    const world = init();
    const mine = new Float64Array(2 ** 15).fill(1);
    const kept = world.allreduce(mine, 'sum');
    for (let i = 0; i < 200; i++) world.allreduce(mine, 'sum');
    console.log(JSON.stringify([kept.every((x) => x === 1), typeof gc, runInNewContext('typeof gc')]));`;
  const seen = JSON.parse(succeeded(await launchSource(source, { ranks: 1 })).stdout);
  assert.deepEqual(seen, [true, 'undefined', 'undefined']);
});
