import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/setup/command.js';
import { launcher, nodePath, run, succeeded } from '../../scripts/test/launch.js';
import { scratchDirectory, test } from '../harness/plain.js';

const cli = (args, env) => run([nodePath(), join(ROOT, 'dist/cli.js'), ...args], { env });

async function assertFails(pending, pattern) {
  const { code, output } = await pending;
  assert.equal(code, 1, output);
  assert.match(output, pattern, output);
  assert.doesNotMatch(output, /^\s+at /m, output);
}

test('--version prints the version of the package', async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  assert.equal(succeeded(await cli(['--version'])).stdout, `${version}\n`);
});

test('--help, alone or after a command, lists the commands', async () => {
  for (const args of [[], ['--help'], ['build', '-h']]) {
    assert.match(succeeded(await cli(args)).stdout, /^Usage: mpi4node.*\n {2}doctor .*\n {2}build /s);
  }
});

test('a wrong command, option or value is named', async () => {
  await assertFails(cli(['docter']), /Unknown command "docter"/);
  await assertFails(cli(['doctor', '--fast']), /Unknown option '--fast'/);
  await assertFails(cli(['build', '--abi', 'lam']), /openmpi, mpich, standard for --abi but received "lam"/);
  await assertFails(cli(['build', '--mpicc', '/no/mpicc']), /\/no\/mpicc -show/);
});

test('build says what to install when a tool is missing', async () => {
  await assertFails(cli(['build'], { PATH: '' }), /CMake is not on PATH/);
});

test('build finds the headers of a wrapper that names no folder for them', async () => {
  const prefix = scratchDirectory();
  for (const folder of ['bin', 'include']) mkdirSync(join(prefix, folder));
  const mpicc = join(prefix, 'bin/mpicc');
  writeFileSync(mpicc, '#!/bin/sh\necho gcc -pthread -lmpi\n', { mode: 0o755 });
  // Asking for another ABI ends the command after it has read the wrapper, before it compiles.
  const build = () => cli(['build', '--mpicc', mpicc, '--abi', 'mpich']);
  await assertFails(build(), /names no usable mpi.h/);
  writeFileSync(join(prefix, 'include/mpi.h'), '#define OPEN_MPI 1\n');
  await assertFails(build(), /No MPI headers were found for mpich/);
});

test('doctor names the launcher and its library, and runs 2 ranks', async () => {
  const { path, vendor, version } = launcher();
  const { stdout } = succeeded(await cli(['doctor', '--mpiexec', path]));
  assert.match(stdout, /^launcher +\/.*mpiexec/m);
  assert.match(
    stdout,
    new RegExp(`^2 ranks +passed: ${vendor} ${version}, \\w+ ABI, /.*libmpi`, 'm'),
    stdout,
  );
});

test('doctor fails with the cause when the launcher or the library is missing', async () => {
  await assertFails(cli(['doctor', '--mpiexec', '/no/mpiexec']), /\/no\/mpiexec was not found/);
  await assertFails(cli(['doctor'], { MPI4NODE_LIBMPI: '/no/libmpi' }), /1 rank +FAILED.*To fix it/s);
});

test('doctor fails when the launcher runs nothing', async () => {
  await assertFails(cli(['doctor', '--mpiexec', 'true']), /2 ranks +FAILED/);
});
