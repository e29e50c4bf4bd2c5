import { addon } from './addon.js';
import type { Mode } from './constants.js';
import { frame, type Memory, Slot } from './frame.js';

const native = addon as {
  blockListCreate(
    views: ArrayBufferView[],
    numbers: Float64Array,
    room: number,
    intDisplacements: boolean,
  ): number;
  blockListFree(list: number): void;
  alltoallw(): void;
};

let numbers = new Float64Array(64);

/** Describes one side of an alltoallw to MPI, in lists of `room` entries, and returns an id. */
export function createBlockList(blocks: readonly Memory[], room: number, forNeighbors: boolean): number {
  if (numbers.length < 2 * blocks.length) numbers = new Float64Array(2 * blocks.length);
  const views = blocks.map((block, i) => {
    numbers[2 * i] = block.count;
    numbers[2 * i + 1] = block.typeId;
    return block.view;
  });
  return native.blockListCreate(views, numbers, room, !forNeighbors);
}

/** Undoes `createBlockList`, once MPI is done with the call. */
export function freeBlockList(list: number): void {
  native.blockListFree(list);
}

/** Issues an alltoallw between two block lists. A blocking call ignores `request`. */
export function alltoallw(
  mode: Mode,
  request: number,
  comm: number,
  send: number,
  recv: number,
  forNeighbors: boolean,
): void {
  frame[Slot.mode] = mode;
  frame[Slot.request] = request;
  frame[Slot.comm] = comm;
  frame[Slot.sendType] = send;
  frame[Slot.recvType] = recv;
  frame[Slot.kind] = forNeighbors ? 1 : 0;
  native.alltoallw();
}
