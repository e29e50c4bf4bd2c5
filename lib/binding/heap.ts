import { addon } from './addon.js';

/** The C allocator, from which JavaScript's arrays come. */
export const heap = addon as {
  /** Has blocks below `mappedFrom` bytes come from the heap, which keeps up to `keptBytes` when they are freed. */
  keepFreedMemory(mappedFrom: number, keptBytes: number): void;
};
