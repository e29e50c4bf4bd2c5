import { addon } from './addon.js';
import type { Mode } from './constants.js';
import { frame, type Memory, Slot } from './frame.js';

const native = addon as {
  send(view: ArrayBufferView): void;
  recv(view: ArrayBufferView): void;
  sendrecv(send: ArrayBufferView, recv: ArrayBufferView): void;
  probe(): void;
  mprobe(): void;
  mrecv(view: ArrayBufferView): void;
};

/** When a send may complete. */
export enum SendKind {
  standard,
  synchronous,
}

function writeForm(mode: Mode, request: number): void {
  frame[Slot.mode] = mode;
  frame[Slot.request] = request;
}

function writeSend(data: Memory, count: number, dest: number, tag: number): void {
  frame[Slot.sendAddress] = data.address;
  frame[Slot.sendCount] = count;
  frame[Slot.sendType] = data.typeId;
  frame[Slot.peer] = dest;
  frame[Slot.tag] = tag;
}

function writeRoom(room: Memory): void {
  frame[Slot.recvAddress] = room.address;
  frame[Slot.recvCount] = room.count;
  frame[Slot.recvType] = room.typeId;
}

function writePattern(comm: number, source: number, tag: number): void {
  frame[Slot.comm] = comm;
  frame[Slot.recvPeer] = source;
  frame[Slot.recvTag] = tag;
}

/** Sends `count` elements of `data`, from `byteOffset` bytes into its view. A blocking call ignores `request`. */
export function send(
  mode: Mode,
  request: number,
  kind: SendKind,
  comm: number,
  data: Memory,
  dest: number,
  tag: number,
  byteOffset = 0,
  count = data.count,
): void {
  writeForm(mode, request);
  writeSend(data, count, dest, tag);
  frame[Slot.kind] = kind;
  frame[Slot.comm] = comm;
  frame[Slot.byteOffset] = byteOffset;
  native.send(data.view);
}

/** Receives into `room`. A blocking call leaves the status in the frame. */
export function recv(
  mode: Mode,
  request: number,
  comm: number,
  room: Memory,
  source: number,
  tag: number,
): void {
  writeForm(mode, request);
  writeRoom(room);
  writePattern(comm, source, tag);
  native.recv(room.view);
}

/** Sends and receives at once, and leaves the status in the frame. */
export function sendrecv(
  comm: number,
  data: Memory,
  dest: number,
  sendTag: number,
  room: Memory,
  source: number,
  recvTag: number,
): void {
  writeSend(data, data.count, dest, sendTag);
  writeRoom(room);
  writePattern(comm, source, recvTag);
  native.sendrecv(data.view, room.view);
}

/** Whether a message waits. Its status is in the frame. */
export function probe(mode: Mode, comm: number, source: number, tag: number): boolean {
  frame[Slot.mode] = mode;
  writePattern(comm, source, tag);
  native.probe();
  return frame[Slot.result] !== 0;
}

/** Claims a waiting message and returns its id, or -1. Its status is in the frame. */
export function mprobe(mode: Mode, comm: number, source: number, tag: number): number {
  frame[Slot.mode] = mode;
  writePattern(comm, source, tag);
  native.mprobe();
  return frame[Slot.result] | 0;
}

/** Receives a claimed message, which ends its id. */
export function mrecv(mode: Mode, request: number, message: number, room: Memory): void {
  writeForm(mode, request);
  writeRoom(room);
  frame[Slot.recvPeer] = message;
  native.mrecv(room.view);
}
