import assert from 'node:assert/strict';
import { random } from 'mpi4node';
import { succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';
import { example, most } from './example.js';

const positions = Array.from({ length: 10_000 }, (_, id) => {
  const draw = random(1, id);
  let x = draw.uniform();
  const speed = 0.02 * draw.normal();
  for (let step = 0; step < 50; step++) x = x + speed - Math.floor(x + speed);
  return x;
});
const farthest = Math.max(...positions);

for (const ranks of new Set([1, most])) {
  test(`particles on ${ranks}`, async () => {
    const { stdout } = succeeded(await example('particles', ranks));
    assert.deepEqual(stdout.trim().split('\n'), [
      '10000 of 10000 particles are on the rank of their slab',
      `Particle ${positions.indexOf(farthest)} is farthest along, at ${farthest}`,
    ]);
  });
}
