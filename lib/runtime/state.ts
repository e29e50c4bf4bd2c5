/** Where this process stands with MPI. */
export enum Phase {
  running,
  notStarted,
  insideOp,
  finalized,
}

/** This process's phase, what it learnt at the start, and whether it has left sends for `MPI_Finalize` to make. */
export const state = {
  phase: Phase.notStarted,
  rank: 0,
  size: 0,
  maxTag: 0,
  endsLauncher: false,
  leftSends: false,
};

/** The name of the global symbol under which `spawn` gives its children their `spawnId`. */
export const SPAWN_ID = 'mpi4node.spawnId';

/** What tells this world from all others, if mpi4node spawned it. */
export const spawnId: string | undefined = Reflect.get(globalThis, Symbol.for(SPAWN_ID));

const REFUSALS = {
  [Phase.notStarted]: 'MPI has not been started: call init() first',
  [Phase.insideOp]: 'An error handler or a reduction op may not call MPI',
  [Phase.finalized]: 'MPI cannot be used after finalize()',
};

/** Throws unless MPI may be called now. */
export function assertRunning(): void {
  if (state.phase !== Phase.running) throw new Error(REFUSALS[state.phase]);
}
