// What the checkout needs from the system, how to tell that it is there, and which packages bring it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execute, say, works } from './command.js';

const NEEDS = {
  'a C++ compiler': {
    present: () => works(process.env.CXX ?? 'c++', '--version'),
    'apt-get': ['g++'],
    dnf: ['gcc-c++'],
  },
  make: {
    present: () => works('make', '--version') || works('ninja', '--version'),
    'apt-get': ['make'],
    dnf: ['make'],
    brew: ['ninja'],
  },
  CMake: {
    present: () => works('cmake', '--version'),
    'apt-get': ['cmake'],
    dnf: ['cmake'],
    brew: ['cmake'],
  },
  MPI: {
    present: () => works('mpiexec', '--version') && hasHeaders('mpicc'),
    'apt-get': ['openmpi-bin', 'libopenmpi-dev'],
    dnf: ['openmpi-devel'],
    brew: ['open-mpi'],
    hint: 'On Fedora and RHEL, run `module load mpi/openmpi` first.',
  },
  "Debian's Open MPI": {
    present: () => works('mpiexec.openmpi', '--version') && hasHeaders('mpicc.openmpi'),
    'apt-get': ['openmpi-bin', 'libopenmpi-dev'],
  },
  "Debian's MPICH": {
    present: () => works('mpiexec.mpich', '--version') && hasHeaders('mpicc.mpich'),
    'apt-get': ['mpich', 'libmpich-dev'],
  },
  "Debian's mpi4py": {
    present: () => works('/usr/bin/python3', '-c', 'import mpi4py, numpy'),
    'apt-get': ['python3-mpi4py', 'python3-numpy'],
  },
  "GCC's sanitizers": {
    present: () =>
      works('c++', '--version') &&
      execute(['c++', '-print-file-name=libasan.so'], { quiet: true }).startsWith('/'),
    'apt-get': ['g++'],
    dnf: ['libasan', 'libubsan'],
  },
  iproute2: { present: () => works('ip', '-V'), 'apt-get': ['iproute2'], dnf: ['iproute'] },
  procps: {
    present: () => works('ps', '-p', String(process.pid)),
    'apt-get': ['procps'],
    dnf: ['procps-ng'],
  },
  git: { present: () => works('git', '--version'), 'apt-get': ['git'], dnf: ['git'], brew: ['git'] },
  'clang-format': {
    present: () => works('clang-format', '--version'),
    'apt-get': ['clang-format'],
    dnf: ['clang-tools-extra'],
    brew: ['clang-format'],
  },
};

export const BUILD_TOOLS = ['a C++ compiler', 'make', 'CMake'];

/** The -I and -D flags of a compiler wrapper. */
export function mpiFlags(mpicc) {
  const shown = execute([mpicc, '-show'], { quiet: true });
  return shown.match(/(?<=\s)-[ID]\S+/g) ?? [];
}

/** Debian ships mpicc without mpi.h, so the wrapper alone proves nothing. */
function hasHeaders(mpicc) {
  if (!works(mpicc, '-show')) return false;
  return mpiFlags(mpicc).some((flag) => flag.startsWith('-I') && existsSync(join(flag.slice(2), 'mpi.h')));
}

export const packageManager = () => ['apt-get', 'dnf', 'brew'].find((name) => works(name, '--version'));

/** Installs those of the named needs that are missing, and says so first. */
export function ensureSystem(names) {
  const missing = names.filter((name) => !NEEDS[name].present());
  if (missing.length === 0) return;
  const manager = packageManager();
  if (missing.some((name) => !NEEDS[name][manager])) {
    throw new Error(`Install ${missing.join(', ')} with your system's package manager, then run this again.`);
  }
  const packages = [...new Set(missing.flatMap((name) => NEEDS[name][manager]))];
  const sudo = manager === 'brew' || process.getuid() === 0 ? [] : ['sudo'];
  say(`missing ${missing.join(', ')}; running \`${[...sudo, manager, 'install', ...packages].join(' ')}\``);
  if (manager === 'apt-get') {
    const apt = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
    execute([...apt, 'update']);
    execute([...apt, 'install', '-y', '--no-install-recommends', ...packages]);
  } else {
    execute([...sudo, manager, 'install', ...(manager === 'dnf' ? ['-y'] : []), ...packages]);
  }
  for (const name of missing.filter((name) => !NEEDS[name].present())) {
    throw new Error(`${name} was installed but cannot be found on PATH. ${NEEDS[name].hint ?? ''}`);
  }
}
