// Finds out whether every rank runs the same diagnostics. It asks the launcher's name service, because a rank in
// another language, or without the variable, would never answer an MPI call and could mistake it for its own.
import { performance } from 'node:perf_hooks';
import { awaitName, environment, LATENESS_MS, spawnId, state } from './internals.js';

/** Everyone takes part; or not, and then one rank should say that `absent` does not. */
export type Attendance = { isComplete: true } | { isComplete: false; absent?: number };

/** Collective, for the ranks that take part. All of them get the same `isComplete`. */
export function callRoll(modes: string): Attendance {
  const { rank, size } = state;
  // The worlds of a job share the service. MPICH gives every spawned rank the same program and variables.
  if (size === 1 || (process.env.PMI_SPAWNED && !spawnId)) return { isComplete: true };
  const named = (what: string | number): string =>
    `mpi4node-${modes}-${spawnId ?? process.env.PMIX_NAMESPACE ?? ''}-${what}`;
  // Without a name service there is no way to ask.
  if (!environment.publishName(named(rank))) return { isComplete: true };
  const [complete, incomplete, left] = ['complete', 'incomplete', 'left'].map(named);
  const deadline = performance.now() + LATENESS_MS;

  if (rank === 0) {
    let present = 1;
    while (present < size && awaitName([named(present)], deadline)) present++;
    const isComplete = present === size && !environment.lookupName(left);
    environment.publishName(isComplete ? complete : incomplete);
    return isComplete ? { isComplete } : { isComplete, absent: present < size ? present : 0 };
  }
  if (!awaitName([named(0)], deadline)) {
    // Each side publishes before it looks, so a late rank 0 either sees this or is seen.
    environment.publishName(left);
    if (!environment.lookupName(named(0)))
      return { isComplete: false, absent: environment.lookupName(named(rank - 1)) ? undefined : 0 };
  }
  return { isComplete: awaitName([complete, incomplete], Infinity) === complete };
}
