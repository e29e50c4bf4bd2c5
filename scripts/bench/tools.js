// The MPI, Python, Node versions and compiler that benchmarks run on.

import { execFileSync } from 'node:child_process';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { condaPrefix, nodeBinary } from '../setup/cache.js';
import { execute } from '../setup/command.js';
import { mpiccOf } from '../test/launch.js';
import { findPython } from '../test/python.js';

const { env } = process;

export const TIMING = fileURLToPath(new URL('timing', import.meta.url));

/** The launcher at the path given, or else that of conda-forge's 'openmpi5' or 'mpich5', beside its mpi4py. */
export function findMpiexec(given = env.MPI4NODE_BENCH_MPIEXEC || 'openmpi5') {
  return ['openmpi5', 'mpich5'].includes(given) ? join(condaPrefix(given), 'bin/mpiexec') : given;
}

export function requirePython(mpiexec) {
  const python = findPython(mpiexec);
  if (python) return python;
  throw new Error(`No Python has an mpi4py built for ${mpiexec}. Name one in MPI4NODE_TEST_PYTHON.`);
}

const findNode = (major) => env[`MPI4NODE_BENCH_NODE${major}`] || nodeBinary(major);

/** `{path, label}` of each Node, given by its path or its major version. */
export function findNodes(given = ['24', '20']) {
  return given.map((name) => {
    const path = /^\d+$/.test(name) ? findNode(Number(name)) : name;
    const version = execFileSync(path, ['--version'], { encoding: 'utf8' });
    return { path, label: `Node ${Number.parseInt(version.slice(1), 10)}` };
  });
}

/** Compiles a C peer into `directory` with the launcher's own mpicc, and returns the program's path. */
export function compile(source, mpiexec, directory, flags = []) {
  const program = join(directory, basename(dirname(source)));
  const compiler = env.CC || 'cc'; // conda-forge's mpicc names a compiler that it does not install
  const command = [
    mpiccOf(mpiexec),
    '-O3',
    '-march=native',
    '-I',
    TIMING,
    ...flags,
    source,
    '-o',
    program,
    '-lm',
  ];
  // conda-forge's MPICH does not tell programs where its library is.
  if (mpiexec.includes('/')) command.push(`-Wl,-rpath,${resolve(mpiexec, '../../lib')}`);
  execute(command, { quiet: true, env: { OMPI_CC: compiler, MPICH_CC: compiler } });
  return program;
}
