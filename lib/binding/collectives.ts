import { addon } from './addon.js';
import { type Blocks, noBlocks } from './blocks.js';
import { Mode } from './constants.js';
import { frame, type Memory, Slot } from './frame.js';

const native = addon as {
  /** Only a layer of intercept.ts reads the blocks. The addon finds their addresses in the frame. */
  collective(send: ArrayBufferView, recv: ArrayBufferView, sendBlocks?: Blocks, recvBlocks?: Blocks): void;
  hasPersistentCollectives(): boolean;
  hasLargeCollectives(): boolean;
};

/** Whether the library has the persistent collectives. */
export const hasPersistentCollectives = (): boolean => native.hasPersistentCollectives();

/** Whether it has v-collectives with 64-bit counts. */
export const hasLargeCollectives = (): boolean => native.hasLargeCollectives();

/** The operations of native/collectives.cc, in its order. */
export enum Collective {
  barrier,
  bcast,
  reduce,
  allreduce,
  scan,
  exscan,
  reduceScatterBlock,
  gather,
  allgather,
  scatter,
  alltoall,
  reduceScatter,
  gatherv,
  allgatherv,
  scatterv,
  alltoallv,
  neighborAllgather,
  neighborAllgatherv,
  neighborAlltoall,
  neighborAlltoallv,
}

/** The arguments of one collective. Each kind reads only those that its MPI function takes. */
export interface CollectiveCall {
  readonly kind: Collective;
  /** The same object as `recv` makes the call in place. */
  readonly send: Pick<Memory, 'view' | 'address'>;
  readonly recv: Pick<Memory, 'view' | 'address'>;
  readonly sendCount: number;
  readonly recvCount: number;
  readonly root: number;
  readonly sendBlocks: Blocks | undefined;
  readonly recvBlocks: Blocks | undefined;
}

/** Issues a collective. A blocking call ignores `request`. */
export function collective(
  mode: Mode,
  request: number,
  comm: number,
  call: CollectiveCall,
  sendType: number,
  recvType: number,
  op: number,
): void {
  const { send, recv, sendBlocks, recvBlocks } = call;
  frame[Slot.mode] = mode;
  frame[Slot.request] = request;
  frame[Slot.comm] = comm;
  frame[Slot.kind] = call.kind;
  frame[Slot.sendAddress] = send.address;
  frame[Slot.recvAddress] = recv.address;
  frame[Slot.sendCount] = call.sendCount;
  frame[Slot.recvCount] = call.recvCount;
  frame[Slot.sendType] = sendType;
  frame[Slot.recvType] = recvType;
  frame[Slot.peer] = call.root;
  frame[Slot.op] = op;
  frame[Slot.inPlace] = send === recv ? 1 : 0;
  if (call.kind >= Collective.reduceScatter) writeLists(sendBlocks, recvBlocks);
  native.collective(send.view, recv.view, sendBlocks, recvBlocks);
}

function writeLists(send = noBlocks(), recv = noBlocks()): void {
  frame[Slot.tag] = send.width === 8 || recv.width === 8 ? 1 : 0;
  frame[Slot.sendCounts] = send.address;
  frame[Slot.sendStarts] = send.address + send.length * send.width;
  frame[Slot.recvCounts] = recv.address;
  frame[Slot.recvStarts] = recv.address + recv.length * recv.width;
}

/**
 * A blocking allreduce from `send` into `recv`, which has the same count and type. Going through `collective`
 * takes a quarter more time on each rank.
 */
export function allreduce(comm: number, send: Memory, recv: Memory, op: number): void {
  frame[Slot.mode] = Mode.blocking;
  frame[Slot.comm] = comm;
  frame[Slot.kind] = Collective.allreduce;
  frame[Slot.sendAddress] = send.address;
  frame[Slot.recvAddress] = recv.address;
  frame[Slot.sendCount] = send.count;
  frame[Slot.sendType] = send.typeId;
  frame[Slot.op] = op;
  frame[Slot.inPlace] = send === recv ? 1 : 0;
  native.collective(send.view, recv.view);
}
