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
};
