import { isTypedArray } from 'node:util/types';
import { compile } from '../../codegen/compile.js';
import { unrolledLoop } from '../../codegen/unrolled-loop.js';
import { type BasicType, types } from '../../datatype/index.js';
import { checkInteger, invalid } from '../../runtime/arguments.js';
import { typeKey } from '../elements.js';
import type { Partition } from '../layout/partition.js';
import type { Storage } from '../layout/region.js';
import type { Team } from '../team.js';
import { borrow, discard, temporary } from '../temporary.js';
import { exchangeCounts } from './counts.js';
import { ExchangePlan } from './plan.js';
import { Offsets, Runs, type Transfer } from './selection.js';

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

type OffsetArray = Int32Array | Float64Array;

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

/** This rank's list of global indices, checked and grouped by owner. Making one is local. */
export class IndexList {
  readonly length: number;
  readonly #type: BasicType<OffsetArray>;
  /** How many of the indices each rank owns. */
  readonly #counts: Int32Array;
  /** By owner, and in the list's order for each: an index's place in the list, and its offset at its owner. */
  readonly #places: Int32Array;
  readonly #offsets: OffsetArray;

  #requested: OffsetArray | undefined;

  /** The indices count from `start` in `partition`, and must be below `length`. Pass `borrow` if `discard()` will follow. */
  constructor(
    private readonly team: Team,
    indices: Indices,
    { partition, storage }: { partition: Partition; storage: Storage },
    start = 0,
    length = partition.length,
    private readonly allocate = temporary,
  ) {
    const space = { partition, storage, start, length };
    const size = checkIndices(indices);
    const type = offsetType(space, team.size);
    const owners = borrow(types.int32, size);
    const offsets = borrow(type, size);
    locator(indices, space, team.size, type)(0, size, offsets, owners);

    this.length = size;
    this.#type = type;
    this.#counts = new Int32Array(team.size);
    this.#places = allocate(types.int32, size);
    this.#offsets = allocate(type, size);
    groupByOwner(owners, offsets, this.#counts, this.#places, this.#offsets);
    discard(owners, offsets);
  }

  /** Ends the use of the list and of its plan. */
  discard(): void {
    discard(this.#places, this.#offsets, this.#requested);
  }

  /**
   * The plan that brings the listed elements from their owners into an array, in the list's order. Its
   * `reversed()` takes such an array to the owners. Collective.
   */
  plan(): ExchangePlan {
    const { team } = this;
    const counts = this.#counts;
    const wanted = exchangeCounts(team, counts);
    const type = this.#type;
    const requested = this.allocate(
      type,
      wanted.reduce((a, b) => a + b),
    );
    this.#requested = requested;
    new ExchangePlan(team, runsOf(counts), runsOf(wanted)).run(type, this.#offsets, requested);
    return new ExchangePlan(team, offsetsOf(requested, wanted), offsetsOf(this.#places, counts));
  }
}

/** Counters that are bumped in turn make each bump wait for the last, so the list is walked in stretches side by side. */
const STRETCHES = 4;

/** A stable counting sort of `offsets`, and of their places 0, 1, 2 …, by their owners. */
function groupByOwner(
  owners: Int32Array,
  offsets: OffsetArray,
  counts: Int32Array,
  places: Int32Array,
  grouped: OffsetArray,
): void {
  const loop = (name: string, statement: string) => {
    const turn = (stretch: number) =>
      `{ const i = nth + ${stretch} * length | 0, slot = ${STRETCHES} * owners[i] + ${stretch} | 0; ${statement} }`;
    return compile<(...args: unknown[]) => void>(
      `${name} ${offsets.constructor.name}`,
      () => `function group(owners, next, offsets, places, grouped, first, last) {
        const length = owners.length / ${STRETCHES} | 0;
        for (let nth = first; nth < last && nth < length; nth++) { ${Array.from({ length: STRETCHES }, (_, i) => turn(i)).join(' ')} }
        if (last > length) for (let nth = length; nth + ${STRETCHES - 1} * length < owners.length; nth++) ${turn(STRETCHES - 1)}
      }`,
    );
  };
  const next = new Int32Array(STRETCHES * counts.length);
  // Short calls have V8 optimize the loop as a whole, and early.
  const walk = (step: (...args: unknown[]) => void) => {
    for (let first = 0; first * STRETCHES <= owners.length; first += 4096)
      step(owners, next, offsets, places, grouped, first, first + 4096);
  };
  walk(loop('count owners', 'next[slot]++;'));
  for (let slot = 0, total = 0; slot < next.length; slot++) {
    const count = next[slot];
    counts[Math.floor(slot / STRETCHES)] += count;
    next[slot] = total;
    total += count;
  }
  walk(loop('group by owner', 'const to = next[slot]++; places[to] = i; grouped[to] = offsets[i];'));
}

function byRank(counts: ArrayLike<number>, select: (start: number, count: number) => Transfer['selection']) {
  const transfers: Transfer[] = [];
  for (let rank = 0, start = 0; rank < counts.length; start += counts[rank++]) {
    if (counts[rank] > 0) transfers.push({ rank, selection: select(start, counts[rank]) });
  }
  return transfers;
}

/** The transfers of an array that holds `counts[0]` elements for rank 0, then `counts[1]` for rank 1, and so on. */
export const runsOf = (counts: ArrayLike<number>): Transfer[] =>
  byRank(counts, (start, count) => new Runs().add(start, count));

const offsetsOf = (table: Int32Array | Float64Array, counts: ArrayLike<number>) =>
  byRank(counts, (start, count) => new Offsets(table.subarray(start, start + count)));
