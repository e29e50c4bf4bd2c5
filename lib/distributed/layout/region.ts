import { CountsPartition, type Partition } from './partition.js';

/** Where in a rank's array its elements lie. Halos make the offset differ from the position. */
export interface Storage {
  offsetOf(rank: number, position: number): number;
  /** How many positions from `position` on are adjacent in the array; may be `Infinity`. */
  adjacentFrom(rank: number, position: number): number;
}

/** Elements that lie side by side, the one at position 0 at `origin`. */
export class DenseStorage implements Storage {
  constructor(private readonly origin: number) {}

  offsetOf(_rank: number, position: number): number {
    return this.origin + position;
  }

  adjacentFrom(): number {
    return Infinity;
  }
}

/** The indices `start` … `start + length - 1` of a partition, as one rank sees them. */
export class Region {
  /** The position of this rank's first element in the region. */
  readonly first: number;
  /** How many of the region's elements this rank holds. */
  readonly count: number;

  constructor(
    readonly partition: Partition,
    readonly rank: number,
    readonly start = 0,
    readonly length = partition.length,
  ) {
    this.first = partition.countBelow(rank, start);
    this.count = partition.countBelow(rank, start + length) - this.first;
  }

  static block(length: number, { rank, size }: { rank: number; size: number }): Region {
    return new Region(CountsPartition.block(length, size), rank);
  }

  /** The index within the region of this rank's `nth` element. */
  indexOf(nth: number): number {
    return this.partition.globalIndex(this.rank, this.first + nth) - this.start;
  }

  /** How many of this rank's elements lie below the region's `index`. */
  countBelow(index: number): number {
    return this.partition.countBelow(this.rank, this.start + index) - this.first;
  }

  /** Every rank's `count`. */
  counts(ranks: number): number[] {
    const { partition, start, length } = this;
    return Array.from({ length: ranks }, (_, rank) => new Region(partition, rank, start, length).count);
  }

  /** The storage of an array that holds just this rank's elements of the region. */
  packed(): Storage {
    return new DenseStorage(-this.first);
  }

  /** Whether `other`, of the same length, is known to put each element on the same rank. Alike on all ranks. */
  isAlignedWith(other: Region): boolean {
    return this.start === other.start && this.partition.key === other.partition.key;
  }
}
