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

/** Balanced ranges; the first ranks get the remainder. */
export class BlockPartition implements Partition {
  readonly key: string;
  readonly isContiguous = true;
  readonly #share: number;
  readonly #remainder: number;

  constructor(
    readonly length: number,
    ranks: number,
  ) {
    this.key = `block ${length}`;
    this.#share = Math.floor(length / ranks);
    this.#remainder = length % ranks;
  }

  owner(index: number): number {
    return index < this.#remainder * (this.#share + 1)
      ? Math.floor(index / (this.#share + 1))
      : Math.floor((index - this.#remainder) / this.#share);
  }

  countBelow(rank: number, index: number): number {
    return Math.max(0, Math.min(index, this.globalIndex(rank + 1, 0)) - this.globalIndex(rank, 0));
  }

  globalIndex(rank: number, position: number): number {
    return rank * this.#share + Math.min(rank, this.#remainder) + position;
  }

  runLength(index: number): number {
    return this.globalIndex(this.owner(index) + 1, 0) - index;
  }
}

/** One range of a given size for each rank. */
export class CountsPartition implements Partition {
  readonly length: number;
  readonly key: string;
  readonly isContiguous = true;
  readonly #starts = [0];

  constructor(counts: readonly number[]) {
    for (const [rank, count] of counts.entries()) this.#starts.push(this.#starts[rank] + count);
    this.length = this.#starts[counts.length];
    this.key = `counts ${counts}`;
  }

  owner(index: number): number {
    let low = 0;
    let high = this.#starts.length - 2;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (index < this.#starts[middle + 1]) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  countBelow(rank: number, index: number): number {
    return Math.max(0, Math.min(index, this.#starts[rank + 1]) - this.#starts[rank]);
  }

  globalIndex(rank: number, position: number): number {
    return this.#starts[rank] + position;
  }

  runLength(index: number): number {
    return this.#starts[this.owner(index) + 1] - index;
  }
}

/** Blocks of one size, dealt to the ranks in turn. */
export class CyclicPartition implements Partition {
  readonly key: string;
  readonly isContiguous = false;

  constructor(
    readonly length: number,
    private readonly ranks: number,
    private readonly blockSize: number,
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
