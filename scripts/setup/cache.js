// Other MPIs and Node versions, kept in a cache folder and fetched on first use.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { execute, say, works } from './command.js';

const CACHE = resolve(
  process.env.MPI4NODE_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'mpi4node'),
);

/** conda-forge's packages for each prefix. */
const PREFIXES = {
  openmpi4: ['openmpi=4', 'mpi4py', 'numpy'],
  openmpi5: ['openmpi=5', 'mpi4py', 'numpy', 'scipy'],
  mpich5: ['mpich=5', 'mpi4py', 'numpy'],
};

/** A folder that `fill` has completed for this `recipe`. An interrupted or outdated one is made again. */
function cached(name, recipe, fill) {
  const folder = join(CACHE, name);
  const stamp = join(folder, '.complete');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === recipe) return folder;
  say(`installing ${recipe} in ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  fill(folder);
  writeFileSync(stamp, recipe);
  return folder;
}

/** The folder of a conda prefix: `openmpi4`, `openmpi5`, `mpich5`, or any other name with its packages. */
export function condaPrefix(name, packages = PREFIXES[name]) {
  return cached(`conda-${name}`, packages.join(' '), (folder) => {
    const conda = ['micromamba', 'mamba', 'conda'].find((tool) => works(tool, '--version'));
    if (!conda) throw new Error(`Install micromamba, mamba or conda: ${name} comes from conda-forge.`);
    const channel = ['--override-channels', '-c', 'conda-forge'];
    execute([conda, 'create', '-y', '-p', folder, ...channel, ...packages], { quiet: true });
  });
}

/** The path of a Node binary of this major version: the running one, or else npm's. */
export function nodeBinary(major) {
  if (process.versions.node.startsWith(`${major}.`)) return process.execPath;
  // The packages that npm's `node` installs from its install script.
  const host = `${process.platform}-${process.arch}`;
  const name = host === 'darwin-arm64' ? `node-bin-${host}` : `node-${host}`;
  const folder = cached(`node${major}`, `${name}@${major}`, (folder) => {
    execute(['npm', 'install', '--prefix', folder, '--ignore-scripts', `${name}@${major}`], { quiet: true });
  });
  return join(folder, 'node_modules', name, 'bin', 'node');
}
