// New memory for results and temporaries. A small ArrayBuffer takes longer to make than a message to send,
// and the page faults of a large one take ten times as long as filling it.
import { constants } from 'node:buffer';
import { environment } from '../binding/environment.js';
import { heap } from '../binding/heap.js';
import { memory } from '../binding/memory.js';
import { Phase, state } from '../runtime/state.js';
import type { TypedArray, TypedArrayConstructor } from './typed-array.js';
import { makeRoomFor } from './young-garbage.js';

type Bytes = ArrayBuffer | { readonly buffer: ArrayBufferLike };

const SLAB_BYTES = 2 ** 14;
/** The most that is cut from a slab. */
export const SMALL_BYTES = 2 ** 11;
const LARGE_BYTES = 2 ** 15;
/** The least array for which huge pages pay. */
export const WORTH_HUGE_PAGES = 2 ** 22;
/** The garbage collector frees many arrays at a time, which glibc would hand back to the system at once. */
const KEPT_BYTES = 2 ** 26;
const MAPPED_FROM = 2 ** 25;
const [MOST_SPARES, LARGEST_SPARE, SPARE_BYTES] = [12, 2 ** 24, 3 * 2 ** 24];

let slab = new ArrayBuffer(0);
let slabAddress = 0;
let lastStart = 0;
let used = SLAB_BYTES;
let isHeapTuned = Object.keys(process.env).some((name) => /^MALLOC_(TRIM|MMAP)_|^GLIBC_TUNABLES$/.test(name));
const spares: ArrayBuffer[] = [];

/** Zeros for the library's own use, which may share their buffer with other such arrays. */
export function scratchArray<A extends TypedArray>(ArrayType: TypedArrayConstructor<A>, length: number): A {
  const bytes = length * ArrayType.BYTES_PER_ELEMENT;
  if (bytes > SMALL_BYTES) return fresh(bytes, () => new ArrayType(length));
  if (used + bytes >= SLAB_BYTES) {
    slab = new ArrayBuffer(SLAB_BYTES);
    slabAddress = state.phase === Phase.running ? environment.addressOf(new Uint8Array(slab)) : 0;
    used = 0;
  }
  lastStart = used;
  used += (bytes + 16) & ~15;
  return new ArrayType(slab, lastStart, length);
}

/** `numbers` as a list for MPI. A short array of its own would have to be moved off V8's heap first. */
export function scratchInts(numbers: readonly (number | boolean)[]): Int32Array {
  const ints = scratchArray(Int32Array, numbers.length);
  for (let i = 0; i < numbers.length; i++) ints[i] = Number(numbers[i]);
  return ints;
}

/** The buffer of the last scratch array of at most SMALL_BYTES. Asking the array takes longer than making it. */
export const lastScratchBuffer = (): ArrayBuffer => slab;
/** Its address, or 0. */
export const lastScratchAddress = (): number => slabAddress && slabAddress + lastStart;

/** Has `make` allocate `bytes` bytes, in memory that is as cheap to fill as it can be. */
export function fresh<M extends Bytes>(bytes: number, make: () => M): M {
  makeRoomFor(bytes);
  if (bytes < LARGE_BYTES || state.phase !== Phase.running) return make();
  if (!isHeapTuned) heap.keepFreedMemory(MAPPED_FROM, KEPT_BYTES);
  isHeapTuned = true;
  return onHugePages(make(), bytes);
}

/** Asks for huge pages for new memory of `bytes` bytes, as NumPy does. MPI also copies from them faster. */
export function onHugePages<M extends Bytes>(made: M, bytes: number): M {
  if (bytes < WORTH_HUGE_PAGES || state.phase !== Phase.running) return made;
  const buffer = made instanceof ArrayBuffer ? made : made.buffer;
  memory.adviseHugePages(new Float64Array(buffer, 0, Math.floor(bytes / 8)));
  return made;
}

/** A buffer of `bytes` bytes, or up to `slack` more, with any contents, for a copy that will overwrite them. */
export function uninitialized(bytes: number, slack = bytes / 4): ArrayBuffer {
  const index = spares.findIndex(({ byteLength }) => byteLength >= bytes && byteLength <= bytes + slack);
  return index >= 0 ? spares.splice(index, 1)[0] : freshUninitialized(bytes);
}

/** The same, always new, for a result. A spare has aged, and only a full collection would free it. */
export function freshUninitialized(bytes: number): ArrayBuffer {
  return fresh(bytes, () =>
    bytes > constants.MAX_LENGTH
      ? new ArrayBuffer(bytes)
      : (Buffer.allocUnsafeSlow(bytes).buffer as ArrayBuffer),
  );
}

/** Takes back an `uninitialized` buffer that nothing uses any more, for the next copy. Returns whether it is kept. */
export function recycle(buffer: ArrayBuffer): boolean {
  if (buffer.byteLength > LARGEST_SPARE) return false;
  spares.unshift(buffer);
  let bytes = 0;
  for (const spare of spares) bytes += spare.byteLength;
  while (spares.length > MOST_SPARES || bytes > SPARE_BYTES)
    bytes -= (spares.pop() as ArrayBuffer).byteLength;
  return true;
}
