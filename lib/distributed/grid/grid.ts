import { inspect } from 'node:util';
import type { Communicator } from '../../comm/communicator.js';
import { checkFunction, invalid } from '../../runtime/arguments.js';
import { getElement, putElement } from '../access.js';
import { createFilled } from '../create.js';
import { type AnyElements, type ElementOf, type Elements, type ElementType, typeName } from '../elements.js';
import type { ofGrid } from '../lazy-view.js';
import type { AnyFunction } from '../loop/callback.js';
import { load } from '../npy.js';
import { checkNamed } from '../options.js';
import { Owner } from '../owner.js';
import { preview } from '../preview.js';
import type { Store } from '../store.js';
import { StoredView } from '../stored-view.js';
import { Team } from '../team.js';
import { GridLayout, type GridOptions, layoutOf } from './layout.js';
import { flatIndex, readPatch, writePatch } from './patch.js';
import { fieldOf, type StencilOptions, stencil } from './stencil.js';
import { Sweep } from './sweep.js';
import { type TransposeOptions, transpose } from './transpose.js';

/** Reads the cell that lies so far from the current one, with one offset for each axis. */
export type At<T = number> = (di: number, dj?: number, dk?: number) => T;

const GRID_OPTIONS = ['halo', 'periodic', 'processGrid'] as const;

type Grid = DistributedGrid<AnyElements>;
type Readers<Inputs> = {
  -readonly [N in keyof Inputs]: Inputs[N] extends DistributedGrid<infer B> ? At<ElementOf<B>> : never;
};

/**
 * An array of 1 to 3 axes in C order, of which each rank holds one box with a halo around it. Its views and
 * algorithms are a vector's, over flat indices, and its collective calls give the same guarantees.
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the static block supplies the interface's members
export class DistributedGrid<A extends Elements = Float64Array> extends StoredView<A> {
  /** Exists only in the types, where it tells a grid from a vector. */
  declare readonly [ofGrid]: true;
  static {
    Owner.mixInto(DistributedGrid);
    GridLayout.gridOf = (store) => new DistributedGrid(store);
  }

  /** @internal */
  constructor(store: Store) {
    super(store, 0, store.length, store.layout.shape);
  }

  /** A grid whose cells and halos are `fill` or zero. Collective. */
  static create<A extends Elements>(
    comm: Communicator,
    type: ElementType<A>,
    shape: readonly number[],
    options?: GridOptions & { fill?: ElementOf<A> },
  ): DistributedGrid<A> {
    return DistributedGrid.#make('create', Team.of(comm), shape, () => ({
      ...checkNamed(options, ...GRID_OPTIONS, 'fill'),
      type,
    }));
  }

  /** The array in a `.npy` file, converted to `type` if that loses nothing. Collective. */
  static async load<A extends Elements = Float64Array>(
    comm: Communicator,
    path: string | URL,
    options?: GridOptions & { type?: ElementType<A> },
  ): Promise<DistributedGrid<A>> {
    const team = Team.of(comm);
    return new DistributedGrid(
      load(
        team,
        path,
        () => checkNamed(options, ...GRID_OPTIONS, 'type'),
        (shape, given) => new GridLayout(team, shape, given),
      ),
    );
  }

  static #make<A extends Elements>(
    name: string,
    team: Team,
    shape: unknown,
    checkSettings: () => GridOptions & { type?: unknown; fill?: unknown },
  ): DistributedGrid<A> {
    return new DistributedGrid(
      createFilled(name, team, checkSettings, (given) => new GridLayout(team, shape, given)),
    );
  }

  /** A new grid of zeros or `fill`, with this one's shape, and its type and layout unless given. Collective. */
  like<B extends Elements = A>(
    options?: GridOptions & { type?: ElementType<B>; fill?: ElementOf<B> },
  ): DistributedGrid<B> {
    return DistributedGrid.#make('like', this.team, this.shape, () => {
      const given = Object.entries(checkNamed(options, ...GRID_OPTIONS, 'type', 'fill')).filter(
        ([, value]) => value !== undefined,
      );
      this.store.claim();
      return { ...this.#layout.options, type: this.type, ...Object.fromEntries(given) };
    });
  }

  get #layout(): GridLayout {
    return layoutOf(this.store);
  }

  /** The number of cells on each axis. */
  override get shape(): readonly number[] {
    return this.#layout.shape;
  }

  /** The width of the halo on each axis. */
  get halo(): readonly number[] {
    return this.#layout.halo;
  }

  /** Whether each axis wraps around. */
  get periodic(): readonly boolean[] {
    return this.#layout.periodic;
  }

  /** How many ranks share each axis. */
  get processGrid(): readonly number[] {
    return this.#layout.partition.processGrid;
  }

  /** The extents of this rank's box, without its halo. Local. */
  get localShape(): number[] {
    return [...this.#layout.block.shape];
  }

  /** The index of this rank's first cell. Local. */
  get starts(): number[] {
    return [...this.#layout.block.starts];
  }

  /** How far apart neighbours on each axis lie in `localWithHalo`. Local. */
  get strides(): number[] {
    return [...this.#layout.block.strides];
  }

  /** Where this rank's first cell lies in `localWithHalo`. Local. */
  get origin(): number {
    return this.#layout.block.origin;
  }

  /** The rank that holds the cell at `index`. Local. */
  owner(index: readonly number[]): number {
    return this.#layout.partition.owner(flatIndex(this.store, index));
  }

  /** One cell. One-sided. */
  get(index: readonly number[]): ElementOf<A> {
    return getElement(this.store, flatIndex(this.store, index)) as ElementOf<A>;
  }

  /** Overwrites one cell, which is in place on return. One-sided. */
  set(index: readonly number[], value: ElementOf<A>): void {
    putElement(this.store, flatIndex(this.store, index), value);
  }

  /** A copy of the box of `shape` from `starts` on, in C order. One-sided. */
  readPatch(starts: readonly number[], shape: readonly number[]): A {
    return readPatch(this.store, starts, shape) as A;
  }

  /** Overwrites the box of `shape` from `starts` on with `values`, in C order. One-sided. */
  writePatch(starts: readonly number[], shape: readonly number[], values: A | ArrayLike<ElementOf<A>>): void {
    writePatch(this.store, starts, shape, values);
  }

  /** Sets each cell to `fn` of its index, which runs on the rank that holds it. Collective. */
  generate(fn: (i: number, j: number, k: number) => ElementOf<A>): this {
    const { store } = this;
    const callback = this.callback(fn, DistributedGrid.prototype.generate);
    this.team.enter('generate', () => {
      checkFunction(fn, 'fn');
      store.claim();
    });
    const sweep = () => new Sweep([this.#layout.block], [], fieldOf(store), callback).run(fn);
    this.team.leave(() => store.whileWriting(sweep));
    return this;
  }

  /**
   * Sets each cell to `fn` of a reader for each input and the cell's index. The inputs' halos are exchanged
   * while the cells that do not need them are computed. This grid may be an input too. Collective.
   */
  stencil<B extends Elements>(
    input: DistributedGrid<B>,
    fn: (at: At<ElementOf<B>>, i: number, j: number, k: number) => ElementOf<A>,
    options?: StencilOptions,
  ): this;
  stencil<const Inputs extends readonly Grid[]>(
    inputs: Inputs,
    fn: (...args: [...Readers<Inputs>, i: number, j: number, k: number]) => ElementOf<A>,
    options?: StencilOptions,
  ): this;
  stencil(inputs: unknown, fn: AnyFunction, options?: StencilOptions): this {
    const checkInputs = () =>
      Array.isArray(inputs) && inputs.length > 0
        ? Array.from(inputs, (input, n) => this.#storeOf(input, `inputs[${n}]`))
        : [this.#storeOf(inputs, 'input')];
    stencil(this.store, checkInputs, this.callback(fn, DistributedGrid.prototype.stencil), options);
    return this;
  }

  /** Overwrites this grid with `source`, its axes reversed or reordered. Collective. */
  transposeOf(source: Grid, options?: TransposeOptions): this {
    transpose(this.store, () => this.#storeOf(source, 'source'), options);
    return this;
  }

  #storeOf(grid: unknown, name: string): Store {
    if (!(grid instanceof DistributedGrid)) throw invalid(name, 'a DistributedGrid', grid);
    if (grid.team !== this.team) throw invalid(name, 'a grid on the same communicator', 'one on another');
    return grid.store;
  }

  /** Shows only what this rank knows, so that logging is not collective. @internal */
  override [inspect.custom](): string {
    const { store, team } = this;
    const title = `DistributedGrid(${this.shape.join(' x ')}) ${typeName(store.type)}`;
    if (!store.isUsable) return `${title}, freed`;
    const { starts, shape } = this.#layout.block;
    const box = starts.map((start, axis) => `${start}:${start + shape[axis]}`).join(', ');
    return `${title}, on ${this.processGrid.join(' x ')} ranks; on rank ${team.rank}, [${box}]: ${preview(store, store.region())}`;
  }
}

export interface DistributedGrid<A extends Elements = Float64Array> extends Owner<A> {}
