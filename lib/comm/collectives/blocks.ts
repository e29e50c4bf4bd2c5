import type { Blocks } from '../../binding/collectives.js';
import { INT_MAX } from '../../binding/constants.js';
import { scratchArray } from '../../datatype/allocation.js';
import { checkIntegers, outOfRange } from '../../runtime/arguments.js';

/** Where each rank's elements lie in the buffer of a v-collective. */
export class BlockLayout implements Blocks {
  readonly counts: Int32Array;
  readonly displacements: Int32Array;
  /** The counts, as a call returns them. */
  readonly list: number[];
  /** Where each block starts. */
  readonly starts: number[];
  /** The least length of a buffer that holds every block. */
  readonly end: number;

  /** Without displacements, the blocks follow one another. */
  constructor(counts: number[], displacements?: number[]) {
    const ranks = counts.length;
    this.counts = scratchArray(Int32Array, ranks);
    this.displacements = scratchArray(Int32Array, ranks);
    this.list = counts;
    this.starts = [];
    let end = 0;
    for (let rank = 0; rank < ranks; rank++) {
      const start = displacements === undefined ? end : displacements[rank];
      this.counts[rank] = counts[rank];
      this.displacements[rank] = counts[rank] > 0 || start <= INT_MAX ? start : 0;
      this.starts.push(start);
      if (counts[rank] > 0) end = Math.max(end, start + counts[rank]);
    }
    this.end = end;
  }

  /** Whether `counts` and `displacements` cannot hold the blocks, which then need `withBlocks`. */
  get isWide(): boolean {
    return this.end > INT_MAX;
  }

  /** Throws unless a buffer of `length` elements, the argument `name`, holds every block. */
  assertFits(length: number, name: string): this {
    if (length >= this.end) return this;
    throw outOfRange(`the length of ${name}`, `at least ${this.end}, to hold the counts,`, length);
  }
}

/** Checks a list with one count or displacement for each of `ranks` ranks. */
export function checkCounts(counts: unknown, name: string, ranks: number): number[] {
  return checkIntegers(counts, name, ranks);
}

/** Checks displacements, which may be left out. */
export function checkDisplacements(
  displacements: unknown,
  name: string,
  ranks: number,
): number[] | undefined {
  return displacements === undefined ? undefined : checkCounts(displacements, name, ranks);
}

/** The layout of a receive buffer, in which no two blocks may overlap. */
export function receiveLayout(counts: number[], displacements: number[] | undefined): BlockLayout {
  if (displacements !== undefined) {
    const order = counts.flatMap((count, rank) => (count > 0 ? [rank] : []));
    order.sort((a, b) => displacements[a] - displacements[b]);
    for (let i = 1; i < order.length; i++) {
      const [before, after] = [order[i - 1], order[i]];
      if (displacements[before] + counts[before] > displacements[after]) {
        throw new RangeError(
          `Expected separate blocks for displacements but those of ranks ${before} and ${after} overlap`,
        );
      }
    }
  }
  return new BlockLayout(counts, displacements);
}
