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
  /**
   * The start and end of each run of rows that have the columns of the row above, plus one, as a mesh gives them.
   * Their values lie diagonal by diagonal in each group of eight rows, for vector instructions.
   */
  readonly bands: Int32Array;
}

const GROUP = 8;
/** No band crosses a multiple of this many rows. */
export const SECTION = 2 ** 15;

/** What the stored columns of `row` count from. */
export const originOf = ({ columns }: PackedRows, row: number): number =>
  columns.BYTES_PER_ELEMENT === 2 ? row : 0;

function isNearDiagonal({ offsets, columns }: Csr): boolean {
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

function bandsOf({ offsets, columns }: Csr): Int32Array {
  const height = offsets.length - 1;
  const bounds: number[] = [];
  for (let first = 0, row = 1; first < height; first = row++) {
    const length = offsets[first + 1] - offsets[first];
    for (; row < height && row % SECTION !== 0 && offsets[row + 1] - offsets[row] === length; row++) {
      let at = offsets[row];
      const end = at + length;
      while (at < end && columns[at] === columns[at - length] + 1) at++;
      if (at < end) break;
    }
    if (row - first >= GROUP && length > 0) bounds.push(first, row - ((row - first) % GROUP));
  }
  return Int32Array.from(bounds);
}

/** Reorders the values of the bands from rows to diagonals, or back. */
function turnGroups(offsets: Int32Array, bands: Int32Array, values: Float64Array, isBack: boolean): void {
  let group = new Float64Array(0);
  for (let n = 0; n < bands.length; n += 2) {
    const length = offsets[bands[n] + 1] - offsets[bands[n]];
    const size = GROUP * length;
    const height = isBack ? length : GROUP;
    const width = isBack ? GROUP : length;
    if (group.length < size) group = new Float64Array(size);
    for (let at = offsets[bands[n]], end = offsets[bands[n + 1]]; at < end; ) {
      for (let i = 0; i < size; i++) group[i] = values[at + i];
      for (let j = 0; j < width; j++) for (let i = 0; i < height; i++) values[at++] = group[i * width + j];
    }
  }
}

/** The values row by row, which may be the stored ones. */
export function valuesByRow({ offsets, bands, values }: PackedRows): Float64Array | Float32Array {
  if (bands.length === 0) return values;
  const copy = temporary(types.float64, values.length);
  copy.set(values);
  turnGroups(offsets, bands, copy, true);
  return copy;
}

/** Takes over `csr`, in which the columns of each row must be sorted. */
export function packRows(csr: Csr): PackedRows {
  const { offsets, columns, values } = csr;
  const bands = bandsOf(csr);
  turnGroups(offsets, bands, values, false);
  const narrow = fitsFloat32(values) ? temporary(types.float32, values.length) : undefined;
  narrow?.set(values);
  return {
    offsets,
    columns: isNearDiagonal(csr) ? relativeColumns(csr) : trimmed(columns),
    values: narrow ?? trimmed(values),
    bands,
  };
}
