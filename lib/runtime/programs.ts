// Which programs of an Open MPI job run mpi4node. The first rank of each says so, and one that is silent does not.
import { performance } from 'node:perf_hooks';
import { environment } from '../binding/environment.js';
import { awaitName, LATENESS_MS } from './names.js';
import { poll } from './progress.js';
import { state } from './state.js';

/** The first rank of each program. Empty under other launchers. */
const leaders: number[] = [];
const verdicts = new Map<number, boolean>();
let deadline = 0;

const nameOf = (fact: string, leader: number): string =>
  `mpi4node-${fact}-${process.env.PMIX_NAMESPACE}-${leader}`;

/** Call once MPI has started. Waits for no other rank. */
export function announceProgram(): void {
  const { OMPI_APP_CTX_NUM_PROCS, OMPI_NUM_APP_CTX } = process.env;
  // Open MPI 5 lists the sizes only if there are several.
  const sizes = OMPI_NUM_APP_CTX === '1' ? [state.size] : (OMPI_APP_CTX_NUM_PROCS?.split(' ') ?? []);
  let first = 0;
  for (const ranks of sizes) {
    leaders.push(first);
    first += Number(ranks);
  }
  deadline = performance.now() + LATENESS_MS;
  const { rank } = state;
  if (leaders.length === 1) verdicts.set(0, true);
  else if (leaders.includes(rank) && environment.publishName(nameOf('started', rank)))
    environment.publishName(nameOf(environment.lookupName(nameOf('missed', rank)) ? 'late' : 'ours', rank));
}

function askAfter(leader: number): boolean {
  const [started, missed, late, ours] = ['started', 'missed', 'late', 'ours'].map((fact) =>
    nameOf(fact, leader),
  );
  if (!awaitName([started], deadline, poll)) {
    // Each side publishes before it looks, so a late leader either sees this or is seen.
    environment.publishName(missed);
    if (!environment.lookupName(started)) return false;
  }
  return awaitName([ours, late], Infinity, poll) === ours;
}

/** Whether this rank of the world is known to run mpi4node. Every rank gets the same answer. */
export function runsMpi4node(rank: number): boolean {
  const leader = leaders.findLast((first) => first <= rank);
  if (leader === undefined) return false;
  if (!verdicts.has(leader)) verdicts.set(leader, askAfter(leader));
  return verdicts.get(leader) as boolean;
}
