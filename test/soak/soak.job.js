import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { growthOf } from '../../scripts/soak/memory.js';
import { nodePath, run, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const script = fileURLToPath(new URL('../../scripts/soak/run.js', import.meta.url));
const soak = (ranks, env) =>
  run([nodePath(), script, '--seconds', '1', '--ranks', ranks], { env, timeout: 55_000 });

test('a short soak gives right results in flat memory', async () => {
  assert.match(
    succeeded(await soak('3')).stdout,
    /live is flat.*\s+resident is flat.*\s+\d+ rounds on 3 ranks/,
  );
});

test('the soak fails when one rank leaks', async () => {
  const { code, stdout } = await soak('2', {
    NODE_OPTIONS: `--import=${new URL('fixtures/leak.js', import.meta.url)}`,
  });
  assert.equal(code, 1);
  assert.match(stdout, /live GREW: .* on rank 1,.*\s+resident GREW: .* on rank 1,/);
});

test('a slow leak under noise is growth, and warm-up and peaks are not', () => {
  const growth = (reading) => growthOf(Array.from({ length: 30 }, (_, i) => reading(i) + (i % 5 ? 100 : 0)));
  assert.equal(
    growth((i) => i),
    10,
  );
  assert.equal(
    growth((i) => 50 * Math.min(i, 9)),
    0,
  );
});
