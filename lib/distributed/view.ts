import { inspect } from 'node:util';
import { checkBoolean, invalid } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import { checkPairable, materialize } from './algorithms/assign.js';
import { toArray } from './algorithms/collect.js';
import { extreme, indexOfExtreme } from './algorithms/extremes.js';
import { filter } from './algorithms/filter.js';
import { reduce } from './algorithms/fold.js';
import { histogram } from './algorithms/histogram.js';
import { scan } from './algorithms/scan.js';
import { norm, sumOfProducts } from './algorithms/sum.js';
import { count, equals, forEach } from './algorithms/visit.js';
import { type AnyElements, type ElementOf, type Elements, type ElementType, typeName } from './elements.js';
import type { DistributedGrid } from './grid/grid.js';
import { checkView, LazyView, type ofGrid } from './lazy-view.js';
import { type AnyFunction, type Callback, callback } from './loop/callback.js';
import type { ElementOp } from './loop/combiner.js';
import type { Expression } from './loop/expression.js';
import { checkNamed } from './options.js';
import type { Scanned } from './result-types.js';
import { argsort } from './sort/sort.js';
import { unique } from './sort/unique.js';
import type { Store } from './store.js';
import type { DistributedVector } from './vector.js';
import type { WritableView } from './writable-view.js';

/** The options of `sum` and `dot`. */
export interface SumOptions {
  /** Round once, at the end, so that the result has the same bits on any number of ranks. */
  exact?: boolean;
}

/** The options of `inclusiveScan` and `exclusiveScan`. */
export interface ScanOptions<T, Name extends string = string> {
  /** The default is `'sum'`. */
  op?: (Name & ElementOp<T>) | Exclude<ElementOp<T>, string>;
  /** Comes before the first element. An exclusive scan defaults to a built-in op's identity. */
  initial?: T;
}

/** The options of `sort` and `argsort`. */
export interface SortOptions<T> {
  /** As for `Array.prototype.sort`. The default is ascending, with NaN last. */
  compare?(a: T, b: T): number;
}

/**
 * A distributed sequence of elements, stored or computed on demand. The algorithms declared here are
 * collective, run as one fused loop, and give the same result on every rank.
 */
export class View<A extends Elements = Float64Array> extends LazyView<A> {
  /** Set by `DistributedVector`, which extends this class and so cannot be imported by it. @internal */
  static vectorOf: <B extends Elements>(store: Store) => DistributedVector<B>;

  /** @internal */
  derive<B extends Elements>(length: number, expression: Expression, shape?: readonly number[]): View<B> {
    return new View(this.team, length, expression, shape);
  }

  /** @internal */
  protected callback(fn: AnyFunction, entry: AnyFunction): Callback {
    return callback(fn, entry, this.length / this.team.size);
  }

  /** Calls `fn` once for each element, on the rank that holds it, in index order there. Collective. */
  forEach(fn: (x: ElementOf<A>, index: number) => void): void {
    forEach(this, this.callback(fn, View.prototype.forEach));
  }

  /** A new grid of the elements, distributed like the grid that is the view's first operand. Collective. */
  materialize<B extends Elements = A>(
    this: { readonly [ofGrid]: true },
    options?: { type?: ElementType<B> },
  ): DistributedGrid<B>;
  /** A new vector of the elements, distributed like the view's first operand. Collective. */
  materialize<B extends Elements = A>(options?: { type?: ElementType<B> }): DistributedVector<B>;
  materialize(options?: { type?: ElementType }): unknown {
    const store = materialize(this, () => checkNamed(options, 'type').type);
    return store.layout.wrap?.(store) ?? View.vectorOf(store);
  }

  /** All elements in one array: on every rank, or only on `root`. Collective. */
  toArray(): A;
  toArray(options: { root?: number }): A | undefined;
  toArray(options?: { root?: number }): A | undefined {
    return toArray(this, () => checkOptions(options, 'root').root) as A | undefined;
  }

  /** The sum, as a bigint for 64-bit integers. Throws if a sum of smaller integers passes 2^53. Collective. */
  sum(options?: SumOptions): ElementOf<A> {
    return sumOfProducts('sum', this, () => ({
      factors: [this.expression],
      exact: isExact(options),
    })) as ElementOf<A>;
  }

  /** The sum of the element-wise products. Collective. */
  dot(other: View<AnyElements>, options?: SumOptions): ElementOf<A> {
    return sumOfProducts('dot', this, () => {
      checkPairable(this, checkView(other, 'other'), 'other');
      return { factors: [this.expression, other.expression], exact: isExact(options) };
    }) as ElementOf<A>;
  }

  /** The Euclidean norm. Collective. */
  norm(): number {
    return norm(this, () => Number(this.abs().max()));
  }

  /** The least element; NaN if there is one. Throws if there are none. Collective. */
  min(): ElementOf<A> {
    return extreme('min', this, 'min') as ElementOf<A>;
  }

  /** The greatest element; NaN if there is one. Throws if there are none. Collective. */
  max(): ElementOf<A> {
    return extreme('max', this, 'max') as ElementOf<A>;
  }

  /** The lowest index of `min()`. Collective. */
  argmin(): number {
    return indexOfExtreme('argmin', this, 'min');
  }

  /** The lowest index of `max()`. Collective. */
  argmax(): number {
    return indexOfExtreme('argmax', this, 'max');
  }

  /** Combines `initial` and all elements, in index order. `op` must be associative. Collective. */
  reduce(op: ElementOp<ElementOf<A>>, initial?: ElementOf<A>): ElementOf<A> {
    return reduce(this, op, initial, View.prototype.reduce) as ElementOf<A>;
  }

  /** How many elements satisfy `predicate`. Collective. */
  count(predicate: (x: ElementOf<A>, index: number) => unknown): number {
    return count(this, this.callback(predicate, View.prototype.count));
  }

  /** Whether `other` has the same length and equal elements. NaN equals nothing. Collective. */
  equals(other: View<AnyElements>): boolean {
    return equals(this, () => {
      if (checkView(other, 'other').team !== this.team) checkPairable(this, other, 'other');
      return other;
    });
  }

  /** Each element combined with all before it: in `out`, which may be an operand, or a new vector. Collective. */
  inclusiveScan<
    Name extends string = 'sum',
    Out extends WritableView<AnyElements> = DistributedVector<Scanned<A, Name>>,
  >(options?: ScanOptions<ElementOf<A>, Name> & { out?: Out }): Out {
    return this.#scan('inclusiveScan', options) as Out;
  }

  /** Like `inclusiveScan`, but each element's own value is left out. Collective. */
  exclusiveScan<
    Name extends string = 'sum',
    Out extends WritableView<AnyElements> = DistributedVector<Scanned<A, Name>>,
  >(options?: ScanOptions<ElementOf<A>, Name> & { out?: Out }): Out {
    return this.#scan('exclusiveScan', options) as Out;
  }

  #scan(
    name: 'inclusiveScan' | 'exclusiveScan',
    options?: { op?: unknown; initial?: unknown; out?: unknown },
  ) {
    const store = scan(name, this, View.prototype[name], () => {
      const { op = 'sum', initial, out } = checkOptions(options, 'op', 'initial', 'out');
      if (out === undefined) return { op, initial, out };
      const target = checkView(out, 'out');
      if (target.expression.kind !== 'leaf') throw invalid('out', 'a vector or a slice of one', out);
      checkPairable(this, target, 'out');
      return { op, initial, out: target.expression };
    });
    return store ? View.vectorOf(store) : options?.out;
  }

  /** A new, block-distributed vector of the elements that satisfy `predicate`, in order. Collective. */
  filter(predicate: (x: ElementOf<A>, index: number) => unknown): DistributedVector<A> {
    return View.vectorOf(filter(this, this.callback(predicate, View.prototype.filter)));
  }

  /**
   * The count of each of `bins` equal bins over `range`, which defaults to the least and greatest element, or
   * of the bins between the given edges. Only the last bin includes its upper edge. Collective.
   */
  histogram(bins: number | ArrayLike<number>, range?: readonly [low: number, high: number]): Float64Array {
    return histogram(this, bins, range);
  }

  /** A new vector of the indices that would sort the elements, stably. Collective. */
  argsort(options?: SortOptions<ElementOf<A>>): DistributedVector<Float64Array> {
    return View.vectorOf(
      argsort(this, () => checkOptions(options, 'compare').compare, View.prototype.argsort),
    );
  }

  /** A new, block-distributed vector of the distinct elements, ascending. All NaNs count as one. Collective. */
  unique(): DistributedVector<A> {
    return View.vectorOf(unique(this));
  }

  /** @internal */
  [inspect.custom](): string {
    return `View(${this.length}) ${typeName(this.expression.type)}, not computed`;
  }
}

function isExact(options: SumOptions | undefined): boolean {
  return checkBoolean(checkOptions(options, 'exact').exact ?? false, 'exact');
}
