// MPICH 4 over UCX's TCP hangs in MPI_Finalize unless the ranks enter it together: an early rank stops answering
// before a late one has closed its connection. A barrier cures that, but only if every rank is ours and makes it.
import { Collective, collective } from '../binding/collectives.js';
import { Mode, WORLD } from '../binding/constants.js';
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

function allRanksAreOurs(): boolean {
  if (state.rank === 0) {
    let present = 1;
    while (present < state.size && isPresent(present)) present++;
    return environment.publishName(present === state.size ? ALL_OURS : MIXED) && present === state.size;
  }
  if (!isPresent(0)) return false;
  while (!environment.lookupName(ALL_OURS)) {
    if (environment.lookupName(MIXED)) return false;
    for (let i = 0; i < LOOKUP_PAUSE_MS; i++, pause(1)) poll();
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
  const none = { view: new Uint8Array(0), address: 0 };
  const counts = { sendCount: 0, recvCount: 0, root: 0, sendBlocks: undefined, recvBlocks: undefined };
  collective(
    Mode.blocking,
    0,
    WORLD,
    { kind: Collective.barrier, send: none, recv: none, ...counts },
    0,
    0,
    0,
  );
  pause(SETTLE_MS);
}
