import { addon } from './addon.js';

/** The local loops of native/kernels/. Arrays that go together have one type and one length. */
export const kernels = addon as {
  /** Sorts `keys` stably, ascending and with NaN last, and `indices` with them. Overwrites the spare arrays. */
  sortKeys(
    keys: ArrayBufferView,
    spare: ArrayBufferView,
    indices?: Float64Array,
    spareIndices?: Float64Array,
  ): void;
  /** Merges the sorted runs `start` … `middle` and `middle` … `end` of `from` into the same places of `to`. */
  mergeKeys(
    from: ArrayBufferView,
    to: ArrayBufferView,
    fromIndices: Float64Array | undefined,
    toIndices: Float64Array | undefined,
    start: number,
    middle: number,
    end: number,
  ): void;
  /**
   * Sums up to 2^20 elements of `a`, or their products with those of `b`, whose elements must not be 64-bit
   * integers. The sum is `result[0] * 2^32 + result[1]`, exactly for integers; for floats `result[0]` is 0.
   */
  sumRange(count: number, result: Float64Array, a: ArrayBufferView, offset: number, ...b: unknown[]): void;
  /** Where, counted from `offset`, the first NaN is, or else the first least or greatest element. */
  findExtreme(count: number, isMax: boolean, array: ArrayBufferView, offset: number): number;
};
