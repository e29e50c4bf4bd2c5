import { addon } from './addon.js';
import type { Mode } from './constants.js';
import { environment } from './environment.js';
import { frame, type Memory, Slot } from './frame.js';

const native = addon as {
  /** Only a layer of intercept.ts reads `blocks`. */
  blockListCreate(numbers: Float64Array, blocks: readonly Memory[]): void;
  blockListFree(): void;
  alltoallw(): void;
};

let numbers = new Float64Array(0);
let numbersAddress = 0;

/** Describes one side of an alltoallw to MPI, in lists of `room` entries, and returns an id. */
export function createBlockList(blocks: readonly Memory[], room: number, forNeighbors: boolean): number {
  if (numbers.length < 3 * blocks.length) {
    numbers = new Float64Array(3 * blocks.length);
    numbersAddress = environment.addressOf(numbers);
  }
  for (let i = 0; i < blocks.length; i++) {
    const { count, typeId, address, view } = blocks[i];
    numbers[3 * i] = count;
    numbers[3 * i + 1] = typeId;
    numbers[3 * i + 2] = count === 0 ? 0 : address || environment.addressOf(view);
  }
  frame[Slot.sendAddress] = numbersAddress;
  frame[Slot.sendCount] = blocks.length;
  frame[Slot.recvCount] = room;
  frame[Slot.kind] = forNeighbors ? 1 : 0;
  native.blockListCreate(numbers, blocks);
  return frame[Slot.result] | 0;
}

/** Undoes `createBlockList`, once MPI is done with the call. */
export function freeBlockList(list: number): void {
  frame[Slot.sendType] = list;
  native.blockListFree();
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
