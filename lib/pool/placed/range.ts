// Rectangles of a matrix.
import { blockBounds } from '../../comm/block-range.js';
import { checkInteger, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';

/** A rectangle of a matrix. */
export interface TileRange {
  readonly rowStart: number;
  readonly colStart: number;
  readonly rows: number;
  readonly cols: number;
}

export type Axis = 'rows' | 'cols';
export type Reduction = 'add' | 'min' | 'max';
/** How tiles make up a matrix: one below another, side by side, or element by element. */
export type Combine = Axis | Reduction;

export const isAxis = (combine: unknown): combine is Axis => combine === 'rows' || combine === 'cols';

export function checkCombine(combine: unknown): Combine {
  if (isAxis(combine) || combine === 'add' || combine === 'min' || combine === 'max') return combine;
  throw outOfRange('combine', "'rows', 'cols', 'add', 'min' or 'max'", combine);
}

export const wholeRange = (rows: number, cols: number): TileRange => ({
  rowStart: 0,
  colStart: 0,
  rows,
  cols,
});

export const areaOf = ({ rows, cols }: TileRange): number => rows * cols;

/** The rows or columns of `whole` from `start` on. */
export const band = (whole: TileRange, axis: Axis, start: number, length: number): TileRange =>
  axis === 'rows' ? { ...whole, rowStart: start, rows: length } : { ...whole, colStart: start, cols: length };

/** Even shares of `whole` for up to `workers`. None is empty, unless the matrix is. */
export function splitEvenly(whole: TileRange, axis: Axis, workers: number): TileRange[] {
  const count = Math.max(1, Math.min(workers, whole[axis]));
  return Array.from({ length: count }, (_, index) => {
    const { start, end } = blockBounds(whole[axis], index, count);
    return band(whole, axis, start, end - start);
  });
}

export const sameRange = (a: TileRange, b: TileRange): boolean =>
  a.rowStart === b.rowStart && a.colStart === b.colStart && a.rows === b.rows && a.cols === b.cols;

/** The elements in both, or undefined if there are none. */
export function intersect(a: TileRange, b: TileRange): TileRange | undefined {
  const [rowStart, colStart] = [Math.max(a.rowStart, b.rowStart), Math.max(a.colStart, b.colStart)];
  const rows = Math.min(a.rowStart + a.rows, b.rowStart + b.rows) - rowStart;
  const cols = Math.min(a.colStart + a.cols, b.colStart + b.cols) - colStart;
  return rows > 0 && cols > 0 ? { rowStart, colStart, rows, cols } : undefined;
}

/** `range` in pieces of at most `limit` elements. */
export function* piecesOf(range: TileRange, limit: number): Generator<TileRange> {
  if (areaOf(range) === 0) return;
  const width = Math.min(range.cols, limit);
  const height = Math.floor(limit / width);
  for (let row = 0; row < range.rows; row += height) {
    for (let col = 0; col < range.cols; col += width) {
      const [rows, cols] = [Math.min(height, range.rows - row), Math.min(width, range.cols - col)];
      yield { rowStart: range.rowStart + row, colStart: range.colStart + col, rows, cols };
    }
  }
}

/** Checks a range of `whole`. What it leaves out reaches to the matrix's edges. */
export function checkRange(range: Partial<TileRange> | undefined, whole: TileRange): TileRange {
  const given = checkOptions(range, 'rowStart', 'colStart', 'rows', 'cols');
  const rowStart = checkInteger(given.rowStart ?? 0, 'rowStart', 0, whole.rows);
  const colStart = checkInteger(given.colStart ?? 0, 'colStart', 0, whole.cols);
  const [rows, cols] = [whole.rows - rowStart, whole.cols - colStart];
  return {
    rowStart,
    colStart,
    rows: checkInteger(given.rows ?? rows, 'rows', 0, rows),
    cols: checkInteger(given.cols ?? cols, 'cols', 0, cols),
  };
}
