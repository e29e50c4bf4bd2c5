/** The most rows or columns of a matrix, and the most entries on one rank. */
export const MAX_EXTENT = 2 ** 31 - 1;

/** Some entries of a matrix, with indices from 0, in arrays of one length. */
export interface Triplets {
  readonly rows: Int32Array;
  readonly columns: Int32Array;
  readonly values: Float64Array;
}

export function allocateTriplets(count: number): Triplets {
  return { rows: new Int32Array(count), columns: new Int32Array(count), values: new Float64Array(count) };
}

/** A copy of the first `count`. */
export function firstTriplets({ rows, columns, values }: Triplets, count: number): Triplets {
  return { rows: rows.slice(0, count), columns: columns.slice(0, count), values: values.slice(0, count) };
}
