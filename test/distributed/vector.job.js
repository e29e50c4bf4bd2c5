import assert from 'node:assert/strict';
import { freemem } from 'node:os';
import { fileURLToPath } from 'node:url';
import { launch, rankCounts, run, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const most = Math.max(...rankCounts());

test('the element types of views are inferred', async () => {
  const options =
    '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --lib es2024,esnext.disposable';
  const tsc = path('../../node_modules/.bin/tsc');
  succeeded(await run([tsc, ...options.split(' '), '--types', 'node', path('fixtures/vector-types.ts')]));
});

test('a vector may be longer than 2^31', {
  skip: freemem() < 2 ** 32 && 'needs 4 GiB of memory',
}, async () => {
  for (const ranks of [1, 2]) succeeded(await launch([path('fixtures/long-vector.js')], { ranks }));
});

// Check mode compares each of its collectives, which on crowded cores takes long.
test('20,000 vectors created and freed in turn leave memory flat', { timeout: 180_000 }, async () => {
  const env = { NODE_OPTIONS: '--expose-gc' };
  const { stdout } = succeeded(
    await launch([path('fixtures/many-vectors.js')], { ranks: 2, env, timeout: 170_000 }),
  );
  // The vectors themselves come to 300 MiB a rank.
  assert.ok(Number.parseFloat(stdout) < 16, `grew by ${stdout} MiB`);
});

test('the Black-Scholes example agrees with itself on any number of ranks, and with its simulation', async () => {
  const outputs = [];
  for (const ranks of [1, most]) {
    const { stdout } = succeeded(await launch([path('../../examples/black-scholes.js'), '50000'], { ranks }));
    const [price, simulated] = [/ at ([\d.]+)/, /simulation: ([\d.]+)/].map((pattern) =>
      Number(pattern.exec(stdout)[1]),
    );
    assert.ok(Math.abs(simulated / price - 1) < 0.01, stdout);
    outputs.push(stdout.match(/^(Value|Dearest|Median).*/gm));
  }
  assert.equal(outputs[0].length, 3);
  assert.deepEqual(outputs[1], outputs[0]);
});
