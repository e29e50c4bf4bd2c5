// MPICH 4 over UCX's TCP can hang in MPI_Finalize. There each rank asks its peers to confirm what it has sent them,
// and stops answering once it has its own confirmations. So a rank must have a question for every peer, and may answer
// none before it has asked. That takes barriers that send nothing through MPI, and every rank must be ours to make them.
import { readSync, writeSync } from 'node:fs';
import { Blocks } from '../binding/blocks.js';
import { Collective, collective } from '../binding/collectives.js';
import { Mode, WORLD } from '../binding/constants.js';
import { PREDEFINED_TYPES } from '../binding/datatypes.js';
import { environment } from '../binding/environment.js';
import { isMpich4 } from './library.js';
import { awaitName } from './names.js';
import { poll } from './progress.js';
import { state } from './state.js';

const nameOf = (fact: string, rank: number | string): string => `mpi4node-${fact}-${rank}`;

let announced = false;

/**
 * Tells the launcher's name service that this rank will make the barriers, where they are needed. This comes before
 * `MPI_Init`, which waits for all ranks: afterwards, a rank that has not said so never will.
 */
export function announcePresence(): void {
  const { MPI_LOCALNRANKS, PMI_FD, PMI_RANK, PMI_SIZE, PMI_SPAWNED } = process.env;
  const spansHosts = Number(MPI_LOCALNRANKS) < Number(PMI_SIZE);
  if (!spansHosts || !PMI_FD || !PMI_RANK || PMI_SPAWNED) return;
  if (!isMpich4()) return;
  writeSync(Number(PMI_FD), `cmd=publish_name service=${nameOf('present', PMI_RANK)} port=yes\n`);
  const reply = Buffer.alloc(1024);
  let length = 0;
  for (let got = 1; got > 0 && !reply.includes('\n'); length += got) {
    got = readSync(Number(PMI_FD), reply, length, reply.length - length, null);
  }
  announced = reply.includes('rc=0');
}

function allRanksAreOurs(): boolean {
  const [ours, mixed] = [nameOf('ours', 0), nameOf('mixed', 0)];
  if (state.rank === 0) {
    let present = 1;
    while (present < state.size && environment.lookupName(nameOf('present', present))) present++;
    environment.publishName(present === state.size ? ours : mixed);
  }
  return environment.lookupName(nameOf('present', 0)) && awaitName([ours, mixed], Infinity, poll) === ours;
}

/** A barrier through the name service, which returns once `fact` holds for every rank. */
function agreeThat(fact: string, meanwhile?: () => void): void {
  const { rank, size } = state;
  if (rank === 0)
    for (let other = 1; other < size; other++) awaitName([nameOf(fact, other)], Infinity, meanwhile);
  environment.publishName(nameOf(fact, rank));
  awaitName([nameOf(fact, 0)], Infinity, meanwhile);
}

function sendEveryRankAByte(): void {
  const [send, recv] = [0, 1].map(() => ({ view: new Uint8Array(state.size), address: 0 }));
  const blocks = new Blocks(new Array(state.size).fill(1));
  const call = { kind: Collective.alltoallv, send, recv, sendCount: 0, recvCount: 0, root: 0 };
  const byte = PREDEFINED_TYPES.indexOf('byte');
  collective(Mode.blocking, 0, WORLD, { ...call, sendBlocks: blocks, recvBlocks: blocks }, byte, byte, 0);
}

/** Call just before `MPI_Finalize`. */
export function enterFinalizeTogether(): void {
  if (!announced || !allRanksAreOurs()) return;
  sendEveryRankAByte();
  // This rank's bytes may still be queued, so it polls until all have arrived.
  agreeThat('served', poll);
  agreeThat('silent');
}
