import { addon } from './addon.js';

/** Memory by its address. */
export const memory = addon as {
  pointerTo(view: ArrayBufferView): bigint;
  /** A buffer that owns nothing. Detach it before its memory goes. */
  externalBuffer(address: bigint, byteLength: number): ArrayBuffer;
  detachBuffer(buffer: ArrayBuffer): void;
  zeroMemory(address: bigint, byteLength: number): void;
  /** Lets another process run on this core, if one is waiting to. */
  yieldCore(): void;
};
