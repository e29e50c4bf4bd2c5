// Checks the description of a topology, and has MPI make its communicator.
import { INT_MAX } from '../../binding/constants.js';
import { topologies } from '../../binding/topologies.js';
import { scratchInts } from '../../datatype/allocation.js';
import { checkBoolean, checkInteger, checkIntegers, invalid, outOfRange } from '../../runtime/arguments.js';
import { type InfoOption, withInfo } from '../../runtime/info.js';
import { checkOptions } from '../../runtime/options.js';
import type { BaseCommunicator } from '../base-communicator.js';
import type { Context } from '../context.js';
import { checkRanks } from '../group.js';

/** Whether MPI may renumber the ranks of a topology to suit the machine. */
export interface ReorderOption {
  /** By default, false. */
  reorder?: boolean;
}

/** The options of `cartesian`. */
export interface CartesianOptions extends ReorderOption {
  /** Whether the axes wrap around: one flag for all, or one for each. By default, false. */
  periodic?: boolean | readonly boolean[];
}

/** This rank's edges in a graph. A rank may appear twice, and may be this one. */
export interface GraphOptions extends ReorderOption, InfoOption {
  /** The ranks that send to this one. */
  sources: ArrayLike<number>;
  /** The ranks that this one sends to. */
  destinations: ArrayLike<number>;
}

/** With 2^31 ranks at most, further axes could only have length 1. */
const MAX_AXES = 32;

/** Checks a list with one boolean for each axis, and copies it. */
export function checkFlags(flags: unknown, name: string, axes: number): boolean[] {
  if (!Array.isArray(flags)) throw invalid(name, 'an Array of booleans', flags);
  if (flags.length !== axes) throw outOfRange(`the length of ${name}`, `${axes}`, flags.length);
  const copy: boolean[] = [];
  for (let axis = 0; axis < axes; axis++) {
    const flag = flags[axis];
    copy.push(typeof flag === 'boolean' ? flag : checkBoolean(flag, `${name}[${axis}]`));
  }
  return copy;
}

function repeated<T>(value: T, length: number): T[] {
  const list: T[] = [];
  while (list.length < length) list.push(value);
  return list;
}

/** The length of each axis of a grid on `ranks` ranks, with those that are 0 chosen. */
function completeDims(dims: unknown, ranks: number): number[] {
  const given =
    typeof dims === 'number' ? repeated(0, checkInteger(dims, 'the number of axes', 1, MAX_AXES)) : dims;
  if (!Array.isArray(given) && !ArrayBuffer.isView(given))
    throw invalid('dims', 'a number of axes or an array of lengths', dims);
  const axes = checkInteger((given as number[]).length, 'the length of dims', 1, MAX_AXES);
  const lengths = checkIntegers(given, 'dims', axes, INT_MAX);
  const fixed = lengths.reduce((product, length) => product * (length || 1), 1);
  if (fixed > ranks) throw outOfRange('the product of dims', `at most the ${ranks} ranks`, fixed);
  if (!lengths.includes(0)) return lengths;
  if (ranks % fixed !== 0)
    throw outOfRange('the product of the given dims', `a divisor of the ${ranks} ranks`, fixed);
  const chosen = scratchInts(lengths);
  topologies.dimsCreate(ranks, chosen);
  return lengths.map((_, axis) => chosen[axis]);
}

/** The axes of a grid. */
export interface Axes {
  readonly dims: number[];
  readonly periodic: boolean[];
}

/** The neighbours of a rank in a graph. */
export interface Edges {
  readonly sources: number[];
  readonly destinations: number[];
}

/** Collective. Undefined on a rank outside the grid. */
export function createCartesian(
  comm: BaseCommunicator,
  given: unknown,
  options: CartesianOptions | undefined,
): [Context, Axes] | undefined {
  const { periodic: wraps = false, reorder = false } = checkOptions(options, 'periodic', 'reorder');
  const dims = completeDims(given, comm.context.size);
  const periodic =
    typeof wraps === 'boolean' ? repeated(wraps, dims.length) : checkFlags(wraps, 'periodic', dims.length);
  const mayReorder = Number(checkBoolean(reorder, 'reorder'));
  const context = comm.context.derive((id) =>
    topologies.cartCreate(id, scratchInts(dims), scratchInts(periodic), mayReorder),
  );
  return context && [context, { dims, periodic }];
}

/** Collective. Gives the edges too, unless MPI may have renumbered the ranks. */
export function createGraph(comm: BaseCommunicator, edges: GraphOptions): [Context, Edges | undefined] {
  const given = checkOptions(edges, 'sources', 'destinations', 'reorder', 'info');
  const { sources: from, destinations: to, reorder = false, info } = given;
  const sources = checkRanks(from, 'sources', comm.size);
  const destinations = checkRanks(to, 'destinations', comm.size);
  const mayReorder = Number(checkBoolean(reorder, 'reorder'));
  comm.assertLive();
  const context = withInfo(info, (hints) =>
    comm.context.derive((id) =>
      topologies.graphCreate(id, scratchInts(sources), scratchInts(destinations), mayReorder, hints),
    ),
  ) as Context;
  return [context, reorder ? undefined : { sources, destinations }];
}
