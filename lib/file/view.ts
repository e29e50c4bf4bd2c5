import { basicTypes } from '../datatype/basic.js';
import { checkDatatype, type Datatype } from '../datatype/datatype.js';
import { type Layout, perLayout, type Sequence } from '../datatype/layout/layout.js';
import { checkInteger, outOfRange } from '../runtime/arguments.js';

/** The least integer below `limit` that passes `test`, or else `limit`. All greater ones must pass too. */
function firstPassing(limit: number, test: (n: number) => boolean): number {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = low + Math.floor((high - low) / 2);
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The bytes of data up to the end of each child of a sequence. */
const childEnds = perLayout((layout) => {
  let end = 0;
  return (layout as Sequence).children.map(({ size }) => (end += size));
});

/** Where the `nth` byte of data lies. */
function placeOf(layout: Layout, nth: number): number {
  if (layout.dense || layout.kind === 'run') return layout.low + nth;
  if (layout.kind === 'repeat') {
    const { child, stride } = layout;
    return Math.floor(nth / child.size) * stride + placeOf(child, nth % child.size);
  }
  const ends = childEnds(layout);
  const i = firstPassing(ends.length, (child) => ends[child] > nth);
  return layout.offsets[i] + placeOf(layout.children[i], nth - (ends[i - 1] ?? 0));
}

/** The tile of each type that has been a view. */
const tiles = new WeakMap<Datatype, Datatype>();

/** The bytes of a file that one rank sees: those of a datatype, repeated from some place on. */
export class FileView {
  /** The type to give MPI, whose data start at 0: libraries disagree on what a lower bound means to a view. */
  readonly tile: Datatype = basicTypes.byte;
  /** Where the first tile starts. */
  readonly displacement: number;
  readonly hasGaps: boolean;
  readonly isEmpty: boolean;

  /** Checks the user's arguments. */
  constructor(type: Datatype = basicTypes.byte, byteOffset = 0) {
    const { size, extent, trueLb, trueExtent } = checkDatatype(type, 'fileType');
    this.displacement = checkInteger(byteOffset, 'byteOffset', Math.max(0, -trueLb)) + trueLb;
    this.isEmpty = size === 0;
    if (!this.isEmpty && !(type.isAscending && extent >= trueExtent)) {
      throw new RangeError(
        'Expected a type whose blocks and copies each lie after the one before for fileType, ' +
          'but received one that goes back or overlaps: reorder the buffer with a span instead',
      );
    }
    this.hasGaps = !this.isEmpty && size !== extent;
    if (!this.hasGaps) return;
    this.tile = tiles.get(type) ?? type.hindexed([1], [-trueLb]).resized(0, extent);
    tiles.set(type, this.tile);
  }

  /** Throws unless a number can hold the place of each of the view's first `length` bytes. */
  checkReach(length: number): void {
    const end = this.locate(length - 1) + 1;
    if (end > Number.MAX_SAFE_INTEGER) throw outOfRange('the end of the transfer', 'a place below 2^53', end);
  }

  /** Where in the file the view's byte `offset` lies. */
  locate(offset: number): number {
    if (!this.hasGaps) return this.displacement + offset;
    const { size, extent, shape } = this.tile;
    return this.displacement + Math.floor(offset / size) * extent + placeOf(shape.layout, offset % size);
  }

  /** Whether the view's `length` bytes from `offset` on reach across a gap. */
  hasGapWithin(offset: number, length: number): boolean {
    return this.hasGaps && length > 0 && this.locate(offset + length - 1) - this.locate(offset) >= length;
  }

  /** How many of the view's bytes lie in a file of `byteLength`. */
  lengthIn(byteLength: number): number {
    const most = this.isEmpty ? 0 : Math.max(0, byteLength - this.displacement);
    return this.hasGaps ? firstPassing(most, (offset) => this.locate(offset) >= byteLength) : most;
  }
}
