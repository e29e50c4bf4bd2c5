import { addon } from './addon.js';
import { frame, type Memory, Slot, statusBytes } from './frame.js';

/** MPI-IO. A view's elementary type is always the byte, so every offset counts bytes. */
export const files = addon as {
  fileOpen(comm: number, path: string, writable: number, info: number): number;
  fileClose(file: number): void;
  fileSize(file: number): number;
  fileSetSize(file: number, size: number): void;
  fileSync(file: number): void;
  fileSetAtomicity(file: number, atomic: number): void;
  fileSetView(file: number, displacement: number, type: number, info: number): void;
  fileInfo(file: number): number;
};

const native = addon as { fileTransfer(view: ArrayBufferView): void };

/** The transfers of native/files.cc, in its order. */
export enum FileAccess {
  read,
  write,
  readAll,
  writeAll,
}

/** Makes one blocking transfer at `offset` of the view, and returns the bytes that MPI says it moved. */
export function fileTransfer(file: number, access: FileAccess, offset: number, memory: Memory): number {
  const { view, address, count, typeId } = memory;
  frame[Slot.kind] = access;
  frame[Slot.window] = file;
  frame[Slot.targetOffset] = offset;
  frame[Slot.sendAddress] = address;
  frame[Slot.sendCount] = count;
  frame[Slot.sendType] = typeId;
  native.fileTransfer(view);
  return statusBytes();
}

/** The `errno` that the last `fileTransfer` left, also if it threw. */
export const transferErrno = (): number => frame[Slot.result] | 0;
