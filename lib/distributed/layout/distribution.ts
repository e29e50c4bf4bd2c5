import { checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { CountsPartition, CyclicPartition, type Partition } from './partition.js';

/** How a vector's elements are dealt to the ranks. A plain value: no call is collective. */
export class Distribution {
  static readonly #block = new Distribution('block');

  private constructor(
    /** The name of the function that made it. */
    readonly kind: 'block' | 'blockCyclic' | 'counts',
    /** The size of a block-cyclic distribution's blocks. */
    readonly blockSize?: number,
    /** Each rank's number of elements, if they were given. */
    readonly counts?: readonly number[],
  ) {
    Object.freeze(this);
  }

  /** One balanced range for each rank; the first ranks get the remainder. The default. */
  static block(): Distribution {
    return Distribution.#block;
  }

  /** Blocks of `size` elements, dealt to the ranks in turn. */
  static blockCyclic(size: number): Distribution {
    return new Distribution('blockCyclic', checkInteger(size, 'size', 1, Number.MAX_SAFE_INTEGER));
  }

  /** One range of `counts[rank]` elements for each rank. */
  static counts(counts: ArrayLike<number>): Distribution {
    if (!Array.isArray(counts) && !ArrayBuffer.isView(counts)) throw invalid('counts', 'an array', counts);
    const checked = Array.from(counts as ArrayLike<number>, (count, rank) =>
      checkInteger(count, `counts[${rank}]`, 0, Number.MAX_SAFE_INTEGER),
    );
    return new Distribution('counts', undefined, Object.freeze(checked));
  }

  /** The kind and its arguments, as text. */
  toString(): string {
    if (this.counts) return `counts(${this.counts.join(', ')})`;
    return this.blockSize ? `blockCyclic(${this.blockSize})` : 'block';
  }

  /** @internal */
  partition(length: number, ranks: number): Partition {
    const { blockSize, counts } = this;
    if (blockSize && ranks > 1) return new CyclicPartition(length, ranks, blockSize);
    if (!counts) return CountsPartition.block(length, ranks);
    if (counts.length !== ranks)
      throw outOfRange('distribution', `${ranks} counts, one a rank`, counts.length);
    const partition = new CountsPartition(counts);
    if (partition.length !== length) {
      throw outOfRange('distribution', `counts that add up to the length ${length}`, partition.length);
    }
    return partition;
  }
}

export function checkDistribution(value: unknown): Distribution {
  if (value instanceof Distribution) return value;
  throw invalid('distribution', 'a Distribution', value);
}
