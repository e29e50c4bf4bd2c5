import { checkInteger, invalid, outOfRange } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import type { Datatype } from './datatype.js';
import type { Layout } from './layout/layout.js';
import type { Region } from './region.js';
import { byteLengthOf, byteOffsetOf, kindOf, stableBufferOf, type TypedArray } from './typed-array.js';

/** Where a span lies in its array. */
export interface SpanOptions {
  /** By default, as many elements as fit. */
  count?: number;
  /** Where displacement 0 of the first element is. By default, 0. */
  byteOffset?: number;
}

/** Elements of a datatype whose bytes are known to lie within `memory`. @internal */
export interface Placement {
  readonly type: Datatype;
  readonly count: number;
  /** The data of all the elements. */
  readonly layout: Layout;
  readonly memory: TypedArray;
  readonly buffer: ArrayBufferLike;
  /** Where in `buffer` displacement 0 of the first element is. */
  readonly origin: number;
  /** What calls have made of it so far. */
  region: Region | undefined;
}

/** A buffer whose elements are not plain numbers. */
export abstract class Placed {
  readonly #placement: Placement;

  /** The caller has checked the bounds. @internal */
  constructor(type: Datatype, count: number, memory: TypedArray, byteOffset: number) {
    const buffer = stableBufferOf(memory, 'array');
    const origin = byteOffsetOf(memory) + byteOffset;
    this.#placement = {
      type,
      count,
      layout: type.layoutOf(count),
      memory,
      buffer,
      origin,
      region: undefined,
    };
  }

  /** What was checked when `value` was made, whatever its properties say now. @internal */
  static placementOf(value: unknown): Placement | undefined {
    return typeof value === 'object' && value !== null && #placement in value ? value.#placement : undefined;
  }
}

/** Elements of any datatype in the memory of a typed array. Made by `type.over(array)`. */
export class Span<A extends TypedArray = TypedArray, V = unknown> extends Placed {
  /** The layout of each element. */
  readonly type: Datatype<V>;
  /** The number of elements. */
  readonly count: number;
  /** The array that holds them. */
  readonly array: A;
  /** Where in `array` displacement 0 of the first element is. */
  readonly byteOffset: number;

  /** @internal */
  constructor(type: Datatype<V>, count: number, array: A, byteOffset: number) {
    super(type, count, array, byteOffset);
    this.type = type;
    this.count = count;
    this.array = array;
    this.byteOffset = byteOffset;
    Object.freeze(this);
  }
}

/** How many elements fit in the bytes from `-before` up to `after`. */
function fitting(type: Datatype, before: number, after: number): number {
  const { low, high, size } = type.shape.layout;
  const { extent } = type;
  if (size === 0 || low < -before || high > after) return 0;
  if (extent === 0) return 1;
  return 1 + Math.floor(extent > 0 ? (after - high) / extent : (before + low) / -extent);
}

/** Checks the arguments of `type.over`. @internal */
export function spanOver<A extends TypedArray, V>(
  type: Datatype<V>,
  array: A,
  options?: SpanOptions,
): Span<A, V> {
  const { count: given, byteOffset = 0 } = checkOptions(options, 'count', 'byteOffset');
  if (kindOf(array) === undefined) throw invalid('array', 'a typed array', array);
  const length = byteLengthOf(array);
  // A detached array is reported as that, and not as too short.
  if (length === 0) stableBufferOf(array, 'array');
  checkInteger(byteOffset, 'byteOffset', 0, length);
  let count =
    given === undefined ? fitting(type, byteOffset, length - byteOffset) : checkInteger(given, 'count');
  // Memory that holds not even one element is a mistake, which an empty span would hide.
  if (
    given === undefined &&
    count === 0 &&
    type.size > 0 &&
    (byteOffset < length || byteOffset + type.trueLb < 0) &&
    length > 0
  )
    count = 1;
  const { low, high, size } = type.layoutOf(count);
  if (!Number.isSafeInteger(size)) throw outOfRange('count', 'less than 2^53 bytes of elements', count);
  if (size > 0 && (byteOffset + low < 0 || byteOffset + high > length)) {
    throw new RangeError(
      `Expected a span within the array's ${length} bytes but ${count} × ${type.name} at byteOffset ${byteOffset} reaches from byte ${byteOffset + low} to ${byteOffset + high}`,
    );
  }
  return new Span(type, count, array, byteOffset);
}
