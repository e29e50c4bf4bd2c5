// The element types of results, as the compiler infers them.
import type { ElementOf, ElementType } from './elements.js';

type Floats = Float32Array | Float64Array;
type BigInts = BigInt64Array | BigUint64Array;
type SignedIntegers = Int8Array | Int16Array | Int32Array | BigInt64Array;

/** What sums of an `A` are kept in: 64-bit integers and records keep their type, and all else becomes float64. */
export type Totals<A> = ElementOf<A> extends number ? Float64Array : A;

/** What a scan of an `A` gives. The built-in ops that cannot outgrow a type keep it. A function's name is `string`. */
export type Scanned<A, Name> = string extends Name ? Totals<A> : Name extends 'sum' | 'prod' ? Totals<A> : A;

type WithNumber<A, N extends number> = A extends BigInts
  ? number extends N
    ? A | Float64Array
    : `${N}` extends `${bigint}`
      ? A
      : Float64Array
  : Float64Array;

type WithElements<A, B> = B extends Floats
  ? Float64Array
  : [Extract<A | B, BigInts>] extends [never]
    ? Float64Array
    : [Extract<A | B, SignedIntegers>] extends [never]
      ? BigUint64Array
      : BigInt64Array;

/**
 * What arithmetic on an `A` and `Other` gives. Whole numbers with a 64-bit integer among them stay exact, and all
 * else is computed in float64. For a number that is not a literal, only running the program tells which.
 */
export type Arithmetic<A, Other = 0> = A extends Floats
  ? Float64Array
  : Other extends number
    ? WithNumber<A, Other>
    : Other extends bigint
      ? WithElements<A, A extends BigUint64Array ? A : BigInt64Array>
      : Other extends { type: ElementType<infer B> }
        ? WithElements<A, B>
        : never;
