import { checkBoolean, checkInteger, checkIntegers, invalid, outOfRange } from '../../runtime/arguments.js';
import { ExchangePlan } from '../exchange/plan.js';
import { RunsByRank } from '../exchange/selection.js';
import { forEachRun } from '../layout/partition.js';
import type { Storage } from '../layout/region.js';
import type { Layout, Store } from '../store.js';
import type { Team } from '../team.js';
import { type Block, type Box, combinations, forEachRow, stridesOf, volumeOf } from './box.js';
import { chooseProcessGrid, GridPartition } from './partition.js';

/** How a grid lies on the ranks. A single value stands for every axis. */
export interface GridOptions {
  /** How many cells of its neighbours a rank keeps on each side, and so how far a stencil reaches. By default, 1. */
  halo?: number | readonly number[];
  /** Whether an axis wraps around. By default, none does. */
  periodic?: boolean | readonly boolean[];
  /** How many ranks share each axis. A 0 is chosen to keep the halos small, as all are by default. */
  processGrid?: readonly number[];
}

export const MAX_AXES = 3;
const MAX_HALO = 2 ** 30;

function perAxis<T>(
  value: unknown,
  name: string,
  axes: number,
  check: (item: unknown, name: string) => T,
): T[] {
  if (!Array.isArray(value)) return new Array(axes).fill(check(value, name));
  if (value.length !== axes) throw outOfRange(`the length of ${name}`, `${axes}, one an axis,`, value.length);
  return Array.from(value, (item, axis) => check(item, `${name}[${axis}]`));
}

function checkShape(shape: unknown): number[] {
  if (!Array.isArray(shape)) throw invalid('shape', 'an array of 1 to 3 extents', shape);
  const extents = checkIntegers(
    shape,
    'shape',
    checkInteger(shape.length, 'the number of axes', 1, MAX_AXES),
  );
  checkInteger(volumeOf(extents), 'the number of cells', 0, Number.MAX_SAFE_INTEGER - 1);
  return extents;
}

/** On one axis, cells of a rank's box or halo that have one owner. */
interface Stretch {
  /** The coordinates of the rank that keeps them, and of their owner. */
  readonly keeper: number;
  readonly owner: number;
  /** Their index as the keeper sees it, which may lie outside the grid, and as the owner does. */
  readonly at: number;
  readonly index: number;
  readonly length: number;
}

type Role = 'keeper' | 'owner';

/** A grid's layout: each rank's box in C order, with a halo around it. */
export class GridLayout implements Layout, Storage {
  /** Set by the grid class, which this module cannot import. */
  static gridOf: (store: Store) => unknown;

  readonly shape: readonly number[];
  readonly halo: readonly number[];
  readonly periodic: readonly boolean[];
  readonly partition: GridPartition;
  readonly storage: Storage = this;
  /** This rank's cells. */
  readonly block: Block;
  readonly arrayLength: number;
  readonly #lastHaloAxis: number;
  readonly #blocks: Block[] = [];
  #haloPlan: ExchangePlan | undefined;

  /** Checks the user's arguments, and has the next meeting check that all ranks passed the same. */
  constructor(team: Team, shape: unknown, { halo = 1, periodic = false, processGrid }: GridOptions) {
    this.shape = Object.freeze(checkShape(shape));
    const axes = this.shape.length;
    this.halo = Object.freeze(perAxis(halo, 'halo', axes, (x, name) => checkInteger(x, name, 0, MAX_HALO)));
    this.periodic = Object.freeze(perAxis(periodic, 'periodic', axes, checkBoolean));
    const wanted = processGrid === undefined ? [] : checkIntegers(processGrid, 'processGrid', axes);
    const chosen = chooseProcessGrid(this.shape, team.size, wanted);
    if (!chosen) {
      throw new RangeError(
        `Expected numbers whose product is the ${team.size} ranks for processGrid but received [${wanted.join(', ')}]`,
      );
    }
    this.partition = new GridPartition(this.shape, Object.freeze(chosen));
    this.#lastHaloAxis = this.halo.findLastIndex((width) => width > 0);
    this.block = this.blockOf(team.rank);
    this.arrayLength = volumeOf(this.#padded(this.block.shape));
    team.expectAlike(`${this.partition.key} ${this.halo} ${this.periodic}`);
  }

  /** The options that give this layout. */
  get options(): Required<GridOptions> {
    return { halo: this.halo, periodic: this.periodic, processGrid: this.partition.processGrid };
  }

  #padded(shape: readonly number[]): number[] {
    return shape.map((extent, axis) => extent + 2 * this.halo[axis]);
  }

  /** The cells of `rank`, and where they lie in its array. */
  blockOf(rank: number): Block {
    if (!this.#blocks[rank]) {
      const { starts, shape } = this.partition.boxOf(rank);
      const strides = stridesOf(this.#padded(shape));
      const origin = this.halo.reduce((sum, width, axis) => sum + width * strides[axis], 0);
      this.#blocks[rank] = { starts, shape, strides, origin };
    }
    return this.#blocks[rank];
  }

  offsetOf(rank: number, position: number): number {
    const { origin, strides } = this.blockOf(rank);
    const packedStrides = this.partition.boxOf(rank).strides;
    let offset = origin;
    for (let axis = 0; position > 0; axis++) {
      const within = Math.floor(position / packedStrides[axis]);
      position -= within * packedStrides[axis];
      offset += within * strides[axis];
    }
    return offset;
  }

  adjacentFrom(rank: number, position: number): number {
    if (this.#lastHaloAxis <= 0) return Infinity;
    const run = this.partition.boxOf(rank).strides[this.#lastHaloAxis - 1];
    return run - (position % run);
  }

  wrap(store: Store): unknown {
    return GridLayout.gridOf(store);
  }

  /** Corners and edges come straight from their owners, so one round of messages fills the whole halo. */
  haloPlan(team: Team): ExchangePlan | undefined {
    if (this.#lastHaloAxis < 0) return undefined;
    if (this.#haloPlan) return this.#haloPlan;
    const transfers = (role: Role) => {
      const runs = new RunsByRank();
      for (const { rank, own } of this.haloParts(team.rank, role))
        forEachRow(own, this.block, (offset, length) => runs.add(rank, offset, length));
      return runs.transfers();
    };
    this.#haloPlan = new ExchangePlan(team, transfers('owner'), transfers('keeper'));
    return this.#haloPlan;
  }

  /** The boxes of halo cells that `rank` keeps or owns: the other rank, and where each of the two has them. */
  haloParts(rank: number, role: Role): { rank: number; own: Box; theirs: Box }[] {
    const { rankStrides } = this.partition;
    const mine = this.partition.coordinatesOf(rank);
    const other = role === 'keeper' ? 'owner' : 'keeper';
    const boxOf = (sides: Stretch[], role: Role) => ({
      starts: sides.map((side) => (role === 'keeper' ? side.at : side.index)),
      shape: sides.map((side) => side.length),
    });
    return combinations(
      mine.map((place, axis) => this.#stretchesOn(axis).filter((side) => side[role] === place)),
    )
      .filter((sides) => sides.some(({ keeper, owner, at, index }) => keeper !== owner || at !== index))
      .map((sides) => ({
        rank: sides.reduce((sum, side, axis) => sum + side[other] * rankStrides[axis], 0),
        own: boxOf(sides, role),
        theirs: boxOf(sides, other),
      }));
  }

  /** Those of every rank that has cells. A halo may span several ranks, or several laps. */
  #stretchesOn(axis: number): Stretch[] {
    const line = this.partition.axes[axis];
    const width = this.halo[axis];
    const stretches: Stretch[] = [];
    for (let start = 0, keeper = 0; start < line.length; keeper++) {
      const end = start + line.runLength(start);
      forEachRun(line, start - width, end + width, this.periodic[axis], (at, index, length) =>
        stretches.push({ keeper, owner: line.owner(index), at, index, length }),
      );
      start = end;
    }
    return stretches;
  }
}

/** The layout of a grid's store. */
export const layoutOf = (store: Store): GridLayout => store.layout as GridLayout;
