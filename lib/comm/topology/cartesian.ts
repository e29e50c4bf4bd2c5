import { INT_MAX, PROC_NULL } from '../../binding/constants.js';
import { topologies } from '../../binding/topologies.js';
import { scratchArray, scratchInts } from '../../datatype/allocation.js';
import { checkInteger, invalid, isRank, outOfRange } from '../../runtime/arguments.js';
import type { Context } from '../context.js';
import { type Axes, checkFlags } from './create.js';
import { TopologyCommunicator } from './topology-communicator.js';

function readAxes(context: Context): Axes {
  const axes = topologies.cartAxes(context.id);
  const [dims, periods, coords] = [0, 1, 2].map(() => scratchArray(Int32Array, axes));
  if (axes > 0) topologies.cartGet(context.id, dims, periods, coords);
  return { dims: [...dims], periodic: [...periods].map(Boolean) };
}

const wrapped = (coord: number, length: number): number =>
  coord >= 0 && coord < length ? coord : ((coord % length) + length) % length;

function coordsAt(dims: readonly number[], rank: number): number[] {
  const coords = dims.slice();
  for (let axis = dims.length - 1, rest = rank; axis >= 0; axis--) {
    coords[axis] = rest % dims[axis];
    rest = (rest / dims[axis]) | 0;
  }
  return coords;
}

/** The rank `by` steps along `axis` from `rank`; PROC_NULL past the end of an axis that is not periodic. */
function rankAlong({ dims, periodic }: Axes, rank: number, axis: number, by: number): number {
  let stride = 1;
  for (let later = axis + 1; later < dims.length; later++) stride *= dims[later];
  const from = ((rank / stride) | 0) % dims[axis];
  const to = wrapped(from + by, dims[axis]);
  return to !== from + by && !periodic[axis] ? PROC_NULL : (rank + (to - from) * stride) | 0;
}

/** Ranks on a grid, numbered in C order. Each axis has two neighbours: the lower one, then the higher one. */
export class CartesianCommunicator extends TopologyCommunicator {
  /** The length of each axis. */
  readonly dims: readonly number[];
  /** Whether each axis wraps around. */
  readonly periodic: readonly boolean[];
  /** This rank's place on each axis. */
  readonly coords: readonly number[];
  /** The same lists, as V8 reads frozen ones slowly. */
  readonly #axes: Axes;
  readonly #neighbors: readonly number[];

  /** @internal */
  constructor(context: Context, axes = readAxes(context)) {
    const neighbors: number[] = [];
    for (let axis = 0; axis < axes.dims.length; axis++)
      neighbors.push(rankAlong(axes, context.rank, axis, -1), rankAlong(axes, context.rank, axis, 1));
    const shown = neighbors.slice();
    super(context, 'cartesian', shown, shown);
    this.#axes = axes;
    this.#neighbors = neighbors;
    this.dims = Object.freeze(axes.dims.slice());
    this.periodic = Object.freeze(axes.periodic.slice());
    this.coords = Object.freeze(coordsAt(axes.dims, context.rank));
  }

  /** The ranks to receive from and send to when data moves `by` steps along `axis`; PROC_NULL past an end. Not collective. */
  shift(axis: number, by = 1): { source: number; dest: number } {
    this.assertLive();
    checkInteger(axis, 'axis', 0, this.dims.length - 1);
    checkInteger(by, 'by', -INT_MAX, INT_MAX);
    if (by === 1) return { source: this.#neighbors[2 * axis], dest: this.#neighbors[2 * axis + 1] };
    return {
      source: rankAlong(this.#axes, this.rank, axis, -by),
      dest: rankAlong(this.#axes, this.rank, axis, by),
    };
  }

  /** The rank at `coords`, which wrap around periodic axes and must lie within the others. Not collective. */
  rankOf(coords: ArrayLike<number>): number {
    this.assertLive();
    const { dims, periodic } = this.#axes;
    if (!Array.isArray(coords) && !ArrayBuffer.isView(coords))
      throw invalid('coords', 'an array of integers', coords);
    if (coords.length !== dims.length)
      throw outOfRange('the length of coords', `${dims.length}`, coords.length);
    let rank = 0;
    for (let axis = 0; axis < dims.length; axis++) {
      const length = dims[axis];
      const coord = coords[axis];
      if (!isRank(coord, length))
        checkInteger(
          coord,
          `coords[${axis}]`,
          periodic[axis] ? -INT_MAX : 0,
          periodic[axis] ? INT_MAX : length - 1,
        );
      rank = rank * length + wrapped(coord, length);
    }
    return rank;
  }

  /** The place of `rank` on each axis. Not collective. */
  coordsOf(rank: number): number[] {
    this.assertLive();
    checkInteger(rank, 'rank', 0, this.size - 1);
    return coordsAt(this.#axes.dims, rank | 0);
  }

  /** Collective. The slice of the grid through this rank that has the axes for which `keep` is true. */
  sub(keep: readonly boolean[]): CartesianCommunicator {
    const flags = checkFlags(keep, 'keep', this.dims.length);
    // The libraries disagree on what a grid without axes is.
    if (!flags.includes(true))
      throw new RangeError('Expected at least one true entry for keep but received none');
    const context = this.context.derive((id) => topologies.cartSub(id, scratchInts(flags))) as Context;
    const { dims, periodic } = this.#axes;
    const isKept = (_: unknown, axis: number): boolean => flags[axis];
    return new CartesianCommunicator(context, {
      dims: dims.filter(isKept),
      periodic: periodic.filter(isKept),
    });
  }
}
