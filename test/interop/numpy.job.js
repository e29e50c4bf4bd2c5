import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { launch, run, succeeded } from '../../scripts/test/launch.js';
import { findNumpy } from '../../scripts/test/python.js';
import { scratchDirectory, test } from '../harness/plain.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const python = findNumpy();
const skip = !python && 'no Python has NumPy';

for (const ranks of [2, 3]) {
  test(`${ranks} ranks load what NumPy saved, and NumPy reads what they save`, { skip }, async () => {
    const folder = `${scratchDirectory()}/${ranks}`;
    succeeded(await run([python, fixture('arrays.py'), 'write', folder]));
    succeeded(await launch([fixture('copy-arrays.js'), folder], { ranks }));
    const { stdout } = succeeded(await run([python, fixture('arrays.py'), 'check', folder]));
    // 66 vectors, of which 48 have 1 to 3 axes.
    assert.equal(Number(stdout), 66 + 48);
  });
}
