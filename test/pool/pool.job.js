import assert from 'node:assert/strict';
import { launchSource } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';
import { assertCompiles } from '../harness/typescript.js';

test('argument and result types are inferred from the tasks', () =>
  assertCompiles(new URL('fixtures/pool-types.ts', import.meta.url)));

test("a task's error that nothing catches ends the job, with the worker's stack", async () => {
  const source = `import { init, runPool } from 'mpi4node';
    function culprit() { throw new Error('no luck'); }
    await runPool(init(), { culprit }, (pool) => pool.map('culprit', [1]));`;
  const { code, stderr, timedOut } = await launchSource(source, { ranks: 2 });
  assert.ok(code !== 0 && !timedOut);
  assert.match(stderr, /no luck \(task 'culprit', input 0, rank 1\)\s+at \S*culprit /);
});
