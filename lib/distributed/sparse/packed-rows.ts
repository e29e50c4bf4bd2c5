import { types } from '../../datatype/index.js';
import { temporary } from '../temporary.js';
import type { Csr } from './assemble.js';

/**
 * Rows in the narrowest types that lose nothing, since a product takes as long as reading them does.
 * Columns of 16 bits count from the row's own number.
 */
export interface PackedRows {
  readonly offsets: Int32Array;
  readonly columns: Int32Array | Int16Array;
  readonly values: Float64Array | Float32Array;
}

/** What the stored columns of `row` count from. */
export const originOf = ({ columns }: PackedRows, row: number): number =>
  columns.BYTES_PER_ELEMENT === 2 ? row : 0;

function isBanded({ offsets, columns }: Csr): boolean {
  for (let row = 0; row < offsets.length - 1; row++) {
    const start = offsets[row];
    const end = offsets[row + 1];
    if (start < end && Math.max(row - columns[start], columns[end - 1] - row) >= 2 ** 15) return false;
  }
  return true;
}

function relativeColumns({ offsets, columns }: Csr): Int16Array {
  const relative = temporary(types.int16, columns.length);
  for (let row = 0, at = 0; at < columns.length; row++) {
    for (const end = offsets[row + 1]; at < end; at++) relative[at] = columns[at] - row;
  }
  return relative;
}

function fitsFloat32(values: Float64Array): boolean {
  for (let at = 0; at < values.length; at++) if (Math.fround(values[at]) !== values[at]) return false;
  return true;
}

/** `array`, or a copy of it if it is a small enough part of its memory to be worth the time. */
function trimmed<A extends Int32Array | Float64Array>(array: A): A {
  return array.byteLength * 1.25 < array.buffer.byteLength ? (array.slice() as A) : array;
}

/** The columns of each row must be sorted. */
export function packRows(csr: Csr): PackedRows {
  const { offsets, columns, values } = csr;
  const narrow = fitsFloat32(values) ? temporary(types.float32, values.length) : undefined;
  narrow?.set(values);
  return {
    offsets,
    columns: isBanded(csr) ? relativeColumns(csr) : trimmed(columns),
    values: narrow ?? trimmed(values),
  };
}
