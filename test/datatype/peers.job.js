import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { compile } from '../../scripts/bench/tools.js';
import { launch, launcher, launchPrograms, nodePath, succeeded } from '../../scripts/test/launch.js';
import { findNumpy, findPython } from '../../scripts/test/python.js';
import { scratchDirectory, test } from '../harness/plain.js';
import { assertCompiles } from '../harness/typescript.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const folder = scratchDirectory();

test("random types agree with MPI's own on size, bounds and packed bytes, and so do their imports", async () => {
  const oracle = compile(fixture('oracle.c'), launcher().path, folder, ['-shared', '-fPIC']);
  const { stdout } = succeeded(await launch([fixture('compare.js'), oracle, folder], { ranks: 1 }));
  assert.ok(Number.parseInt(stdout, 10) > 3500, stdout);
});

async function exchangeRecordsWith(command) {
  const programs = [[nodePath(), fixture('records.js')], command].map((command) => ({ ranks: 1, command }));
  assert.equal(succeeded(await launchPrograms(programs)).stdout, 'intact\n');
}

test('records arrive as an array of C structs', () =>
  exchangeRecordsWith([compile(fixture('records.c'), launcher().path, folder)]));

const python = findNumpy([findPython()]);
const skip = !python && 'no Python has NumPy and an mpi4py built for this MPI';

test('records arrive as an aligned NumPy structured array', { skip }, () =>
  exchangeRecordsWith([python, '-m', 'mpi4py', '-rc', 'thread_level=funneled', fixture('records.py')]),
);

test('TypeScript accepts buffers of any layout with the same numbers', () =>
  assertCompiles(new URL('fixtures/buffer-types.ts', import.meta.url)));
