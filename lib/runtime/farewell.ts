// What happens at exit to sends that are still pending. Their receiver may be slow, or may never ask for them.
import { performance } from 'node:perf_hooks';
import { ANY_SOURCE, ANY_TAG, Mode, SELF, WORLD } from '../binding/constants.js';
import { environment } from '../binding/environment.js';
import { statusSource, statusTag } from '../binding/frame.js';
import { probe } from '../binding/point-to-point.js';
import { endJob } from './failure.js';
import { library } from './library.js';
import { leaveSendsToFinalize, load, poll } from './progress.js';
import { spawnId, state } from './state.js';

/** How long sends get to finish before the other ranks are asked after, and again before giving up. */
const PATIENCE_MS = 250;

const nameOf = (rank: number): string => `mpi4node-finished-${spawnId ?? 'first'}-${rank}`;

const anyPending = (): boolean => load.active > 0;

function pollPatiently(isPending: () => boolean): void {
  const end = performance.now() + PATIENCE_MS;
  while (isPending() && performance.now() < end) poll();
}

/** Ends the job if sends stay pending although every rank that could receive them has finished. */
export function refuseUnreceivedSends(isPending = anyPending): void {
  pollPatiently(isPending);
  if (!isPending()) return;
  endJob(
    1,
    'sent messages that no rank received',
    'Every rank has finished. Each send needs a matching receive.',
  );
}

/** Delivers the pending sends, or ends the job if nobody is left to receive them. Receives have all ended. */
export function drainSends(): void {
  // Open MPI keeps sending inside MPI_Finalize, and drops what nobody asks for.
  if (library().vendor === 'Open MPI') {
    state.leftSends = anyPending();
    leaveSendsToFinalize();
    return;
  }

  // MPICH does neither. The launcher's name service says who has finished, without a message that a
  // rank in another language could see. A spawned world needs names that differ from its parents'.
  const canName = state.size > 1 && (spawnId !== undefined || !process.env.PMI_SPAWNED);
  const hasNames = canName && environment.publishName(nameOf(state.rank));
  pollPatiently(anyPending);
  let finished = 0;
  while (anyPending() && finished < state.size) {
    if (finished === state.rank || (hasNames && environment.lookupName(nameOf(finished)))) finished++;
    else pollPatiently(anyPending);
  }
  refuseUnreceivedSends();
}

/** MPICH 5 fails or crashes in `MPI_Finalize` over a message that has arrived and was never received. */
export function refuseUnreadMessages(): void {
  const { vendor, version } = library();
  if (vendor !== 'MPICH' || Number.parseInt(version, 10) < 5) return;
  for (const comm of [WORLD, SELF]) {
    if (!probe(Mode.nonblocking, comm, ANY_SOURCE, ANY_TAG)) continue;
    const source = comm === SELF ? state.rank : statusSource();
    const detail = `Rank ${source} sent it with tag ${statusTag()}. Each send needs a matching receive.`;
    endJob(1, 'finished with a message that it never received', detail);
  }
}
