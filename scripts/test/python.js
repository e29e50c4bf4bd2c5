import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { launcher } from './launch.js';

const PRINT_LIBRARY = `import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
print(MPI.Get_library_version())`;

/** The first of `candidates` that has NumPy, or undefined. */
export const findNumpy = (candidates = [findPython(), 'python3', '/usr/bin/python3']) =>
  candidates.find((python) => python && spawnSync(python, ['-c', 'import numpy']).status === 0);

/** A Python whose mpi4py uses the launcher's own MPI, or undefined. MPI4NODE_TEST_PYTHON is tried first. */
export function findPython(mpiexec) {
  const { path, vendor, version } = launcher(mpiexec);
  const candidates = [
    process.env.MPI4NODE_TEST_PYTHON,
    join(dirname(path), 'python3'),
    'python3',
    '/usr/bin/python3',
  ];
  return candidates.filter(Boolean).find((python) => {
    const { stdout } = spawnSync(python, ['-c', PRINT_LIBRARY], { encoding: 'utf8', timeout: 20_000 });
    return stdout?.includes(vendor) && stdout.includes(version);
  });
}
