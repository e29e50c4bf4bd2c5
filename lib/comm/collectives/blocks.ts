import { INT_MAX } from '../../binding/constants.js';
import { checkIntegers, outOfRange } from '../../runtime/arguments.js';

/** Where each rank's elements lie in the buffer of a v-collective. */
export class BlockLayout {
  declare readonly counts: number[];
  /** Without these, the blocks follow one another. */
  declare readonly displacements: number[] | undefined;
  /** The least length of a buffer that holds every block. */
  declare readonly end: number;

  constructor(counts: number[], displacements?: number[]) {
    this.counts = counts;
    this.displacements = displacements;
    let end = 0;
    for (let rank = 0; rank < counts.length; rank++) {
      if (displacements === undefined) end += counts[rank];
      else if (counts[rank] > 0) end = Math.max(end, displacements[rank] + counts[rank]);
    }
    this.end = end;
  }

  /** Lists where each block starts. */
  starts(): number[] {
    if (this.displacements !== undefined) return this.displacements;
    const starts = new Array<number>(this.counts.length);
    for (let rank = 0, end = 0; rank < starts.length; end += this.counts[rank++]) starts[rank] = end;
    return starts;
  }

  /** The same blocks, listed in `order` if there is one. */
  reordered(order: readonly number[] | undefined): BlockLayout {
    return order === undefined
      ? this
      : new BlockLayout(picked(this.counts, order), picked(this.starts(), order));
  }

  /** Whether an `int` cannot describe the blocks, which then need `withBlocks`. */
  get isWide(): boolean {
    return this.end > INT_MAX;
  }

  /** Throws unless a buffer of `length` elements, the argument `name`, holds every block. */
  assertFits(length: number, name: string): this {
    if (length >= this.end) return this;
    throw outOfRange(`the length of ${name}`, `at least ${this.end}, to hold the counts,`, length);
  }
}

/** The entries of `list` at the places in `order`. */
export const picked = <T>(list: T[], order: readonly number[]): T[] => order.map((place) => list[place]);

/** Checks a list with a count or displacement for each of `ranks` ranks, which may be left out. */
export function optionalList(list: unknown, name: string, ranks: number): number[] | undefined {
  return list === undefined ? undefined : checkIntegers(list, name, ranks);
}

function assertSeparate(counts: number[], displacements: number[]): void {
  const order: number[] = [];
  let isSorted = true;
  for (let rank = 0; rank < counts.length; rank++) {
    if (counts[rank] === 0) continue;
    isSorted &&= order.length === 0 || displacements[order[order.length - 1]] <= displacements[rank];
    order.push(rank);
  }
  if (!isSorted) order.sort((a, b) => displacements[a] - displacements[b]);
  for (let i = 1; i < order.length; i++) {
    const before = order[i - 1];
    const after = order[i];
    if (displacements[before] + counts[before] > displacements[after]) {
      throw new RangeError(
        `Expected separate blocks for displacements but those of ranks ${before} and ${after} overlap`,
      );
    }
  }
}

/** The layout of a receive buffer, in which no two blocks may overlap. */
export function receiveLayout(counts: number[], displacements: number[] | undefined): BlockLayout {
  if (displacements !== undefined) assertSeparate(counts, displacements);
  return new BlockLayout(counts, displacements);
}
