import { addon } from './addon.js';

/** Memory by its address. */
export const memory = addon as {
  pointerTo(view: ArrayBufferView): bigint;
  /** A buffer that owns nothing. Detach it before its memory goes. */
  externalBuffer(address: bigint, byteLength: number): ArrayBuffer;
  detachBuffer(buffer: ArrayBuffer): void;
  zeroMemory(address: bigint, byteLength: number): void;
  /** Asks the system to back the memory of `array` with huge pages, if it can. */
  adviseHugePages(array: ArrayBufferView): void;
  /** Lets the system take back the memory of a private `array`, whose contents become undefined. */
  discardPages(array: ArrayBufferView): void;
  /** Puts fresh shared memory, which starts at a huge page of its file, on huge pages. */
  collapseHugePages(address: bigint, byteLength: number): void;
  /** Maps whole pages of shared memory a second time, from `skew` bytes into a huge page. Returns 0n if it cannot. */
  mapAligned(address: bigint, byteLength: number, skew: number): bigint;
  unmap(address: bigint, byteLength: number): void;
  /** Lets another process run on this core, if one is waiting to. */
  yieldCore(): void;
};
