import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { run, succeeded } from '../../scripts/test/launch.js';
import { findNumpy } from '../../scripts/test/python.js';
import { scratch, skip, test } from '../harness/plain.js';
import { example, rowsOfPng } from './example.js';

const coefficientsIn = ({ stdout }) => /first: (.*)/.exec(stdout)[1].split(' ').map(Number);

function assertClose(actual, expected, tolerance) {
  assert.equal(actual.length, expected.length);
  for (const [i, x] of expected.entries())
    assert.ok(Math.abs(actual[i] - x) <= tolerance * Math.abs(x), `${actual} is not ${expected}`);
}

test('the Mandelbrot picture is the same on any number of ranks, with progress in plain lines', async () => {
  const pictures = [];
  for (const ranks of [1, 3]) {
    const { stderr } = succeeded(await example('mandelbrot', ranks, [scratch(`${ranks}.png`), '100']));
    assert.match(stderr, /^row: 75\/75 \(100%\) in [\d.]+ s$/m);
    assert.ok(!stderr.includes('\r'));
    pictures.push(readFileSync(scratch(`${ranks}.png`)));
  }
  assert.deepEqual(pictures[0], pictures[1]);
  const pixels = rowsOfPng(pictures[0]);
  let inside = 0;
  for (let i = 0; i < 7500; i++) if (pixels.readUIntBE(3 * i + 1 + Math.floor(i / 100), 3) === 0) inside++;
  // The area of the set.
  assertClose([inside * 0.032 ** 2], [1.5066], 0.05);
});

test('the regression finds the line that its samples follow', async () => {
  assertClose(coefficientsIn(succeeded(await example('regression', 2))), [1, 2, 3, 4], 0.002);
});

test("the regression agrees with NumPy's on badly scaled columns", async () => {
  const python = findNumpy();
  if (!python) skip('needs NumPy');
  const files = [scratch('x.npy'), scratch('y.npy')];
  const script = `import sys, numpy as np
rng = np.random.default_rng(1)
x = rng.normal(size=(5003, 4)) * [1, 100, 0.01, 1] + [0, 0, 0, 1000]
y = 7 + x @ [1, -2, 30, 4] + rng.normal(size=len(x))
np.save(sys.argv[1], np.asfortranarray(x))
np.save(sys.argv[2], y)
print("first:", *np.linalg.lstsq(np.c_[np.ones(len(x)), x], y, rcond=None)[0])`;
  const expected = coefficientsIn(succeeded(await run([python, '-c', script, ...files])));
  assertClose(coefficientsIn(succeeded(await example('regression', 3, files))), expected, 1e-8);
});
