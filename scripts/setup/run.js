// Makes a fresh clone ready to run. Does nothing that is already done. `--ci` adds what .ci/run needs.
import { ensureBuilt, ensurePackages } from './checkout.js';
import { main } from './command.js';
import { BUILD_TOOLS, ensureSystem } from './system.js';

const FOR_CI = [
  "Debian's Open MPI",
  "Debian's MPICH",
  "Debian's mpi4py",
  "GCC's sanitizers",
  'iproute2',
  'procps',
  'git',
  'clang-format',
];

await main(() => {
  ensureSystem([...BUILD_TOOLS, ...(process.argv.includes('--ci') ? FOR_CI : ['MPI'])]);
  ensurePackages();
  ensureBuilt();
});
