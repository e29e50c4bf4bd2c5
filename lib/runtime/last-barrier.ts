// MPICH 4 over UCX's TCP hangs in MPI_Finalize unless the ranks enter it together: an early rank stops answering
// before a late one has closed its connection. A barrier cures that, but only if every rank is ours and makes it.
import { performance } from 'node:perf_hooks';
import { Collective, collective } from '../binding/collectives.js';
import { Mode, WORLD } from '../binding/constants.js';
import { PREDEFINED_TYPES } from '../binding/datatypes.js';
import { environment } from '../binding/environment.js';
import { pause } from './failure.js';
import { library } from './library.js';
import { poll } from './progress.js';
import { state } from './state.js';

/** Long enough for every rank to leave the barrier, so that none answers from inside it. */
const SETTLE_MS = 100;
const LOOKUP_PAUSE_MS = 20;

const presenceOf = (rank: number): string => `mpi4node-present-${rank}`;
const ALL_OURS = 'mpi4node-all-ours';
const MIXED = 'mpi4node-mixed';

let announced = false;

/** At the start, tells the launcher's name service that this rank will make the barrier, where one is needed. */
export function announcePresence(): void {
  const spansHosts = Number(process.env.MPI_LOCALNRANKS) < state.size && !process.env.PMI_SPAWNED;
  announced =
    spansHosts &&
    library().vendor === 'MPICH' &&
    library().version.startsWith('4.') &&
    environment.publishName(presenceOf(state.rank));
}

function pollGently(milliseconds: number): void {
  for (const end = performance.now() + milliseconds; performance.now() < end; pause(1)) poll();
}

function allRanksAreOurs(): boolean {
  if (state.rank === 0) {
    let present = 1;
    while (present < state.size && isPresent(present)) present++;
    return environment.publishName(present === state.size ? ALL_OURS : MIXED) && present === state.size;
  }
  if (!isPresent(0)) return false;
  while (!environment.lookupName(ALL_OURS)) {
    if (environment.lookupName(MIXED)) return false;
    pollGently(LOOKUP_PAUSE_MS);
  }
  return true;
}

/** A rank announces itself right after MPI_Init, which a very short program can outrun. */
function isPresent(rank: number): boolean {
  for (let tries = 0; tries < 50; tries++, pause(LOOKUP_PAUSE_MS)) {
    if (environment.lookupName(presenceOf(rank))) return true;
  }
  return false;
}

/** Call just before `MPI_Finalize`. */
export function enterFinalizeTogether(): void {
  if (!announced || !allRanksAreOurs()) return;
  // A byte between each pair, so that both ends have something to flush and neither leaves without answering.
  const [send, recv] = [0, 1].map(() => ({ view: new Uint8Array(state.size), address: 0 }));
  const counts = new Int32Array(state.size).fill(1);
  const blocks = { counts, displacements: counts.map((_, rank) => rank) };
  const call = { kind: Collective.alltoallv, send, recv, sendCount: 0, recvCount: 0, root: 0 };
  const byte = PREDEFINED_TYPES.indexOf('byte');
  collective(Mode.blocking, 0, WORLD, { ...call, sendBlocks: blocks, recvBlocks: blocks }, byte, byte, 0);
  // This rank's part of the barrier may still be queued, and other ranks would wait for it through the pause.
  pollGently(SETTLE_MS);
  pause(2 * SETTLE_MS);
}
