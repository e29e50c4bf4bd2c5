// `npm run test:matrix`: the whole suite on each MPI and Node version.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { condaPrefix, nodeBinary } from './setup/cache.js';
import { ensureBuilt, ensurePackages } from './setup/checkout.js';
import { main, ROOT } from './setup/command.js';
import { BUILD_TOOLS, ensureSystem, packageManager } from './setup/system.js';

function debian(name, needs, python) {
  ensureSystem(needs);
  return { mpiexec: `/usr/bin/mpiexec.${name}`, mpicc: `/usr/bin/mpicc.${name}`, python };
}

function conda(name) {
  const prefix = condaPrefix(name);
  const [mpiexec, mpicc, python] = ['mpiexec', 'mpicc', 'python'].map((file) => join(prefix, 'bin', file));
  return { prefix, mpiexec, mpicc, python };
}

function standardAbi() {
  const mpich = conda('mpich5');
  const library = process.platform === 'darwin' ? 'libmpi_abi.1.dylib' : 'libmpi_abi.so.1';
  return { ...mpich, mpicc: `${mpich.mpicc}_abi`, libmpi: join(mpich.prefix, 'lib', library) };
}

/** Oldest first: the first of each ABI gives the headers, and the same addon then serves the newer ones. */
const MPIS = {
  'debian-openmpi': () => debian('openmpi', ["Debian's Open MPI", "Debian's mpi4py"], '/usr/bin/python3'),
  'debian-mpich': () => debian('mpich', ["Debian's MPICH"]),
  openmpi4: () => conda('openmpi4'),
  openmpi5: () => conda('openmpi5'),
  mpich5: () => conda('mpich5'),
  standard: standardAbi,
};

const USAGE = `Usage: npm run test:matrix -- [--mpi NAME]... [--node MAJOR]... [-- TEST RUNNER ARGUMENTS]
  --mpi   ${Object.keys(MPIS).join(', ')}
  --node  default 20 and 24
What is missing is installed in MPI4NODE_CACHE (default ~/.cache/mpi4node), or for debian-* with apt-get.`;

function runCell({ mpiexec, python, libmpi }, node, args) {
  const env = { ...process.env, MPI4NODE_LIBMPI: libmpi, MPI4NODE_TEST_PYTHON: python };
  const command = ['scripts/test/run.js', '--mpiexec', mpiexec, '--node', node, ...args];
  return spawnSync(process.execPath, command, { cwd: ROOT, env, stdio: 'inherit' }).status === 0;
}

await main(() => {
  const list = { type: 'string', multiple: true };
  const options = { mpi: list, node: list, help: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  const oldest = packageManager() === 'apt-get' ? ['debian-openmpi', 'debian-mpich'] : ['openmpi4'];
  const { mpi: names = [...oldest, 'openmpi5', 'mpich5', 'standard'], node: majors = ['20', '24'] } = values;
  if (!names.every((name) => Object.hasOwn(MPIS, name)) || !majors.every((major) => /^\d+$/.test(major))) {
    throw new Error(
      `Expected known MPIs and major versions but received ${[...names, ...majors].join(', ')}\n${USAGE}`,
    );
  }

  ensureSystem(BUILD_TOOLS);
  ensurePackages();
  const mpis = names.map((name) => ({ name, ...MPIS[name]() }));
  const nodes = majors.map((major) => ({ major, path: nodeBinary(major) }));
  ensureBuilt(mpis.map(({ mpicc }) => mpicc));

  const results = mpis.flatMap((mpi) =>
    nodes.map(({ major, path }) => {
      const cell = `${mpi.name}, Node ${major}`;
      console.log(`\n== ${cell}`);
      return { cell, passed: runCell(mpi, path, positionals) };
    }),
  );
  console.log(`\n${results.map(({ cell, passed }) => `${passed ? 'ok  ' : 'FAIL'} ${cell}`).join('\n')}`);
  if (results.some(({ passed }) => !passed)) process.exitCode = 1;
});
