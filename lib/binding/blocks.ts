// The lists of a v-collective. They are cut from a slab, as a typed array of their own costs more than the call.
import { environment } from './environment.js';

const SLAB_LENGTH = 2 ** 12;

let slab = new Int32Array(0);
let slabAddress = 0;
let used = 0;

/** A count and a displacement for each of `length` ranks, in elements, where MPI can read them. */
export class Blocks {
  declare readonly length: number;
  /** The bytes of a number. All of a call's lists have the same. */
  declare readonly width: 4 | 8;
  /** Where the counts are. The displacements follow them. */
  declare readonly address: number;
  declare private readonly memory: Int32Array | BigInt64Array;
  declare private readonly at: number;

  /** The numbers must fit `width`, apart from the start of an empty block. Without `starts`, blocks follow one another. */
  constructor(counts: readonly number[], starts?: readonly number[], width: 4 | 8 = 4) {
    const { length } = counts;
    this.length = length;
    this.width = width;
    // An empty list needs an address too: Open MPI refuses a null one.
    const room = (length * width) / 2 + 2;
    if (used + room > slab.length) renewSlab(room);
    this.address = slabAddress + 4 * used;
    this.memory = width === 4 ? slab : new BigInt64Array(slab.buffer);
    this.at = width === 4 ? used : used / 2;
    used += room;
    for (let i = 0, end = 0; i < length; end += counts[i++]) {
      this.set(i, counts[i]);
      this.set(length + i, counts[i] === 0 ? 0 : starts === undefined ? end : starts[i]);
    }
  }

  private set(index: number, value: number): void {
    if (this.width === 4) this.memory[this.at + index] = value;
    else this.memory[this.at + index] = BigInt(value);
  }

  /** A copy of the counts. */
  counts(): number[] {
    return Array.from({ length: this.length }, (_, i) => Number(this.memory[this.at + i]));
  }
}

function renewSlab(room: number): void {
  slab = new Int32Array(Math.max(SLAB_LENGTH, room));
  slabAddress = environment.addressOf(slab);
  used = 0;
}

let none: Blocks | undefined;

/** For a side whose lists MPI ignores. */
export function noBlocks(): Blocks {
  none ??= new Blocks([]);
  return none;
}
