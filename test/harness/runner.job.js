import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { launchSource, run, succeeded, twoHostsObstacle } from '../../scripts/test/launch.js';
import { test } from './plain.js';
import { forAll } from './samples.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const runner = [process.execPath, path('../../scripts/test/run.js')];

// These runs mostly wait, so they all start at once.
const runs = new Map();
function withFault(FAULT, code, ...patterns) {
  return async () => {
    const { stdout, ...result } = await runs.get(FAULT);
    assert.equal(result.code, code, result.output);
    for (const pattern of patterns) assert.match(stdout, pattern);
    for (const [, pid] of stdout.matchAll(/blocked pid (\d+)/g)) {
      const state = spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout ?? '';
      assert.match(state.trim(), /^(Z.*)?$/, 'a rank outlived its job');
    }
  };
}
test.before(() => {
  for (const FAULT of ['none', 'skip', 'fail', 'strand', 'crash', 'quit', 'hang', 'load', 'hook']) {
    runs.set(FAULT, run([...runner, path('fixtures/faults.test.js'), '--ranks', '2'], { env: { FAULT } }));
  }
});

test(
  'a clean file passes, with tests declared after an await',
  withFault('none', 0, /\n3 passed, 0 failed\n$/),
);

test(
  'skips are counted and give their reasons',
  withFault('skip', 0, /first: declared reason/, /second: late reason/, /\n1 passed, 0 failed, 2 skipped\n$/),
);

test(
  'a failure on the last rank alone fails the run',
  withFault('fail', 1, /FAIL second\n +\[rank 1\] AssertionError/, /2 !== 3/, /\n2 passed, 1 failed\n$/),
);

test(
  'a failure that strands the other ranks is reported long before the time limit',
  withFault('strand', 1, /FAIL second\n +\[rank 0\] stuck/, /\[rank 1\] AssertionError/, /1 later test/),
);

test('a crash fails the run', withFault('crash', 1, /\[rank (0, )?1\] the job ended with/, / 1 failed\n$/));

test('an early exit with code 0 fails the run', withFault('quit', 1, /\[rank (0, )?1\]/, / 1 failed\n$/));

test(
  'a hang fails the run and its ranks are killed',
  withFault('hang', 1, /FAIL second\n +\[rank 1\] timed out after 0.5 s/, /blocked pid/),
);

test('an error while loading fails the run', withFault('load', 1, /loading the file/, /broken at load/));

test('an error in a hook fails the run', withFault('hook', 1, /broken hook/, / 1 failed\n$/));

test('a failure that leaves ranks inside a collective names the test and the ranks', async () => {
  const { code, stdout } = await run([...runner, path('fixtures/collective.test.js'), '--ranks', '3']);
  assert.equal(code, 1, stdout);
  assert.match(
    stdout,
    /FAIL the last rank never joins\n +\[rank 0, 1\] stuck.*\n +\[rank 2\] AssertionError/,
  );
  assert.match(stdout, /\n1 passed, 1 failed\n$/);
});

test('a filter that matches nothing is an error', async () => {
  const { code, stderr } = await run([...runner, 'no-such-test']);
  assert.equal(code, 2);
  assert.equal(stderr, 'No test file matches no-such-test\n');
});

test('a job past its time limit is ended', async () => {
  const result = await launchSource('setInterval(() => {}, 1000)', { timeout: 300 });
  assert.throws(() => succeeded(result), /ran out of time/);
});

test('two hosts get two ranks each', { skip: twoHostsObstacle() }, async () => {
  const source = 'console.log((await import("node:os")).hostname())';
  const { stdout } = succeeded(await launchSource(source, { twoHosts: true }));
  assert.deepEqual(stdout.match(/host\d/g).sort(), ['host1', 'host1', 'host2', 'host2']);
});

test('every rank draws the same samples', async () => {
  const source = `import fc from 'fast-check';
    import { samples } from './test/harness/samples.js';
    console.log(samples(fc.integer(), { runs: 8 }).join());`;
  const [first, second] = succeeded(await launchSource(source)).stdout.split('\n');
  assert.equal(first, second);
  assert.ok(new Set(first.split(',')).size > 4);
});

test('forAll stops at the first bad sample and names it', async () => {
  const seen = [];
  const check = (_, index) => seen.push(index) < 3;
  assert.throws(() => forAll(fc.constant('x'), check), /Sample 2 of seed \d+ failed: "x"/);
  assert.deepEqual(seen, [0, 1, 2]);
  await assert.rejects(
    forAll(fc.nat(), async (_, index) => assert.notEqual(index, 4)),
    /Sample 4 /,
  );
});
