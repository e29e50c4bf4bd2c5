import { addon } from './addon.js';

/** The local loop of native/kernels/sparse.cc. */
export const sparseKernels = addon as {
  /**
   * Sets the elements `start` … `end` of y to those rows' products with `x`, and returns their dot product with
   * `weights`. With ascending `rows`, the product of row i is instead added to `y[rows[i]]`.
   * Columns of 16 bits count from i. The caller vouches that `offsets` ascend and that columns are below `width`.
   * `bands` are those of `PackedRows`, and none may cross `start` or `end`.
   */
  multiplyRows(
    start: number,
    end: number,
    offsets: Int32Array,
    columns: Int32Array | Int16Array,
    values: Float64Array | Float32Array,
    width: number,
    x: Float64Array,
    y: Float64Array,
    weights?: Float64Array,
    bands?: Int32Array,
    rows?: Int32Array,
  ): number;
};
