import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { launcher, launchPrograms, nodePath, succeeded } from '../../scripts/test/launch.js';
import { findPython } from '../../scripts/test/python.js';
import { test } from '../harness/plain.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const python = findPython();
const skip = !python && `no Python has an mpi4py built for ${launcher().vendor} ${launcher().version}`;
const commands = {
  node: [nodePath(), fixture('rank.js')],
  // `-m mpi4py` ends the job on an exception. MPICH 5's collectives hang when only some ranks, in any
  // language, have asked for MPI_THREAD_MULTIPLE, which is mpi4py's default.
  python: [python, '-m', 'mpi4py', '-rc', 'thread_level=funneled', fixture('rank.py')],
};

for (const languages of [
  ['node', 'python'],
  ['python', 'node', 'node'],
]) {
  test(`a job of ${languages.join(', ')} shares buffers and collectives`, { skip }, async () => {
    const programs = languages.map((language) => ({ ranks: 1, command: commands[language] }));
    const { stdout } = succeeded(await launchPrograms(programs));
    const expected = languages.map((language, rank) => `${language} ${rank} of ${languages.length}`);
    assert.deepEqual(stdout.trim().split('\n').sort(), expected.sort());
  });
}
