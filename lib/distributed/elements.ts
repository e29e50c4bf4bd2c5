import { isTypedArray } from 'node:util/types';
import { BasicType, basicTypeOf, basicTypes } from '../datatype/basic.js';
import type { Datatype } from '../datatype/datatype.js';
import { RecordType } from '../datatype/record/record.js';
import { RecordArray } from '../datatype/record/record-array.js';
import { stableBufferOf, type TypedArray } from '../datatype/typed-array.js';
import { invalid } from '../runtime/arguments.js';

/** An array that holds elements of a distributed object. */
export type Elements = TypedArray | RecordArray<AnyElements>;

/** Stands for any `Elements` in the type of an operand, whose callbacks make its own type invariant. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type AnyElements = any;

/** The type of a distributed object's elements: a number type or a record type. */
export interface ElementType<A extends Elements = Elements> extends Datatype {
  /** A new array of `length` zeroed elements. Local. */
  array(length: number): A;
}

/** One element of an `A`. */
export type ElementOf<A> = 0 extends 1 & A
  ? AnyElements
  : A extends { get(index: number): infer T }
    ? T
    : A extends BigInt64Array | BigUint64Array
      ? bigint
      : number;

/** What a callback may return for one element of an `A`. Booleans count as 0 and 1. */
export type ResultOf<A> = ElementOf<A> | (A extends TypedArray ? boolean : never);

export function isNumeric(type: ElementType): type is BasicType<TypedArray> {
  return type instanceof BasicType;
}

export const isBigInt = (type: ElementType): boolean => isNumeric(type) && type.isBigInt;
export const isInteger = (type: ElementType): boolean => isNumeric(type) && type.kind !== 'float';

export { checkElementType } from '../window/elements.js';

export function checkNumeric(type: ElementType, call: string): BasicType<TypedArray> {
  if (isNumeric(type)) return type;
  throw new TypeError(`Expected numbers for ${call} but received records: map them to numbers first`);
}

/** The 64-bit type in which sums of `type` are formed. */
export function accumulatorType(type: BasicType<TypedArray>): BasicType<TypedArray> {
  return type.isBigInt ? type : basicTypes.float64;
}

const keys = new WeakMap<ElementType, string>();
let recordTypes = 0;

/** Identifies `type` in cache keys and generated code. A datatype's own name is the user's to change. */
export function typeKey(type: ElementType): string {
  let key = keys.get(type);
  if (!key) {
    key = isNumeric(type) ? `${type.kind}${type.size * 8}` : `record${++recordTypes}`;
    keys.set(type, key);
  }
  return key;
}

/** Describes `type` alike on every rank. */
export function typeName(type: ElementType): string {
  return type instanceof RecordType
    ? `${type.extent}-byte record {${Object.keys(type.fields).join(', ')}}`
    : typeKey(type);
}

/** How many entries of `wordsOf` make one element. */
export function wordsPerElement(type: ElementType): number {
  if (type instanceof RecordType) return type.shape.alignment >= 4 ? type.extent / 4 : type.extent;
  return 1;
}

/** The memory of `array` as a typed array, for copying. */
export function wordsOf(type: ElementType, array: Elements): TypedArray {
  if (!(array instanceof RecordArray)) return array;
  const Words = wordsPerElement(type) < type.extent ? Int32Array : Uint8Array;
  return new Words(array.buffer as ArrayBuffer, array.byteOffset, array.length * wordsPerElement(type));
}

export function elementAt(array: Elements, index: number): unknown {
  return array instanceof RecordArray ? array.get(index) : array[index];
}

export function setElement(
  type: ElementType,
  array: Elements,
  index: number,
  value: unknown,
  name: string,
): void {
  if (array instanceof RecordArray) array.set(index, value);
  else array[index] = convertScalar(type as BasicType, value, name) as never;
}

/** `value` as an element of `type`. Numbers, bigints and booleans are converted where nothing is lost. */
export function convertScalar(type: BasicType<TypedArray>, value: unknown, name: string): number | bigint {
  if (typeof value === 'boolean') value = Number(value);
  else if (typeof value === 'bigint' && type.kind === 'float') {
    if (!Number.isSafeInteger(Number(value))) {
      throw new RangeError(
        `Expected a number for ${name} but received ${value}n, which needs types.int64 or types.uint64`,
      );
    }
    value = Number(value);
  }
  return type.checkScalar(value, name);
}

/** An array of the one element `value`, which must fit `type`. */
export function singleton(type: ElementType, value: unknown, name: string): Elements {
  const array = type.array(1);
  setElement(type, array, 0, value, name);
  return array;
}

/** `values` itself if it is an array of `type`, else a copy in one. Every value must fit. */
export function toElements(type: ElementType, values: unknown, name: string): Elements {
  if (values instanceof RecordArray)
    return values.type === type ? values : toElements(type, [...values], name);
  if (isNumeric(type) && isTypedArray(values) && values instanceof type.ArrayType) {
    stableBufferOf(values, name);
    return values;
  }
  if (!Array.isArray(values) && !isTypedArray(values))
    throw invalid(name, `an array of ${typeName(type)}`, values);
  const elements = type.array(values.length);
  for (let i = 0; i < values.length; i++) setElement(type, elements, i, values[i], name);
  return elements;
}

export const NUMERIC_TYPES: readonly ElementType[] = Object.values(basicTypes);

/** The type that `array` holds. A plain array holds float64, or int64 if it starts with a bigint. */
export function elementTypeOf(array: unknown, name: string): ElementType {
  if (array instanceof RecordArray) return array.type;
  if (Array.isArray(array)) return typeof array[0] === 'bigint' ? basicTypes.int64 : basicTypes.float64;
  const type = isTypedArray(array) ? basicTypeOf(array) : undefined;
  if (type && type.kind !== 'opaque') return type;
  throw invalid(name, 'a typed array, a RecordArray or an array of numbers', array);
}

/** Sets every element of `array` to the one in `value`. */
export function fillWith(type: ElementType, array: Elements, value: Elements): void {
  const words = wordsOf(type, array);
  const width = wordsPerElement(type);
  if (width === 1 || words.length === 0) {
    words.fill(wordsOf(type, value)[0] as never);
    return;
  }
  words.set(wordsOf(type, value) as never);
  for (let filled = width; filled < words.length; filled *= 2) words.copyWithin(filled, 0, filled);
}
