import { poll } from '../../runtime/progress.js';
import type { Elements } from '../elements.js';
import type { Region } from '../layout/region.js';
import type { Operand } from './operand.js';

const SHORT_PIECE = 4096;
const ELEMENTS_BETWEEN_POLLS = 1 << 16;
/** Kernels index with 30-bit integers. */
const MAX_OFFSET = 2 ** 29;

/** Walks over this rank's elements of a frame, in pieces that lie side by side in every operand. */
export class Pieces {
  /** The ordinal of the piece's first element, and how many it has. */
  nth = 0;
  count = 0;
  /** Where the piece starts in each operand. */
  readonly arrays: Elements[];
  readonly offsets: number[];
  /** Whether those are equal, a reused block aside. */
  sameOffsets = true;
  /** Whether a compiled loop may hold on to all the arrays. */
  isStored = true;
  #nextPoll = ELEMENTS_BETWEEN_POLLS;

  /** With `followsRuns`, a piece's indices are consecutive too. */
  constructor(
    private readonly frame: Region,
    private readonly operands: readonly Operand[],
    /** Short pieces have V8 optimize a new loop as a whole, and early. Long ones keep the memory streaming. */
    public isWarm: boolean,
    private readonly followsRuns = false,
  ) {
    this.arrays = new Array(operands.length);
    this.offsets = new Array(operands.length);
  }

  /** Moves to the next piece, if there is one. Lets MPI make progress now and then. */
  next(): boolean {
    const { frame, operands, arrays, offsets } = this;
    const nth = this.nth + this.count;
    if (nth >= frame.count) return false;
    if (nth >= this.#nextPoll) {
      this.#nextPoll = nth + ELEMENTS_BETWEEN_POLLS;
      poll();
    }
    let count = Math.min(this.isWarm ? ELEMENTS_BETWEEN_POLLS : SHORT_PIECE, frame.count - nth);
    if (this.followsRuns)
      count = Math.min(count, frame.partition.runLength(frame.start + frame.indexOf(nth)));
    this.sameOffsets = this.isStored = true;
    for (let i = 0; i < operands.length; i++) {
      const operand = operands[i];
      count = Math.min(count, operand.seek(nth));
      const { array, offset } = operand;
      const isNear = offset < MAX_OFFSET;
      arrays[i] = isNear ? array : array.subarray(offset, offset + count);
      offsets[i] = isNear ? offset | 0 : 0;
      if (offsets[i] !== offsets[0] && !operand.isReused) this.sameOffsets = false;
      if (!isNear || array !== operand.stored) this.isStored = false;
    }
    this.nth = nth;
    this.count = count | 0;
    return true;
  }
}
