import { compile } from '../../codegen/compile.js';
import { types } from '../../datatype/index.js';
import { checkInteger, invalid } from '../../runtime/arguments.js';
import type { Partition } from '../layout/partition.js';
import type { Storage } from '../layout/region.js';
import type { Team } from '../team.js';
import { ExchangePlan } from './plan.js';
import { Offsets, Runs, type Transfer } from './selection.js';

/** Global indices: an array or typed array of whole numbers or bigints. */
export type Indices = ArrayLike<number> | ArrayLike<bigint>;

const MAX_INDICES = 2 ** 31 - 1;

/** This rank's list of global indices, checked and grouped by owner. Making one is local. */
export class IndexList {
  readonly length: number;
  /** How many of the indices each rank owns. */
  readonly #counts: Int32Array;
  /** By owner, and in the list's order for each: an index's place in the list, and its offset at its owner. */
  readonly #places: Int32Array;
  readonly #offsets: Int32Array | Float64Array;

  /** The indices count from `start` in `partition`, and must be below `length`. */
  constructor(
    private readonly team: Team,
    indices: Indices,
    { partition, storage }: { partition: Partition; storage: Storage },
    start = 0,
    length = partition.length,
  ) {
    if (!Array.isArray(indices) && !(ArrayBuffer.isView(indices) && 'length' in indices)) {
      throw invalid('indices', 'an array or a typed array', indices);
    }
    this.length = checkInteger(indices.length, 'the number of indices', 0, MAX_INDICES);
    this.#counts = new Int32Array(team.size);
    this.#places = new Int32Array(this.length);
    let isNarrow = true;
    for (let rank = 0; rank < team.size && isNarrow; rank++) {
      const count = partition.countBelow(rank, partition.length);
      isNarrow = count === 0 || storage.offsetOf(rank, count - 1) < 2 ** 31;
    }
    this.#offsets = isNarrow ? new Int32Array(this.length) : new Float64Array(this.length);
    const kinds = [indices, this.#offsets, partition, storage].map((value) => value.constructor.name);
    const group = compile<(...args: unknown[]) => void>(`group ${kinds}`, () => GROUP_BY_OWNER);
    const reject = (index: unknown, i: number) =>
      checkInteger(typeof index === 'bigint' ? Number(index) : index, `indices[${i}]`, 0, length - 1);
    group(indices, start, length, partition, storage, this.#counts, this.#places, this.#offsets, reject);
  }

  /**
   * The plan that brings the listed elements from their owners into an array, in the list's order. Its
   * `reversed()` takes such an array to the owners. Collective.
   */
  plan(): ExchangePlan {
    const { team } = this;
    const counts = this.#counts;
    const wanted = team.comm.alltoall(counts);
    const type = this.#offsets instanceof Int32Array ? types.int32 : types.float64;
    const requested = type.array(wanted.reduce((a, b) => a + b)) as Int32Array | Float64Array;
    new ExchangePlan(team, runsOf(counts), runsOf(wanted)).run(type, this.#offsets, requested);
    return new ExchangePlan(team, offsetsOf(requested, wanted), offsetsOf(this.#places, counts));
  }
}

const GROUP_BY_OWNER = `function (indices, start, length, partition, storage, counts, places, offsets, reject) {
  const size = places.length, owners = new Int32Array(size), next = new Int32Array(counts.length);
  for (let i = 0; i < size; i++) {
    let index = indices[i];
    if (typeof index === 'bigint') index = Number(index);
    if (typeof index !== 'number' || !(index >= 0 && index < length) || Math.floor(index) !== index) reject(index, i);
    counts[owners[i] = partition.owner(start + index)]++;
  }
  for (let rank = 1; rank < counts.length; rank++) next[rank] = next[rank - 1] + counts[rank - 1];
  for (let i = 0; i < size; i++) {
    const owner = owners[i], slot = next[owner]++;
    places[slot] = i;
    offsets[slot] = storage.offsetOf(owner, partition.countBelow(owner, start + Number(indices[i])));
  }
}`;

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
