import { INT_MAX, PROC_NULL } from '../../binding/constants.js';
import { topologies } from '../../binding/topologies.js';
import { checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import type { Context } from '../context.js';
import { checkFlags } from './create.js';
import { TopologyCommunicator } from './topology-communicator.js';

interface Grid {
  readonly dims: readonly number[];
  readonly periodic: readonly boolean[];
  readonly coords: readonly number[];
}

function readGrid(context: Context): Grid {
  const axes = topologies.cartAxes(context.id);
  const [dims, periods, coords] = [0, 1, 2].map(() => new Int32Array(axes));
  if (axes > 0) topologies.cartGet(context.id, dims, periods, coords);
  return {
    dims: Object.freeze([...dims]),
    periodic: Object.freeze(Array.from(periods, Boolean)),
    coords: Object.freeze([...coords]),
  };
}

/** The rank at `coords`, wrapped around periodic axes; PROC_NULL past the end of another. */
function rankAt({ dims, periodic }: Grid, coords: readonly number[]): number {
  let rank = 0;
  for (let axis = 0; axis < dims.length; axis++) {
    const length = dims[axis];
    const wrapped = ((coords[axis] % length) + length) % length;
    if (wrapped !== coords[axis] && !periodic[axis]) return PROC_NULL;
    rank = rank * length + wrapped;
  }
  return rank;
}

const rankAlong = (grid: Grid, axis: number, by: number): number =>
  rankAt(
    grid,
    grid.coords.map((coord, i) => (i === axis ? coord + by : coord)),
  );

/** Ranks on a grid, numbered in C order. Each axis has two neighbours: the lower one, then the higher one. */
export class CartesianCommunicator extends TopologyCommunicator {
  /** The length of each axis. */
  readonly dims: readonly number[];
  /** Whether each axis wraps around. */
  readonly periodic: readonly boolean[];
  /** This rank's place on each axis. */
  readonly coords: readonly number[];
  readonly #neighbors: readonly number[];

  /** @internal */
  constructor(context: Context) {
    const grid = readGrid(context);
    const neighbors = grid.dims.flatMap((_, axis) => [rankAlong(grid, axis, -1), rankAlong(grid, axis, 1)]);
    super(context, 'cartesian', neighbors, neighbors);
    this.#neighbors = [...neighbors];
    this.dims = grid.dims;
    this.periodic = grid.periodic;
    this.coords = grid.coords;
  }

  /** The ranks to receive from and send to when data moves `by` steps along `axis`; PROC_NULL past an end. Not collective. */
  shift(axis: number, by = 1): { source: number; dest: number } {
    this.assertLive();
    checkInteger(axis, 'axis', 0, this.dims.length - 1);
    checkInteger(by, 'by', -INT_MAX, INT_MAX);
    if (by === 1) return { source: this.#neighbors[2 * axis], dest: this.#neighbors[2 * axis + 1] };
    return { source: rankAlong(this, axis, -by), dest: rankAlong(this, axis, by) };
  }

  /** The rank at `coords`, which wrap around periodic axes and must lie within the others. Not collective. */
  rankOf(coords: ArrayLike<number>): number {
    this.assertLive();
    const { dims, periodic } = this;
    if (!Array.isArray(coords) && !ArrayBuffer.isView(coords))
      throw invalid('coords', 'an array of integers', coords);
    if (coords.length !== dims.length)
      throw outOfRange('the length of coords', `${dims.length}`, coords.length);
    const checked = dims.map((length, axis) => {
      const [least, most] = periodic[axis] ? [-INT_MAX, INT_MAX] : [0, length - 1];
      return checkInteger(coords[axis], `coords[${axis}]`, least, most);
    });
    return rankAt(this, checked);
  }

  /** The place of `rank` on each axis. Not collective. */
  coordsOf(rank: number): number[] {
    this.assertLive();
    checkInteger(rank, 'rank', 0, this.size - 1);
    let stride = this.size;
    return this.dims.map((length) => {
      stride /= length;
      return Math.floor(rank / stride) % length;
    });
  }

  /** Collective. The slice of the grid through this rank that has the axes for which `keep` is true. */
  sub(keep: readonly boolean[]): CartesianCommunicator {
    const flags = checkFlags(keep, 'keep', this.dims.length);
    // The libraries disagree on what a grid without axes is.
    if (!flags.includes(1))
      throw new RangeError('Expected at least one true entry for keep but received none');
    return new CartesianCommunicator(this.context.derive((id) => topologies.cartSub(id, flags)) as Context);
  }
}
