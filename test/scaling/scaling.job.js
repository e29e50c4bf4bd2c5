import assert from 'node:assert/strict';
import { countCosts } from '../../scripts/costs/count.js';
import { launch, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const RANKS = 10;
const TILE_BYTES = 8 * 4096;

/** Limits that a rank passes if it deals with every other. */
const LIMITS = {
  'assign, shifted': { messages: 1, collectives: 2 },
  'vector halo': { messages: 2, collectives: 2 },
  'gatherAt, next rank': { messages: 3 },
  'sparse product': { messages: 2 },
  'reduce of records': { messages: 4, collectives: 4 },
  'map flush, 1 key': { messages: 2 },
  'map getMany, 1 key': { messages: 4 },
  'objects.allgather, 8 KB': { collectives: 2 },
  'pool, whole() on each worker': { bytes: 5 * TILE_BYTES },
  "pool, compute with 'add'": { bytes: 5 * TILE_BYTES },
};

test('results are right on the paths for many ranks', async () => {
  succeeded(
    await launch([new URL('fixtures/many-ranks.js', import.meta.url)], { ranks: RANKS, timeout: 55_000 }),
  );
});

test('no rank deals with all others where a few are enough', async () => {
  const { apart } = await countCosts(RANKS, Object.keys(LIMITS));
  for (const [name, limits] of Object.entries(LIMITS)) {
    for (const [counter, limit] of Object.entries(limits)) {
      const counted = apart[name][counter];
      assert.ok(counted > 0 && counted <= limit, `${name}: ${counted} ${counter}, of at most ${limit}`);
    }
  }
});
