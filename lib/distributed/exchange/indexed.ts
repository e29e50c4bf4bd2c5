import { compile } from '../../codegen/compile.js';
import { type BasicType, types } from '../../datatype/index.js';
import type { Partition } from '../layout/partition.js';
import type { Storage } from '../layout/region.js';
import type { Team } from '../team.js';
import { borrow, discard, temporary } from '../temporary.js';
import { exchangeCounts } from './counts.js';
import { checkIndices, type Indices, locator, type OffsetArray, offsetType } from './locate.js';
import { ExchangePlan } from './plan.js';
import { Offsets, Runs, type Transfer } from './selection.js';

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
