import type { Communicator } from '../comm/communicator.js';
import type { MpiRequest } from '../runtime/request.js';
import { createFilled, createFromParts, createFromRoot, relayout } from './create.js';
import type { ElementOf, Elements, ElementType } from './elements.js';
import { volumeOf } from './grid/box.js';
import { exchangeHalo, iexchangeHalo, reduceHalo } from './halo.js';
import { checkDistribution, Distribution } from './layout/distribution.js';
import { type Halo, type HaloOption, VectorLayout } from './layout/vector-layout.js';
import type { ElementOp } from './loop/combiner.js';
import { load, save } from './npy.js';
import { checkNamed } from './options.js';
import { Team } from './team.js';
import { View } from './view.js';
import { WritableView } from './writable-view.js';

/** Where a new vector's elements lie. */
export interface LayoutOptions {
  /** The default is `Distribution.block()`. */
  distribution?: Distribution;
  /** Copies of the neighbouring elements to keep around each rank's own. The default is none. */
  halo?: HaloOption;
}

type PartOptions<A extends Elements> = { type?: ElementType<A>; halo?: HaloOption };
type FromOptions<A extends Elements> = PartOptions<A> & LayoutOptions & { root?: number };

/**
 * A one-dimensional array that is spread over the ranks of a communicator.
 *
 * A collective call sees every write made before it on any rank, and its own writes are visible to every rank
 * when it returns. It behaves as if it read all inputs first. If it throws, it throws on every rank.
 */
export class DistributedVector<A extends Elements = Float64Array> extends WritableView<A> {
  static {
    View.vectorOf = (store) => new DistributedVector(store);
  }

  #local: { of: Elements; elements: A } | undefined;

  /** A vector of `length` elements that, like its halos, are `fill` or zero. Collective. */
  static create<A extends Elements>(
    comm: Communicator,
    type: ElementType<A>,
    length: number,
    options?: LayoutOptions & { fill?: ElementOf<A> },
  ): DistributedVector<A> {
    return new DistributedVector(createFilled(Team.of(comm), type, length, options));
  }

  /** A copy of the `root` rank's `array`; the other ranks' is ignored. Records need `type`. Collective. */
  static from<A extends Elements = Float64Array>(
    comm: Communicator,
    array: A | null | undefined,
    options?: FromOptions<A>,
  ): DistributedVector<A>;
  static from<A extends Elements = Float64Array>(
    comm: Communicator,
    array: readonly ElementOf<A>[] | null | undefined,
    options?: FromOptions<A>,
  ): DistributedVector<A>;
  static from(comm: Communicator, array: unknown, options?: FromOptions<Elements>): unknown {
    return new DistributedVector(createFromRoot(Team.of(comm), array, options));
  }

  /** Copies of all ranks' parts, joined in rank order. Each stays on its rank. Collective. */
  static fromLocal<A extends Elements>(
    comm: Communicator,
    part: A,
    options?: PartOptions<A>,
  ): DistributedVector<A>;
  static fromLocal<A extends Elements = Float64Array>(
    comm: Communicator,
    part: readonly ElementOf<A>[],
    options?: PartOptions<A>,
  ): DistributedVector<A>;
  static fromLocal(comm: Communicator, part: unknown, options?: PartOptions<Elements>): unknown {
    return new DistributedVector(createFromParts(Team.of(comm), part, options));
  }

  /** The array in a `.npy` file, flattened in C order, and converted to `type` if that loses nothing. Collective. */
  static async load<A extends Elements = Float64Array>(
    comm: Communicator,
    path: string | URL,
    options?: LayoutOptions & { type?: ElementType<A> },
  ): Promise<DistributedVector<A>> {
    const team = Team.of(comm);
    return new DistributedVector(
      load(
        team,
        path,
        () => checkNamed(options, 'type', 'distribution', 'halo'),
        (shape, { distribution, halo }) => new VectorLayout(team, volumeOf(shape), distribution, halo),
      ),
    );
  }

  /**
   * Runs `block`, in which calls on the distributed objects of `comm` wait for other ranks only when they need
   * their data. Results are the same, but one-sided access throws, a bad argument throws only on the rank that
   * passed it, and a callback's error surfaces at the next reduction or at the end. Collective.
   */
  static batch<T>(comm: Communicator, block: () => T): T {
    return Team.of(comm).batch(block);
  }

  override get length(): number {
    return this.store.length;
  }

  /** The communicator that the vector was created on. */
  get comm(): Communicator {
    return this.team.userComm;
  }

  /** How the elements are dealt to the ranks. */
  get distribution(): Distribution {
    return this.#layout.distribution;
  }

  /** How many copies of neighbouring elements lie around each rank's own. */
  get halo(): Halo {
    return this.#layout.halo;
  }

  get #layout(): VectorLayout {
    return this.store.layout as VectorLayout;
  }

  override get local(): A {
    const { array } = this.store;
    if (this.#local?.of !== array) {
      this.#local = { of: array, elements: array.length === this.#layout.count ? (array as A) : super.local };
    }
    return this.#local.elements;
  }

  /** `local` with `halo.before` elements before it and `halo.after` after it. Local. */
  get localWithHalo(): A {
    return this.store.array as A;
  }

  /** Makes every rank's earlier writes, to `local` too, visible to one-sided reads. Collective. */
  sync(): void {
    this.team.prepare('sync', () => this.store.claim());
    this.team.meet();
  }

  /**
   * Keeps the first `length` elements, or appends `fill`. A `counts` distribution becomes `block`. Arrays taken
   * from `local` before are no longer valid. Collective.
   */
  resize(length: number, fill?: ElementOf<A>): this {
    relayout('resize', this.store, fill, () => {
      const { distribution } = this;
      const isKept = !distribution.counts || length === this.length;
      return new VectorLayout(this.team, length, isKept ? distribution : Distribution.block(), this.halo);
    });
    return this;
  }

  /** Moves the elements to other ranks, in place. Arrays taken from `local` before are no longer valid. Collective. */
  redistribute(distribution: Distribution): this {
    const layout = () => new VectorLayout(this.team, this.length, checkDistribution(distribution), this.halo);
    relayout('redistribute', this.store, undefined, layout);
    return this;
  }

  /** Fills the halos from the elements that they copy. Beyond the ends they stay, unless periodic. Collective. */
  exchangeHalo(): void {
    exchangeHalo(this.store);
  }

  /** Starts `exchangeHalo`. Until it is done, leave the halos and the elements that they copy alone. Collective. */
  iexchangeHalo(): MpiRequest<void> {
    return iexchangeHalo(this.store);
  }

  /** Combines each halo element into the element that it copies: the reverse of `exchangeHalo`. Collective. */
  reduceHalo(op: ElementOp<ElementOf<A>>): void {
    reduceHalo(this.store, op, DistributedVector.prototype.reduceHalo);
  }

  /** Writes a `.npy` file, which replaces `path` only once it is whole. Collective. */
  async save(path: string | URL): Promise<void> {
    save(this.store, path);
  }

  /** Whether `free()` has been called. */
  get freed(): boolean {
    return this.store.freed;
  }

  /** Gives the memory back, without waiting for other ranks. Every rank should. Further calls do nothing. Local. */
  free(): void {
    this.store.free();
  }

  /** Calls `free()`. Local. */
  [Symbol.dispose](): void {
    this.free();
  }
}
