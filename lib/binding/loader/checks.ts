// Situations in which MPI_Init would hang, crash, or quietly start a job of one rank.
import type { OpenLibrary, Probe } from './addons.js';
import { describeLauncher, familyOf, isLauncher, type Launcher } from './launcher.js';
import { describeLibrary } from './library.js';
import { loadError } from './load-error.js';
import { ancestors } from './system.js';

/** Holds "<pid> <seat>" of the rank whose environment this is. */
const RANK_MARK = 'MPI4NODE_RANK_PROCESS';

/** The variables by which MPI_Init claims a place in a job. Empty if there are none. */
function seat(): string {
  return ['PMIX_NAMESPACE', 'PMIX_RANK', 'PMI_FD', 'PMI_PORT', 'PMI_RANK', 'PMI_ID', 'PMI_SPAWNED']
    .filter((name) => process.env[name] !== undefined)
    .map((name) => `${name}=${process.env[name]}`)
    .join(',');
}

export function refuseWorkerThread(): void {
  const { isMainThread, threadId } = process.getBuiltinModule('node:worker_threads');
  if (isMainThread) return;
  throw loadError(
    'ERR_MPI_WORKER_THREAD',
    'MPI cannot start in a worker thread: a process is one rank, and only its main thread may call MPI.',
    [`init() in worker thread ${threadId}`],
    ['Call init() on the main thread, and pass data to workers with postMessage or a SharedArrayBuffer.'],
  );
}

/** Lets this rank's child processes see that its place in the job is taken. */
export function markRankProcess(): void {
  if (seat()) process.env[RANK_MARK] = `${process.pid} ${seat()}`;
}

export function refuseChildOfRank(): void {
  const [, pid, takenSeat] = /^(\d+) (.+)$/.exec(process.env[RANK_MARK] ?? '') ?? [];
  if (takenSeat !== seat() || Number(pid) === process.pid) return;
  // A launcher between that rank and this process has given it a seat of its own, which may read the same.
  for (const ancestor of ancestors()) {
    if (ancestor.pid === Number(pid)) break;
    if (isLauncher(ancestor)) return;
  }
  throw loadError(
    'ERR_MPI_CHILD_PROCESS',
    `MPI cannot start in a child process of a rank: process ${pid} already holds this place in the job.`,
    [`the inherited ${takenSeat}`],
    [
      'Call init() only in the processes that mpiexec starts, and start more ranks with `mpiexec -n`.',
      'To run the child as a one-rank job of its own, give it a fresh environment: `{env: {PATH: process.env.PATH}}`.',
    ],
  );
}

export function refuseLostPmiSocket(probe: Probe, launcher: Launcher | undefined): void {
  const descriptor = process.env.PMI_FD;
  if (!descriptor || launcher?.family === 'openmpi') return;
  if (probe.isSocket(Number(descriptor))) return;
  throw loadError(
    'ERR_MPI_LOST_PMI_FD',
    'The connection to the launcher is lost: a wrapper such as npx, npm or tsx started this process and closed PMI_FD.',
    [`PMI_FD=${descriptor}, which is not an open socket`],
    [
      'Let mpiexec start node itself: `mpiexec -n 4 node app.js`, or `mpiexec -n 4 node --import tsx app.ts`.',
    ],
  );
}

/** Catches `mpiexec env -i node`, which would run each rank as a job of its own. */
export function refuseClearedEnvironment(launcher: Launcher | undefined): void {
  const [parent] = launcher ? [] : ancestors();
  if (!parent || !familyOf(parent.executable)) return;
  throw loadError(
    'ERR_MPI_WRONG_LAUNCHER',
    `${parent.executable} started this process, but the environment variables that lead to its job are gone.`,
    ['OMPI_COMM_WORLD_SIZE, PMI_SIZE, PMI_RANK and PMIX_RANK: none is set'],
    ['Do not clear the environment between mpiexec and node, as `env -i` does.'],
  );
}

/** MPICH 5 would abort in MPI_Init with an internal error. */
export function refuseMpichWithoutPmix(launcher: Launcher | undefined, library: OpenLibrary): void {
  if (launcher?.family === 'openmpi' && library.version.startsWith('MPICH') && !library.pmix) {
    throw wrongLauncher(launcher, library);
  }
}

/** The error for a library that cannot join the job of the launcher. */
export function wrongLauncher(launcher: Launcher, library: OpenLibrary): Error {
  const chosen = process.env.MPI4NODE_LIBMPI ? ', from MPI4NODE_LIBMPI' : '';
  return loadError(
    'ERR_MPI_WRONG_LAUNCHER',
    `The launcher belongs to another MPI: the library cannot join the job of ${describeLauncher(launcher)}.`,
    [`${describeLibrary(library)}${chosen}`],
    [
      "Start the job with that library's own mpiexec.",
      `Or ${chosen ? 'unset MPI4NODE_LIBMPI, or set it' : 'set MPI4NODE_LIBMPI'} to the launcher's library.`,
      ...(launcher.family ? [] : ['With srun, pass `--mpi=pmix` for Open MPI or `--mpi=pmi2` for MPICH.']),
    ],
  );
}
