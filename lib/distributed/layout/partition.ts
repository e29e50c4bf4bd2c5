/**
 * Which rank holds which of the indices 0 … length - 1. A rank numbers its elements in index order; that
 * number is the element's *position*. So any range of indices is a range of positions on every rank.
 */
export interface Partition {
  readonly length: number;
  /** Equal for partitions that place every index alike. */
  readonly key: string;
  /** Whether each rank holds one range of indices, and the ranges are in rank order. */
  readonly isContiguous: boolean;
  owner(index: number): number;
  /** How many of `rank`'s elements lie below `index`: for the owner, the position of `index`. */
  countBelow(rank: number, index: number): number;
  globalIndex(rank: number, position: number): number;
  /** How many consecutive indices from `index` on are known to share its owner. */
  runLength(index: number): number;
}

/**
 * Visits the runs from `start` up to `end` that have one owner, as a halo sees them. Beyond the ends there is
 * nothing, unless they are `periodic`: then `at` lies outside the partition, and stands for `index`.
 */
export function forEachRun(
  partition: Partition,
  start: number,
  end: number,
  periodic: boolean,
  visit: (at: number, index: number, length: number) => void,
): void {
  const { length } = partition;
  const stop = periodic && length > 0 ? end : Math.min(end, length);
  for (let at = periodic && length > 0 ? start : Math.max(start, 0), run = 0; at < stop; at += run) {
    const index = ((at % length) + length) % length;
    run = Math.min(stop - at, partition.runLength(index));
    visit(at, index, run);
  }
}

/** One range of a given size for each rank. */
export class CountsPartition implements Partition {
  readonly length: number;
  readonly key: string;
  readonly isContiguous = true;
  readonly #starts = [0];
  readonly #ranksPerIndex: number;

  constructor(counts: readonly number[]) {
    const ranks = counts.length;
    for (let rank = 0; rank < ranks; rank++) this.#starts.push(this.#starts[rank] + counts[rank]);
    this.length = this.#starts[ranks];
    const isBlock = counts.every((count, rank) => count === blockCount(this.length, ranks, rank));
    this.key = isBlock ? `block ${this.length}` : `counts ${counts}`;
    this.#ranksPerIndex = ranks / (this.length + 1);
  }

  /** Balanced ranges; the first ranks get the remainder. */
  static block(length: number, ranks: number): CountsPartition {
    return new CountsPartition(Array.from({ length: ranks }, (_, rank) => blockCount(length, ranks, rank)));
  }

  owner(index: number): number {
    const starts = this.#starts;
    // For balanced ranges this guess is nearly always right, so random indices mispredict no branch.
    const guess = (index * this.#ranksPerIndex) | 0;
    if (index >= starts[guess] && index < starts[guess + 1]) return guess;
    let low = 0;
    let high = starts.length - 2;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (index < starts[middle + 1]) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  countBelow(rank: number, index: number): number {
    const start = this.#starts[rank];
    const end = this.#starts[rank + 1];
    return index < start ? 0 : index < end ? index - start : end - start;
  }

  globalIndex(rank: number, position: number): number {
    return this.#starts[rank] + position;
  }

  runLength(index: number): number {
    return this.#starts[this.owner(index) + 1] - index;
  }
}

function blockCount(length: number, ranks: number, rank: number): number {
  return Math.floor(length / ranks) + (rank < length % ranks ? 1 : 0);
}

/** Blocks of one size, dealt to the ranks in turn. */
export class CyclicPartition implements Partition {
  readonly key: string;
  readonly isContiguous = false;

  constructor(
    readonly length: number,
    readonly ranks: number,
    readonly blockSize: number,
  ) {
    this.key = `cyclic ${blockSize} ${length}`;
  }

  owner(index: number): number {
    return Math.floor(index / this.blockSize) % this.ranks;
  }

  countBelow(rank: number, index: number): number {
    const { blockSize, ranks } = this;
    const rounds = Math.floor(index / (blockSize * ranks));
    const intoOwnBlock = index - (rounds * ranks + rank) * blockSize;
    return rounds * blockSize + Math.max(0, Math.min(intoOwnBlock, blockSize));
  }

  globalIndex(rank: number, position: number): number {
    const rounds = Math.floor(position / this.blockSize);
    return position + (rounds * (this.ranks - 1) + rank) * this.blockSize;
  }

  runLength(index: number): number {
    return Math.min(this.blockSize - (index % this.blockSize), this.length - index);
  }
}
