import { inspect } from 'node:util';
import { types } from '../datatype/index.js';
import { checkFunction, checkInteger, invalid } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import { getElement, putElement, readRange, writeRange } from './access.js';
import { assign } from './algorithms/assign.js';
import { gatherAt, scatterAt } from './algorithms/indexed.js';
import {
  checkNumeric,
  convertScalar,
  type ElementOf,
  type Elements,
  elementAt,
  type ResultOf,
  toElements,
  typeName,
} from './elements.js';
import type { Indices } from './exchange/locate.js';
import type { Region } from './layout/region.js';
import { checkRange } from './lazy-view.js';
import type { ElementOp } from './loop/combiner.js';
import { call, index, operation, scalar } from './loop/expression.js';
import { preview } from './preview.js';
import { sort } from './sort/sort.js';
import { StoredView } from './stored-view.js';
import { unfilled } from './temporary.js';
import type { SortOptions } from './view.js';

/** Consecutive elements on one rank. */
export interface Segment<A> {
  rank: number;
  /** The index of the first. */
  start: number;
  length: number;
  /** The elements themselves, if they are on this rank. */
  local?: A;
}

/** Iteration fetches about this much at a time. */
const ITERATION_BYTES = 1 << 16;

/** A vector or a slice of one. Indices count from its own start. */
export class WritableView<A extends Elements = Float64Array> extends StoredView<A> {
  /** @internal */
  get region(): Region {
    return this.store.region(this.expression.start, this.length);
  }

  /** This rank's elements, in index order: the memory itself, not a copy. Local. */
  get local(): A {
    const { region, store } = this;
    const offset = store.storage.offsetOf(region.rank, region.first);
    return store.array.subarray(offset, offset + region.count) as A;
  }

  /** The index of `local[i]`. Local. */
  globalIndex(i: number): number {
    const { region } = this;
    return region.indexOf(checkInteger(i, 'i', 0, region.count - 1));
  }

  /** The rank that holds element `index`. Local. */
  owner(index: number): number {
    return this.store.layout.partition.owner(this.#resolve(index));
  }

  /** Where the elements lie, in index order. Ranks without elements have no segment. Local. */
  segments(): Segment<A>[] {
    const { region, local } = this;
    const segments: Segment<A>[] = [];
    for (let start = 0, nth = 0; start < region.length; ) {
      const rank = region.partition.owner(region.start + start);
      const length = Math.min(region.length - start, region.partition.runLength(region.start + start));
      if (rank !== region.rank) segments.push({ rank, start, length });
      else {
        segments.push({ rank, start, length, local: local.subarray(nth, nth + length) as A });
        nth += length;
      }
      start += length;
    }
    return segments;
  }

  /** The same memory, from `start` up to but not including `end`. Negative bounds count from the end. Local. */
  override slice(start?: number, end?: number): WritableView<A> {
    const [from, to] = checkRange(start, end, this.length);
    return new WritableView(this.store, this.expression.start + from, to - from);
  }

  #resolve(index: number): number {
    const { start } = this.expression;
    this.store.checkRange(start, this.length);
    return start + checkInteger(index, 'index', 0, this.length - 1);
  }

  /** One element. One-sided. */
  get(index: number): ElementOf<A> {
    return getElement(this.store, this.#resolve(index)) as ElementOf<A>;
  }

  /** Overwrites one element, which is in place on return. One-sided. */
  set(index: number, value: ElementOf<A>): void {
    putElement(this.store, this.#resolve(index), value);
  }

  /** A copy of the elements from `start` up to but not including `end`. One-sided. */
  read(start?: number, end?: number): A {
    const [from, to] = checkRange(start, end, this.length);
    const elements = unfilled(this.expression.type, to - from);
    readRange(this.store, this.region.start + from, elements);
    return elements as A;
  }

  /** Overwrites the elements from `start` on with `values`, which are in place on return. One-sided. */
  write(start: number, values: A | ArrayLike<ElementOf<A>>): void {
    const elements = toElements(this.expression.type, values, 'values');
    checkInteger(start, 'start', 0, this.length);
    checkInteger(elements.length, `the number of values from index ${start} on`, 0, this.length - start);
    writeRange(this.store, this.region.start + start, elements);
  }

  /** All elements, fetched a block at a time. One-sided. */
  *[Symbol.iterator](): Generator<ElementOf<A>, void> {
    const step = Math.ceil(ITERATION_BYTES / this.expression.type.extent);
    for (let start = 0; start < this.length; start += step) {
      const block = this.read(start, Math.min(this.length, start + step));
      for (let i = 0; i < block.length; i++) yield elementAt(block, i) as ElementOf<A>;
    }
  }

  /** Sets element `i` to `start + i`. Collective. */
  iota(start: number | bigint = 0): this {
    assign('iota', this, () => {
      const type = checkNumeric(this.expression.type, 'iota');
      if (typeof start !== 'number' && typeof start !== 'bigint')
        throw invalid('start', 'a number or a bigint', start);
      // Both ends are checked first, so that a range that does not fit overwrites nothing.
      const first = convertScalar(type, start, 'start');
      const steps = Math.max(0, this.length - 1);
      convertScalar(
        type,
        typeof first === 'bigint' ? first + BigInt(steps) : first + steps,
        'the last element',
      );
      return operation('add', [scalar(type.isBigInt ? type : types.float64, first), index()]);
    });
    return this;
  }

  /** Sets each element to `fn(index)`, which runs on the rank that holds it. Collective. */
  generate(fn: (index: number) => ResultOf<A>): this {
    const callback = this.callback(fn, WritableView.prototype.generate);
    assign('generate', this, () => {
      checkFunction(fn, 'fn');
      return call(callback, []);
    });
    return this;
  }

  /** Sorts in place, stably. Each rank keeps its number of elements. Collective. */
  sort(options?: SortOptions<ElementOf<A>>): this {
    sort(this, () => checkOptions(options, 'compare').compare, WritableView.prototype.sort);
    return this;
  }

  /** The elements at `indices`, which each rank chooses for itself. Collective. */
  gatherAt(indices: Indices): A {
    return gatherAt(this, indices) as A;
  }

  /**
   * Combines `values[i]` into the element at `indices[i]`; each rank passes its own. Entries apply in rank
   * order, then in list order, so with `'replace'` the highest rank's last entry wins. Collective.
   */
  scatterAt(
    indices: Indices,
    values: A | ArrayLike<ElementOf<A>>,
    options?: { op?: ElementOp<ElementOf<A>> | 'replace' },
  ): this {
    scatterAt(
      this,
      indices,
      values,
      () => checkOptions(options, 'op').op ?? 'replace',
      WritableView.prototype.scatterAt,
    );
    return this;
  }

  /** Shows only what this rank knows, so that logging is not collective. @internal */
  override [inspect.custom](): string {
    const { store, team } = this;
    const name = this.constructor === WritableView ? 'Slice' : 'DistributedVector';
    const title = `${name}(${this.length}) ${typeName(store.type)}`;
    if (!store.isUsable || this.expression.start + this.length > store.length) return `${title}, freed`;
    return `${title}, ${store.layout.distribution ?? 'grid'}; on rank ${team.rank} of ${team.size}: ${preview(store, this.region)}`;
  }
}
