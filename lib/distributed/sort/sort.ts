import { types } from '../../datatype/index.js';
import { checkFunction } from '../../runtime/arguments.js';
import { deliver, storeLike } from '../algorithms/assign.js';
import { type Elements, type ElementType, isNumeric } from '../elements.js';
import { exchangeCounts } from '../exchange/counts.js';
import { copyFromRank, isWithinReach } from '../exchange/direct.js';
import { runsOf } from '../exchange/indexed.js';
import { ExchangePlan } from '../exchange/plan.js';
import type { Region } from '../layout/region.js';
import { type AnyFunction, callback } from '../loop/callback.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import { type Leaf, leaf } from '../loop/expression.js';
import type { Store } from '../store.js';
import type { Team } from '../team.js';
import { borrow, discard, temporary } from '../temporary.js';
import { comparedBy, type Home, type Keyed, NUMERIC, type Order } from './local.js';
import { findCuts } from './splitters.js';

/** Sorting this many keys takes less time than the rounds in which the ranks would find their shares. */
const FEW_KEYS = 4096;

/** Starts the collective call `name`, which sorts the elements of `view`. */
function enterSort(name: string, view: Source, compareOption: () => unknown, entry: AnyFunction) {
  const { team, length } = view;
  const { type } = view.expression;
  return team.enter(name, () => {
    const compare = compareOption() as AnyFunction | undefined;
    team.expectAlike(compare ? 1 : 0);
    const evaluation = Evaluation.of(view).inRankOrder();
    if (compare !== undefined) {
      checkFunction(compare, 'compare');
      return { evaluation, order: comparedBy(callback(compare, entry, length / team.size), type) };
    }
    if (!isNumeric(type))
      throw new TypeError(`Expected a function for compare, which ${name} needs for records`);
    return { evaluation, order: NUMERIC };
  });
}

/**
 * Sorts the ranks' `data`, the elements of `frame`, in place: each rank sorts its own, sends every other its
 * exact share, and merges what it gets. A step of a collective call.
 */
export function sortAcrossRanks(
  team: Team,
  type: ElementType,
  data: Keyed,
  frame: Region,
  order: Order,
): void {
  const { count } = frame;
  if (order === NUMERIC && team.size > 1 && frame.length <= FEW_KEYS) {
    sortEverywhere(team, type, data, frame);
    return;
  }
  const spare = team.agreeOn(() => {
    const spare = roomLike(data, type, count);
    order.sort(data, spare);
    return spare;
  });
  if (team.size > 1) exchangeAndMerge(team, type, data, spare, frame, order);
  discard(spare.keys, spare.indices);
}

/** Every rank sorts all the keys, and keeps its share. */
function sortEverywhere(team: Team, type: ElementType, data: Keyed, frame: Region): void {
  const [all, spare] = [roomLike(data, type, frame.length), roomLike(data, type, frame.length)];
  const counts = frame.counts(team.size);
  team.comm.allgatherv(data.keys, { counts, out: all.keys });
  if (data.indices) team.comm.allgatherv(data.indices, { counts, out: all.indices });
  NUMERIC.sort(all, spare);
  const first = frame.indexOf(0);
  (data.keys as Float64Array).set((all.keys as Float64Array).subarray(first, first + frame.count));
  if (all.indices) data.indices?.set(all.indices.subarray(first, first + frame.count));
  discard(all.keys, all.indices, spare.keys, spare.indices);
}

function roomLike(data: Keyed, type: ElementType, length: number): Keyed {
  return { keys: borrow(type, length), indices: data.indices && borrow(types.float64, length) };
}

function exchangeAndMerge(
  team: Team,
  type: ElementType,
  data: Keyed,
  spare: Keyed,
  frame: Region,
  order: Order,
): void {
  const targets = runningTotals(frame.counts(team.size));
  const cuts = findCuts(team, type, data.keys, targets, frame.length, order.isAfter, order.mayThrow);
  const sendCounts = Float64Array.from(cuts, (cut, rank) => cut - (cuts[rank - 1] ?? 0));
  if (order.mayThrow && team.meet(sendCounts.some((sent) => sent < 0) ? 1 : 0) > 0) {
    throw new RangeError('Expected a consistent order from compare, but it contradicted itself');
  }
  const { home } = data;
  const receiveCounts = home
    ? pullShares(home, cuts, spare.keys)
    : sendShares(team, type, sendCounts, data, spare);
  const merge = () => order.merge(spare, data, runningTotals(receiveCounts.filter(Boolean)));
  if (order.mayThrow) team.agreeOn(merge);
  else merge();
}

/** Sends each rank its share of `data`. Returns how many elements each has put into `spare`, in rank order. */
function sendShares(
  team: Team,
  type: ElementType,
  counts: Float64Array,
  data: Keyed,
  spare: Keyed,
): number[] {
  const received = exchangeCounts(team, counts);
  const plan = new ExchangePlan(team, runsOf(counts), runsOf(received));
  plan.run(type, data.keys, spare.keys);
  if (data.indices) plan.run(types.float64, data.indices, spare.indices as Float64Array);
  return [...received];
}

/** The same on one host, where each rank copies its share out of the others' memory. */
function pullShares({ store, offset }: Home, cuts: readonly number[], spare: Elements): number[] {
  const { team } = store;
  const bounds = team.comm.alltoall(
    Float64Array.from(cuts.flatMap((cut, rank) => [offset + (cuts[rank - 1] ?? 0), offset + cut])),
  );
  const counts = cuts.map((_, rank) => bounds[2 * rank + 1] - bounds[2 * rank]);
  for (let rank = 0, at = 0; rank < team.size; at += counts[rank++])
    copyFromRank(store, rank, bounds[2 * rank], counts[rank], spare, at);
  team.meet();
  return counts;
}

function runningTotals(counts: number[]): number[] {
  let total = 0;
  return counts.map((count) => (total += count));
}

export function sort(view: Source<Leaf>, compareOption: () => unknown, entry: AnyFunction): void {
  const { team, expression } = view;
  const { store, type } = expression;
  const { evaluation, order } = enterSort('sort', view, compareOption, entry);
  const { frame } = evaluation;
  // A compare that may throw works on a copy, so that no element is lost.
  if (order === NUMERIC && store.layout.partition.isContiguous && store.layout.distribution) {
    const offset = store.storage.offsetOf(team.rank, frame.first);
    sortAcrossRanks(
      team,
      type,
      {
        keys: store.array.subarray(offset, offset + frame.count),
        home: isWithinReach(store) ? { store, offset } : undefined,
      },
      frame,
      order,
    );
  } else {
    const sorted = sortedCopy(evaluation, order);
    deliver(sorted, frame, expression);
    discard(sorted);
  }
  team.synchronize();
}

function sortedCopy(evaluation: Evaluation, order: Order, indices?: Float64Array): Elements {
  const { team, roots, frame } = evaluation.fetch();
  const keys = team.agreeOn(() => evaluation.toLocalArray());
  sortAcrossRanks(team, roots[0].type, { keys, indices }, frame, order);
  return keys;
}

export function argsort(view: Source, compareOption: () => unknown, entry: AnyFunction): Store {
  const { evaluation, order } = enterSort('argsort', view, compareOption, entry);
  const { frame } = evaluation;
  const indices = temporary(types.float64, frame.count);
  for (let nth = 0, first = frame.indexOf(0); nth < indices.length; nth++) indices[nth] = first + nth;
  discard(sortedCopy(evaluation, order, indices));
  return storeLike(evaluation, types.float64).initialized((result) => {
    deliver(indices, frame, leaf(result));
    discard(indices);
    view.team.synchronize();
  });
}
