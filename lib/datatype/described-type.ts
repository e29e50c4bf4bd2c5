import { invalid } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import type { BasicType } from './basic.js';
import type { Contents } from './contents.js';
import type { Datatype } from './datatype.js';
import { type Layout, repeat } from './layout/layout.js';
import { isAscending } from './layout/overlap.js';
import { extentOf, type Shape } from './layout/shape.js';
import { bulkOf, checkLimit, depthOf, MAX_BLOCKS, MAX_DEPTH } from './limits.js';

const isExact = Number.isSafeInteger;

/** All that a builder works out. @internal */
export interface Definition {
  readonly name: string;
  readonly shape: Shape;
  readonly contents: Contents;
  /** The type of all its numbers; undefined if they are mixed. */
  readonly element: BasicType | undefined;
  /** The number or record type that it is made of; undefined if there are several. */
  readonly unit: Datatype | undefined;
  /** The addon's handle, where MPI has this type predefined. */
  readonly id?: number;
  readonly unavailable?: boolean;
  /** Whether the library made it for a call, which exempts it from the limits. */
  readonly isOwn?: boolean;
}

/** What a datatype's builder has fixed: its sizes and bounds in bytes, and what it is made of. Calls are local. */
export abstract class DescribedType extends Handle {
  readonly #depth: number;
  readonly #definition: Definition;
  readonly #size: number;
  readonly #predefinedId: number;
  #name: string;

  /** @internal */
  constructor(define: (self: Datatype) => Definition) {
    super();
    const definition = define(this as unknown as Datatype);
    const { layout, lb, ub } = definition.shape;
    if (
      !(
        isExact(layout.size) &&
        isExact(layout.low) &&
        isExact(layout.high) &&
        isExact(lb) &&
        isExact(ub) &&
        isExact(ub - lb)
      )
    ) {
      throw new RangeError(
        'Expected a datatype of less than 2^53 bytes but received arguments for a larger one',
      );
    }
    this.#depth = depthOf(definition.contents);
    // A call may wrap a user's type in a few more of its own.
    if (!definition.isOwn) {
      const { levels, blocks } = bulkOf(layout);
      checkLimit(levels, 'the nesting of a datatype', MAX_DEPTH);
      checkLimit(blocks, 'the number of blocks that a datatype lists', MAX_BLOCKS);
    }
    this.#definition = definition;
    this.#size = layout.size;
    this.#predefinedId = definition.id ?? -1;
    this.#name = definition.name;
  }

  /** What messages call this type. */
  get name(): string {
    return this.#name;
  }

  set name(name: string) {
    if (typeof name !== 'string') throw invalid('name', 'a string', name);
    this.#name = name;
  }

  /** The bytes of data in one element. */
  get size(): number {
    return this.#size;
  }

  /** Where an element starts. */
  get lb(): number {
    return this.shape.lb;
  }

  /** Where an element ends. */
  get ub(): number {
    return this.shape.ub;
  }

  /** The bytes from the start of one element to the start of the next. */
  get extent(): number {
    return extentOf(this.shape);
  }

  /** Where an element's data start. */
  get trueLb(): number {
    return this.shape.layout.low;
  }

  /** The bytes from an element's first byte of data through its last. */
  get trueExtent(): number {
    return this.shape.layout.high - this.trueLb;
  }

  /** The builder that made this type, with its arguments. */
  get contents(): Contents {
    return Object.freeze(this.#definition.contents);
  }

  /** @internal */
  get shape(): Shape {
    return this.#definition.shape;
  }

  /** How many builders lie between this type and its numbers. @internal */
  get depth(): number {
    return this.#depth;
  }

  /** The type of all its numbers; undefined if they are mixed. @internal */
  get element(): BasicType | undefined {
    return this.#definition.element;
  }

  /** The number or record type that it is made of; undefined if there are several. @internal */
  get unit(): Datatype | undefined {
    return this.#definition.unit;
  }

  /** @internal */
  get isPredefined(): boolean {
    return this.#definition.contents.combiner === 'named';
  }

  /** Whether each byte of data lies after the one before, from element to element too. @internal */
  get isAscending(): boolean {
    return isAscending(this.layoutOf(2));
  }

  /** Whether MPI's own ops know this type. @internal */
  get isMpiPredefined(): boolean {
    return this.#predefinedId >= 0;
  }

  /** The data of `count` elements. They touch the bytes from its `low` up to its `high`. @internal */
  layoutOf(count: number): Layout {
    return repeat(this.shape.layout, count, this.extent);
  }

  /** Whether JavaScript has its numbers. @internal */
  get isAvailable(): boolean {
    return !this.#definition.unavailable;
  }

  /** The addon's handle, or -1 unless `isMpiPredefined`. @internal */
  protected get predefinedId(): number {
    return this.#predefinedId;
  }
}
