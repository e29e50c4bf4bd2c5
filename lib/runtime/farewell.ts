// What happens at exit to sends that are still pending. Their receiver may be slow, or may never ask for them.
import { performance } from 'node:perf_hooks';
import { environment } from '../binding/environment.js';
import { endJob } from './failure.js';
import { library } from './library.js';
import { leaveSendsToFinalize, load, poll } from './progress.js';
import { state } from './state.js';

/** How long sends get to finish before the other ranks are asked after, and again before giving up. */
const PATIENCE_MS = 250;

const nameOf = (rank: number): string => `mpi4node-finished-${rank}`;

function pollFor(milliseconds: number): void {
  const end = performance.now() + milliseconds;
  while (load.active > 0 && performance.now() < end) poll();
}

/** Delivers the pending sends, or ends the job if nobody is left to receive them. Receives have all ended. */
export function drainSends(): void {
  // Nothing says whether the ranks of another world have finished, and a disconnect moves no data.
  while (state.links > 0 && load.active > 0) poll();

  // Open MPI keeps sending inside MPI_Finalize, and drops what nobody asks for.
  if (library().vendor === 'Open MPI') {
    leaveSendsToFinalize();
    return;
  }

  // MPICH does neither. The launcher's name service says who has finished, without a message that a
  // rank in another language could see. A spawned world would publish its parents' names.
  const hasNames = state.size > 1 && !process.env.PMI_SPAWNED && environment.publishName(nameOf(state.rank));
  pollFor(PATIENCE_MS);
  let finished = 0;
  while (load.active > 0 && finished < state.size) {
    if (finished === state.rank || (hasNames && environment.lookupName(nameOf(finished)))) finished++;
    else pollFor(PATIENCE_MS);
  }
  pollFor(PATIENCE_MS);
  if (load.active > 0) {
    endJob(
      1,
      'sent messages that no rank received',
      'Every rank has finished. Each send needs a matching receive.',
    );
  }
}
