import assert from 'node:assert/strict';
import { freemem } from 'node:os';
import { launch, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';
import { assertCompiles } from '../harness/typescript.js';

const fixture = (name) => new URL(`fixtures/${name}`, import.meta.url);

test('the element types of views are inferred', () => assertCompiles(fixture('vector-types.ts')));

test('a vector may be longer than 2^31', {
  skip: freemem() < 2 ** 32 && 'needs 4 GiB of memory',
}, async () => {
  for (const ranks of [1, 2]) succeeded(await launch([fixture('long-vector.js')], { ranks }));
});

// Check mode compares each of its collectives, which on crowded cores takes long.
test('20,000 vectors created and freed in turn leave memory flat', { timeout: 180_000 }, async () => {
  const env = { NODE_OPTIONS: '--expose-gc' };
  const { stdout } = succeeded(
    await launch([fixture('many-vectors.js')], { ranks: 2, env, timeout: 170_000 }),
  );
  // The vectors themselves come to 300 MiB a rank.
  assert.ok(Number.parseFloat(stdout) < 16, `grew by ${stdout} MiB`);
});
