// Checks the description of a topology, and has MPI make its communicator.
import { INT_MAX } from '../../binding/constants.js';
import { topologies } from '../../binding/topologies.js';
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

/** Checks a list with one boolean for each axis. */
export function checkFlags(flags: unknown, name: string, axes: number): Int32Array {
  if (!Array.isArray(flags)) throw invalid(name, 'an Array of booleans', flags);
  if (flags.length !== axes) throw outOfRange(`the length of ${name}`, `${axes}`, flags.length);
  return Int32Array.from({ length: axes }, (_, axis) =>
    Number(checkBoolean(flags[axis], `${name}[${axis}]`)),
  );
}

/** The length of each axis of a grid on `ranks` ranks, with those that are 0 chosen. */
function completeDims(dims: unknown, ranks: number): Int32Array {
  const given =
    typeof dims === 'number'
      ? new Array(checkInteger(dims, 'the number of axes', 1, MAX_AXES)).fill(0)
      : dims;
  if (!Array.isArray(given) && !ArrayBuffer.isView(given))
    throw invalid('dims', 'a number of axes or an array of lengths', dims);
  const axes = checkInteger((given as number[]).length, 'the length of dims', 1, MAX_AXES);
  const lengths = Int32Array.from(checkIntegers(given, 'dims', axes, INT_MAX));
  const fixed = lengths.reduce((product, length) => product * (length || 1), 1);
  if (fixed > ranks) throw outOfRange('the product of dims', `at most the ${ranks} ranks`, fixed);
  if (!lengths.includes(0)) return lengths;
  if (ranks % fixed !== 0)
    throw outOfRange('the product of the given dims', `a divisor of the ${ranks} ranks`, fixed);
  topologies.dimsCreate(ranks, lengths);
  return lengths;
}

/** Collective. Undefined on a rank outside the grid. */
export function createCartesian(
  comm: BaseCommunicator,
  dims: unknown,
  options: CartesianOptions | undefined,
): Context | undefined {
  const { periodic = false, reorder = false } = checkOptions(options, 'periodic', 'reorder');
  const lengths = completeDims(dims, comm.context.size);
  const axes = lengths.length;
  const periods = checkFlags(
    typeof periodic === 'boolean' ? new Array(axes).fill(periodic) : periodic,
    'periodic',
    axes,
  );
  const mayReorder = Number(checkBoolean(reorder, 'reorder'));
  return comm.context.derive((id) => topologies.cartCreate(id, lengths, periods, mayReorder));
}

/** Collective. */
export function createGraph(comm: BaseCommunicator, edges: GraphOptions): Context {
  const {
    sources,
    destinations,
    reorder = false,
    info,
  } = checkOptions(edges, 'sources', 'destinations', 'reorder', 'info');
  const incoming = Int32Array.from(checkRanks(sources, 'sources', comm.size));
  const outgoing = Int32Array.from(checkRanks(destinations, 'destinations', comm.size));
  const mayReorder = Number(checkBoolean(reorder, 'reorder'));
  comm.assertLive();
  return withInfo(info, (hints) =>
    comm.context.derive((id) => topologies.graphCreate(id, incoming, outgoing, mayReorder, hints)),
  ) as Context;
}
