import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { OpenLibrary, Probe } from './addons.js';
import { describeLauncher, type Family, familyOf, type Launcher } from './launcher.js';
import { loadError, messageOf } from './load-error.js';
import { attempt, onPath } from './system.js';

/** Where package managers put an MPI that is on neither PATH nor the loader path. */
export const KNOWN_PREFIXES = [
  '/opt/homebrew',
  '/usr/local',
  '/home/linuxbrew/.linuxbrew',
  '/usr/lib64/openmpi',
  '/usr/lib64/mpich',
];

/** A place to look. With no folders, the system's loader searches its own path. */
interface Place {
  label: string;
  folders?: string[];
  names: string[];
}

function fileNames(families: Family[]): string[] {
  const file = (name: string, version: number) =>
    process.platform === 'darwin' ? `${name}.${version}.dylib` : `${name}.so.${version}`;
  const names = { openmpi: [file('libmpi', 40)], mpich: [file('libmpi', 12), file('libmpich', 12)] };
  return [...families.flatMap((family) => names[family]), file('libmpi_abi', 1)];
}

function libraryFolders(prefix: string): string[] {
  const multiarch = `lib/${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`;
  return ['lib', 'lib64', multiarch, 'lib/release'].map((folder) => join(prefix, folder));
}

const foldersBeside = (executable: string) => libraryFolders(dirname(dirname(executable)));

/** The lines that may serve, best first. Slurm's PMI-2 suits MPICH, and its PMIx Open MPI. */
function familiesFor(launcher: Launcher | undefined, onThePath?: Family): Family[] {
  if (launcher?.family) return [launcher.family];
  const byProtocol = process.env.PMI_FD ? 'mpich' : process.env.PMIX_RANK ? 'openmpi' : undefined;
  return (byProtocol ?? onThePath) === 'mpich' ? ['mpich', 'openmpi'] : ['openmpi', 'mpich'];
}

function* places(launcher: Launcher | undefined): Generator<Place> {
  const names = fileNames(familiesFor(launcher));
  if (launcher?.family && launcher.process) {
    const { executable } = launcher.process;
    // Open MPI 5 names its folder, since its daemon may be installed apart from it.
    const named = launcher.family === 'openmpi' ? process.env.OMPI_LIBDIR_LOC : undefined;
    const folders = [...(named ? [named] : []), ...foldersBeside(executable)];
    yield { label: `beside the launcher, ${executable}`, folders, names };
  }
  for (const link of onPath('mpiexec')) {
    const mpiexec = attempt(() => realpathSync(link)) ?? link;
    const ownNames = fileNames(familiesFor(launcher, familyOf(mpiexec)));
    yield { label: `beside ${link}`, folders: foldersBeside(mpiexec), names: ownNames };
  }
  yield { label: 'on the loader path', names };
  yield {
    label: `under ${KNOWN_PREFIXES.join(', ')}`,
    folders: KNOWN_PREFIXES.flatMap(libraryFolders),
    names,
  };
}

/** A library's file, name and version, for messages. */
export function describeLibrary({ path, version }: OpenLibrary): string {
  return `${path} (${version.split(/[,\n]/)[0].replace(/\s+(Version:\s+)?/g, ' ')})`;
}

/** Opens `MPI4NODE_LIBMPI`, else the launcher's library, else the first that the machine offers. */
export function openLibrary(probe: Probe, launcher: Launcher | undefined): OpenLibrary {
  const chosen = process.env.MPI4NODE_LIBMPI;
  const tried: string[] = [];
  for (const { label, folders, names } of chosen ? [{ label: '', names: [chosen] }] : places(launcher)) {
    const paths = folders ? names.flatMap((name) => folders.map((folder) => join(folder, name))) : names;
    const present = paths.filter((path) => chosen || !isAbsolute(path) || existsSync(path));
    if (present.length === 0) tried.push(`${label}: no ${names.join(', ')}`);
    for (const path of present) {
      try {
        return probe.open(path);
      } catch (error) {
        tried.push(`${label || `MPI4NODE_LIBMPI=${path}`}: ${messageOf(error)}`);
      }
    }
  }
  if (chosen) {
    throw loadError('ERR_MPI_NOT_FOUND', 'MPI4NODE_LIBMPI does not name a usable MPI library.', tried, [
      'Set it to the full path of the library file, such as <prefix>/lib/libmpi.so.40.',
      'Or unset it, so that mpi4node searches.',
    ]);
  }
  const cause = `No MPI library was found${launcher ? ` for ${describeLauncher(launcher)}` : ''}.`;
  throw loadError('ERR_MPI_NOT_FOUND', cause, tried, [
    'Install one: `apt install openmpi-bin`, `dnf install openmpi`, `brew install open-mpi` or `conda install openmpi`.',
    'On a cluster, load its module first, such as `module load openmpi`.',
    'Or set MPI4NODE_LIBMPI to the full path of the library file.',
  ]);
}
