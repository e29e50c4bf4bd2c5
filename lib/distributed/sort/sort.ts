import { compile } from '../../codegen/compile.js';
import { types } from '../../datatype/index.js';
import { checkFunction } from '../../runtime/arguments.js';
import { elementsIn } from '../../window/elements.js';
import { deliver, storeLike } from '../algorithms/assign.js';
import { balanced } from '../algorithms/filter.js';
import {
  checkElementType,
  checkNumeric,
  type Elements,
  type ElementType,
  isNumeric,
  typeKey,
} from '../elements.js';
import { runsOf } from '../exchange/indexed.js';
import { ExchangePlan } from '../exchange/plan.js';
import type { Region } from '../layout/region.js';
import { type AnyFunction, callback } from '../loop/callback.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import { type Leaf, leaf } from '../loop/expression.js';
import type { Store } from '../store.js';
import type { Team } from '../team.js';
import { discard, temporary } from '../temporary.js';
import { comparedBy, type Keyed, NUMERIC, type Order } from './local.js';
import { findCuts } from './splitters.js';

/** Sorting this many keys takes less time than the rounds in which the ranks would find their shares. */
const FEW_KEYS = 4096;

const scratchMemory: ArrayBuffer[] = [];

/** The `nth` array for up to `FEW_KEYS` numbers. A new buffer would take longer than sorting them. */
function scratch<A extends Elements>(nth: number, type: ElementType<A>, length: number): A {
  scratchMemory[nth] ??= new ArrayBuffer(8 * FEW_KEYS);
  return elementsIn(checkElementType(type), scratchMemory[nth], 0, length) as A;
}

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
function sortAcrossRanks(team: Team, type: ElementType, data: Keyed, frame: Region, order: Order): void {
  const { count } = frame;
  if (order === NUMERIC && team.size > 1 && frame.length <= FEW_KEYS) {
    sortEverywhere(team, type, data, frame);
    return;
  }
  const spare = team.agreeOn(() => {
    const spare = { keys: temporary(type, count), indices: data.indices && temporary(types.float64, count) };
    order.sort(data, spare);
    return spare;
  });
  if (team.size > 1) exchangeAndMerge(team, type, data, spare, frame, order);
  discard(spare.keys);
  discard(spare.indices);
}

/** Every rank sorts all the keys, and keeps its share. */
function sortEverywhere(team: Team, type: ElementType, data: Keyed, frame: Region): void {
  const { length, count } = frame;
  const counts = frame.counts(team.size);
  const join = (mine: Elements, out: Elements) =>
    team.comm.allgatherv(mine, { counts, out }).data as Float64Array;
  const keys = join(data.keys, scratch(0, type, length));
  const indices = data.indices && join(data.indices, scratch(1, types.float64, length));
  NUMERIC.sort(
    { keys, indices },
    { keys: scratch(2, type, length), indices: indices && scratch(3, types.float64, length) },
  );
  const first = frame.indexOf(0);
  (data.keys as Float64Array).set(keys.subarray(first, first + count));
  if (indices) data.indices?.set(indices.subarray(first, first + count));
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
  const receiveCounts = team.comm.alltoall(sendCounts);
  const plan = new ExchangePlan(team, runsOf(sendCounts), runsOf(receiveCounts));
  plan.run(type, data.keys, spare.keys);
  if (data.indices) plan.run(types.float64, data.indices, spare.indices as Float64Array);
  const merge = () => order.merge(spare, data, runningTotals([...receiveCounts].filter(Boolean)));
  if (order.mayThrow) team.agreeOn(merge);
  else merge();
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
    sortAcrossRanks(team, type, { keys: store.array.subarray(offset, offset + frame.count) }, frame, order);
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

export function unique(view: Source): Store {
  const { team } = view;
  const { type } = view.expression;
  const evaluation = team.enter('unique', () => {
    checkNumeric(type, 'unique');
    return Evaluation.of(view).inRankOrder();
  });
  const keys = sortedCopy(evaluation, NUMERIC) as Float64Array;
  const dropRepeats = compile<(keys: Elements) => number>(
    `drop repeats ${typeKey(type)}`,
    () => `function (keys) {
      let size = Math.min(1, keys.length);
      for (let i = 1; i < keys.length; i++) {
        const key = keys[i], previous = keys[size - 1];
        if (key !== previous && previous === previous) keys[size++] = key;
      }
      return size;
    }`,
  );
  const size = dropRepeats(keys);
  const lasts = team.comm.allgather(size > 0 ? keys.slice(size - 1, size) : type.array(1));
  const previous = evaluation.frame
    .counts(team.size)
    .findLastIndex((count, rank) => rank < team.rank && count > 0);
  const repeatsPrevious =
    size > 0 && previous >= 0 && !NUMERIC.isAfter(keys[0], (lasts as Float64Array)[previous]);
  return balanced(team, type, keys.subarray(repeatsPrevious ? 1 : 0, size));
}
