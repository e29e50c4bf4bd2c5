import type { Communicator } from '../comm/communicator.js';
import { createFilled, createFromParts, createFromRoot, relayout } from './create.js';
import type { ElementOf, Elements, ElementType } from './elements.js';
import { volumeOf } from './grid/box.js';
import { checkDistribution, Distribution } from './layout/distribution.js';
import { type Halo, type HaloOption, VectorLayout } from './layout/vector-layout.js';
import { load } from './npy.js';
import { checkNamed } from './options.js';
import { Owner } from './owner.js';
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
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the static block supplies the interface's members
export class DistributedVector<A extends Elements = Float64Array> extends WritableView<A> {
  static {
    Owner.mixInto(DistributedVector);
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
    const team = Team.of(comm);
    const checkSettings = () => {
      const { fill, distribution, halo } = checkNamed(options, 'fill', 'distribution', 'halo');
      return { type, fill, distribution, halo };
    };
    return new DistributedVector(
      createFilled(
        'create',
        team,
        checkSettings,
        ({ distribution, halo }) => new VectorLayout(team, length, distribution, halo),
      ),
    );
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
}

export interface DistributedVector<A extends Elements = Float64Array> extends Owner<A> {}
