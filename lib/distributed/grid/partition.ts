import { CountsPartition, type Partition } from '../layout/partition.js';
import { type Block, packed, stridesOf, volumeOf } from './box.js';

/** One box for each rank: every axis is cut into balanced ranges. Ranks and flat indices run in C order. */
export class GridPartition implements Partition {
  readonly length: number;
  readonly key: string;
  readonly isContiguous: boolean;
  readonly axes: readonly CountsPartition[];
  /** From one cell to the next on each axis, in flat indices. */
  readonly strides: readonly number[];
  /** The same for ranks. */
  readonly rankStrides: readonly number[];
  readonly #lastCutAxis: number;
  readonly #boxes: Block[] = [];

  constructor(
    readonly shape: readonly number[],
    readonly processGrid: readonly number[],
  ) {
    this.length = volumeOf(shape);
    this.axes = shape.map((extent, axis) => CountsPartition.block(extent, processGrid[axis]));
    this.strides = stridesOf(shape);
    this.rankStrides = stridesOf(processGrid);
    this.#lastCutAxis = Math.max(
      0,
      processGrid.findLastIndex((parts) => parts > 1),
    );
    this.isContiguous = this.#lastCutAxis === 0;
    this.key = shape.length === 1 ? this.axes[0].key : `grid ${shape} on ${processGrid}`;
  }

  /** Where `rank` stands in the process grid. */
  coordinatesOf(rank: number): number[] {
    return this.processGrid.map((parts, axis) => Math.floor(rank / this.rankStrides[axis]) % parts);
  }

  /** The cells of `rank`. Their offsets in this block are their positions. */
  boxOf(rank: number): Block {
    if (!this.#boxes[rank]) {
      const coordinates = this.coordinatesOf(rank);
      this.#boxes[rank] = packed({
        starts: this.axes.map((axis, i) => axis.globalIndex(coordinates[i], 0)),
        shape: this.axes.map((axis, i) => axis.countBelow(coordinates[i], axis.length)),
      });
    }
    return this.#boxes[rank];
  }

  owner(index: number): number {
    let rank = 0;
    for (let axis = 0; axis <= this.#lastCutAxis; axis++) {
      const i = Math.floor(index / this.strides[axis]);
      index -= i * this.strides[axis];
      rank += this.axes[axis].owner(i) * this.rankStrides[axis];
    }
    return rank;
  }

  countBelow(rank: number, index: number): number {
    if (this.length === 0) return 0;
    const { starts, shape, strides } = this.boxOf(rank);
    let count = 0;
    for (let axis = 0; axis < shape.length; axis++) {
      const i = Math.floor(index / this.strides[axis]);
      index -= i * this.strides[axis];
      const within = i - starts[axis];
      if (within < 0) break;
      if (within >= shape[axis]) return count + shape[axis] * strides[axis];
      count += within * strides[axis];
    }
    return count;
  }

  globalIndex(rank: number, position: number): number {
    const { starts, strides } = this.boxOf(rank);
    let index = 0;
    for (let axis = 0; axis < starts.length; axis++) {
      const within = position === 0 ? 0 : Math.floor(position / strides[axis]);
      position -= within * strides[axis];
      index += (starts[axis] + within) * this.strides[axis];
    }
    return index;
  }

  runLength(index: number): number {
    const axis = this.#lastCutAxis;
    const stride = this.strides[axis];
    const outer = Math.floor(index / stride);
    return this.axes[axis].runLength(outer % this.shape[axis]) * stride - (index - outer * stride);
  }
}

/**
 * Fills the zeros of `wanted` so that there are `ranks` boxes, the largest of which is smallest with the
 * cells that it fetches. Ties cut the earlier axis, whose faces are adjacent in memory.
 */
export function chooseProcessGrid(
  shape: readonly number[],
  ranks: number,
  wanted: readonly number[],
): number[] | undefined {
  let best: number[] | undefined;
  let least = Infinity;
  const extend = (chosen: number[], left: number): void => {
    const axis = chosen.length;
    if (axis < shape.length) {
      for (let parts = left; parts >= 1; parts--) {
        if (left % parts === 0 && (wanted[axis] || parts) === parts) extend([...chosen, parts], left / parts);
      }
    } else if (left === 1) {
      const cost = volumeOf(chosen.map((parts, i) => shape[i] / parts + (parts > 1 ? 2 : 0)));
      const idle = chosen.some((parts, i) => parts > shape[i]) ? volumeOf(shape) : 0;
      // The margin keeps rounding from breaking a tie.
      if (cost + idle < least * (1 - 1e-12)) [best, least] = [chosen, cost + idle];
    }
  };
  extend([], ranks);
  return best;
}
