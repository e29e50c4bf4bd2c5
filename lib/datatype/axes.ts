// The arguments of subarray and darray.
import { checkInteger, checkIntegers, invalid, outOfRange } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import type { Axis } from './layout/shape.js';
import { checkLimit, MAX_AXES, MAX_BLOCKS } from './limits.js';

/** Whether an array's last axis is adjacent in memory (`'C'`) or its first (`'F'`). */
export type Order = 'C' | 'F';

/** How `darray` deals one axis out to ranks. */
export type AxisDistribution = 'block' | 'cyclic' | 'none';

/** The arguments of `subarray`. */
export interface SubarrayArguments {
  readonly shape: readonly number[];
  readonly subShape: readonly number[];
  readonly starts: readonly number[];
  readonly order: Order;
}

/** The arguments of `darray`. */
export interface DarrayArguments {
  readonly size: number;
  readonly rank: number;
  readonly shape: readonly number[];
  readonly distributions: readonly AxisDistribution[];
  readonly blockSizes: readonly (number | 'default')[];
  readonly processGrid: readonly number[];
  readonly order: Order;
}

/** Copies a list, which must have `length` entries if that is given, and checks each entry. */
export function checkList<T>(
  list: unknown,
  name: string,
  check: (entry: unknown, name: string) => T,
  length?: number,
): readonly T[] {
  if (!Array.isArray(list) && !ArrayBuffer.isView(list)) throw invalid(name, 'an array', list);
  const entries = list as ArrayLike<unknown>;
  const count = checkInteger(entries.length, `the length of ${name}`, 0, MAX_BLOCKS);
  if (length !== undefined && count !== length) throw outOfRange(`the length of ${name}`, `${length}`, count);
  const checked: T[] = [];
  let i = 0;
  try {
    // Naming each entry would cost more than checking it.
    for (; i < count; i++) checked.push(check(entries[i], name));
  } catch (error) {
    check(entries[i], `${name}[${i}]`);
    throw error;
  }
  return Object.freeze(checked);
}

function checkShape(shape: unknown): readonly number[] {
  const lengths = checkList(shape, 'shape', checkInteger);
  if (lengths.length === 0) throw outOfRange('the length of shape', 'at least 1', 0);
  checkLimit(lengths.length, 'the length of shape', MAX_AXES);
  return lengths;
}

function checkOrder(options: { order?: Order } | undefined): Order {
  const { order = 'C' } = checkOptions(options, 'order');
  if (order === 'C' || order === 'F') return order;
  throw outOfRange('order', "'C' or 'F'", order);
}

const fastestFirst = (axes: Axis[], order: Order): Axis[] => (order === 'C' ? axes.reverse() : axes);

/** Checks the arguments of `subarray`, and gives its axes. */
export function subarrayAxes(
  given: Record<'shape' | 'subShape' | 'starts', unknown>,
  options: { order?: Order } | undefined,
): [SubarrayArguments, Axis[]] {
  const order = checkOrder(options);
  const shape = checkShape(given.shape);
  const subShape = Object.freeze(checkIntegers(given.subShape, 'subShape', shape.length));
  const starts = Object.freeze(checkIntegers(given.starts, 'starts', shape.length));
  const axes = shape.map((length, i) => ({
    length,
    block: checkInteger(subShape[i], `subShape[${i}]`, 0, length),
    start: checkInteger(starts[i], `starts[${i}]`, 0, length - subShape[i]),
    period: length + 1,
  }));
  return [{ shape, subShape, starts, order }, fastestFirst(axes, order)];
}

function checkDistribution(value: unknown, name: string): AxisDistribution {
  if (value === 'block' || value === 'cyclic' || value === 'none') return value;
  throw outOfRange(name, "'block', 'cyclic' or 'none'", value);
}

const checkPositive = (value: unknown, name: string): number => checkInteger(value, name, 1);

const checkBlockSize = (value: unknown, name: string): number | 'default' =>
  value == null || value === 'default' ? 'default' : checkPositive(value, name);

/** Checks the arguments of `darray`, and gives its axes. */
export function darrayAxes(
  given: Record<Exclude<keyof DarrayArguments, 'order'>, unknown>,
  options: { order?: Order } | undefined,
): [DarrayArguments, Axis[]] {
  const order = checkOrder(options);
  const size = checkPositive(given.size, 'size');
  const rank = checkInteger(given.rank, 'rank', 0, size - 1);
  const shape = checkShape(given.shape);
  const distributions = checkList(given.distributions, 'distributions', checkDistribution, shape.length);
  const blockSizes = checkList(given.blockSizes, 'blockSizes', checkBlockSize, shape.length);
  const processGrid = checkList(given.processGrid, 'processGrid', checkPositive, shape.length);
  let below = processGrid.reduce((product, ranks) => product * ranks);
  if (below !== size) throw outOfRange('the product of processGrid', `${size}, which is size,`, below);
  const axes = shape.map((length, i) => {
    const [ranks, distribution, wanted] = [processGrid[i], distributions[i], blockSizes[i]];
    if (distribution === 'none' && ranks !== 1) {
      throw outOfRange(`processGrid[${i}]`, '1, as the axis is not distributed,', ranks);
    }
    const least = distribution === 'cyclic' ? 1 : Math.max(1, Math.ceil(length / ranks));
    const isDefault = wanted === 'default' || distribution === 'none';
    const block = isDefault ? least : checkInteger(wanted, `blockSizes[${i}]`, least);
    // Ranks lie in the grid in C order, whatever the array's order is.
    below /= ranks;
    return { length, block, start: (Math.floor(rank / below) % ranks) * block, period: ranks * block };
  });
  return [{ size, rank, shape, distributions, blockSizes, processGrid, order }, fastestFirst(axes, order)];
}
