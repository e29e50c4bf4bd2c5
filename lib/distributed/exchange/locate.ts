// From global indices to their owners and offsets.
import { isTypedArray } from 'node:util/types';
import { compile } from '../../codegen/compile.js';
import { unrolledLoop } from '../../codegen/unrolled-loop.js';
import { type BasicType, types } from '../../datatype/index.js';
import { checkInteger, invalid } from '../../runtime/arguments.js';
import { typeKey } from '../elements.js';
import type { Partition } from '../layout/partition.js';
import type { Storage } from '../layout/region.js';

/** Global indices: an array or typed array of whole numbers or bigints. */
export type Indices = ArrayLike<number> | ArrayLike<bigint>;

const MAX_INDICES = 2 ** 31 - 1;

/** Where indices are looked up: they count from `start` in a layout, and must be below `length`. */
export interface IndexSpace {
  readonly partition: Partition;
  readonly storage: Storage;
  readonly start: number;
  readonly length: number;
}

/** Returns how many there are. */
export function checkIndices(indices: Indices): number {
  if (Array.isArray(indices) || isTypedArray(indices)) {
    return checkInteger(indices.length, 'the number of indices', 0, MAX_INDICES);
  }
  throw invalid('indices', 'an array or a typed array', indices);
}

export type OffsetArray = Int32Array | Float64Array;

/** The narrowest type that holds every rank's offsets. */
export function offsetType({ partition, storage }: IndexSpace, ranks: number): BasicType<OffsetArray> {
  for (let rank = 0; rank < ranks; rank++) {
    const count = partition.countBelow(rank, partition.length);
    if (count > 0 && storage.offsetOf(rank, count - 1) >= 2 ** 31) return types.float64;
  }
  return types.int32;
}

/** Checks `count` of the indices, from the one at `first` on, and finds the offset of each at its owner, and that owner. */
export type Locate = (first: number, count: number, offsets: OffsetArray, owners?: Int32Array) => void;

export function locator(
  indices: Indices,
  space: IndexSpace,
  ranks: number,
  type: BasicType<OffsetArray>,
): Locate {
  const { partition, storage, start, length } = space;
  const ranges = type === types.int32 ? rangesOf(space, ranks, indices.length) : undefined;
  const kinds = [indices, partition, storage].map((value) => value.constructor.name);
  const reject = (index: unknown, i: number) => checkInteger(index, `indices[${i}]`, 0, length - 1);
  return (first, count, offsets, owners) => {
    const each = () => `let index = indices[first + at | 0];
      if (typeof index === 'bigint') index = Number(index);
      if (typeof index !== 'number') throw reject(index, first + at);
      ${ranges ? BY_RANGES : BY_PARTITION}
      ${owners ? 'owners[at] = owner;' : ''}`;
    const isSmall = count < 2 ** 30;
    compile<(...args: unknown[]) => void>(
      `locate ${kinds} ${typeKey(type)} ${!ranges} ${!owners} ${isSmall}`,
      () => `function locate(indices, first, begin, end, start, length, partition, storage, ranges, owners, offsets, reject) {
        ${ranges ? 'const { ends, shifts, guesses } = ranges, bits = ranges.bits | 0; start |= 0; length |= 0;' : ''}
        ${unrolledLoop(ranges ? 4 : 1, each, isSmall)}
      }`,
    )(indices, first, 0, count, start, length, partition, storage, ranges, owners, offsets, reject);
  };
}

const BY_PARTITION = `if (!(index >= 0 && index < length) || Math.floor(index) !== index) reject(index, first + at);
  const owner = partition.owner(index += start);
  offsets[at] = storage.offsetOf(owner, partition.countBelow(owner, index));`;

/** A call that returned would make V8 check every array again, hence the `throw`. */
const BY_RANGES = `const whole = index | 0;
  if (whole !== index || whole >>> 0 >= length >>> 0) throw reject(index, first + at);
  const global = whole + start | 0;
  let owner = guesses[global >> bits];
  if (global >= ends[owner]) do owner++; while (global >= ends[owner]);
  offsets[at] = global + shifts[owner] | 0;`;

interface Ranges {
  /** By rank: where its indices end, and what turns one into an offset. */
  readonly ends: number[];
  readonly shifts: number[];
  /** The owner of every index that is a multiple of 2^`bits`. */
  readonly guesses: number[];
  readonly bits: number;
}

/** For `lookups` indices, if each rank keeps one range side by side and 31 bits hold every index. */
function rangesOf({ partition, storage }: IndexSpace, ranks: number, lookups: number): Ranges | undefined {
  const { length } = partition;
  if (!partition.isContiguous || length >= 2 ** 31) return undefined;
  const ends: number[] = [];
  const shifts: number[] = [];
  for (let rank = 0, first = 0; rank < ranks; first = ends[rank++]) {
    const count = partition.countBelow(rank, length);
    if (count > 0 && storage.adjacentFrom(rank, 0) < count) return undefined;
    shifts.push(count > 0 ? (storage.offsetOf(rank, 0) - first) | 0 : 0);
    ends.push((first + count) | 0);
  }
  // With many guesses a rank, random indices seldom mispredict a branch.
  const bits = 32 - Math.clz32(length / (ranks * Math.min(64, 1 + lookups / 256)));
  const guesses: number[] = [];
  for (let index = 0; index < length; index += 2 ** bits) guesses.push(partition.owner(index));
  return { ends, shifts, guesses, bits };
}
