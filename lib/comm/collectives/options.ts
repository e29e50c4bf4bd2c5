import type { OperandOf } from '../../datatype/pack.js';
import type { MpiBuffer } from '../../datatype/region.js';
import type { ArrayOfScalar, Scalar, Widened } from '../../datatype/scalar.js';
import type { Span } from '../../datatype/span.js';
import type { TypedArray } from '../../datatype/typed-array.js';

/** What an op combines, in a reduction of `X`. */
export type ElementOf<X> = X extends Scalar ? Widened<X> : OperandOf<X>;

/** What a reduction of `X` returns. */
export type Reduced<X> = X extends Scalar ? Widened<X> : X;

/** What a gather of `X` returns. */
export type Collected<X> = X extends Scalar ? ArrayOfScalar<X> : X;

/** What a v-collective received: the elements, and how many came from each rank. */
export interface Gathered<B> {
  data: B;
  counts: number[];
}

/** The rank that a collective gathers to or spreads from. */
export interface RootOption {
  /** By default, 0. */
  root?: number;
}

/** `B`'s kind of typed array, over any kind of ArrayBuffer. */
type SameKind<B> = B extends { readonly [Symbol.toStringTag]: infer Kind }
  ? Extract<TypedArray, { readonly [Symbol.toStringTag]: Kind }>
  : never;

/** What can hold a result that would be a `B`: the same numbers in any layout. */
export type OutFor<B> = B | SameKind<B> | (B extends Scalar ? never : B extends Span ? MpiBuffer : Span);

/** Memory for a result, in place of a new array. The call then returns it. */
export interface OutOption<B> {
  /** The input itself makes the call in place. */
  out?: B;
}

/** Each rank's block of a buffer, in elements. */
export interface BlockOptions {
  counts?: ArrayLike<number>;
  /** Where each block starts. By default they follow one another. */
  displacements?: ArrayLike<number>;
}

/** The blocks of an `alltoallv`, in elements. */
export interface AlltoallvOptions<B> extends OutOption<B> {
  /** Give these on every rank or on none. If left out, they are exchanged first. */
  recvCounts?: ArrayLike<number>;
  sendDisplacements?: ArrayLike<number>;
  recvDisplacements?: ArrayLike<number>;
}
