/** Where this process stands with MPI. */
export enum Phase {
  running,
  notStarted,
  insideOp,
  finalized,
}

/** This process's phase, what it learnt at the start, and to how many other worlds it is connected. */
export const state = { phase: Phase.notStarted, rank: 0, size: 0, maxTag: 0, links: 0, launcherToEnd: 0 };

const REFUSALS = {
  [Phase.notStarted]: 'MPI has not been started: call init() first',
  [Phase.insideOp]: 'An error handler or a reduction op may not call MPI',
  [Phase.finalized]: 'MPI cannot be used after finalize()',
};

/** Throws unless MPI may be called now. */
export function assertRunning(): void {
  if (state.phase !== Phase.running) throw new Error(REFUSALS[state.phase]);
}
