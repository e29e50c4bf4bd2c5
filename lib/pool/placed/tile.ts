// A worker's side of `compute`.

import { basicTypes } from '../../datatype/basic.js';
import type { TypedArray } from '../../datatype/typed-array.js';
import { invalid } from '../../runtime/arguments.js';
import { checkMatrix, copyOf } from './arrays.js';
import type { Depot } from './depot.js';
import type { TileRange } from './range.js';

/** Elements in row-major order, with their shape. */
export interface Matrix<A extends TypedArray = Float64Array> {
  data: A;
  rows: number;
  cols: number;
}

/** The part of a matrix that a task gets. `data` is the task's own copy, unless the split was `inPlace`. */
export interface Tile<A extends TypedArray = Float64Array> extends Matrix<A> {
  /** Which tile this is, from 0. */
  index: number;
  /** Where it lies in the matrix. */
  range: TileRange;
}

/** The first argument of a task on tiles. */
export interface TileOrder {
  readonly index: number;
  readonly resultId: number;
  readonly tiles: readonly { position: number; id: number; range: TileRange; inPlace: boolean }[];
}

/** What rank 0 learns of a result. */
export interface ResultShape {
  readonly kind: string;
  readonly rows: number;
  readonly cols: number;
}

function matrixFrom(result: unknown): Matrix<TypedArray> {
  if (typeof result === 'number') return { data: Float64Array.of(result), rows: 1, cols: 1 };
  if (typeof result === 'bigint')
    return { data: BigInt64Array.of(basicTypes.int64.checkScalar(result, 'the result')), rows: 1, cols: 1 };
  if (typeof result === 'object' && result !== null && 'data' in result) return result as Matrix;
  throw invalid('the result', '{data, rows, cols} or a number', result);
}

/** Runs `task` with tiles in the places that the order names, and keeps its result in the depot. */
export async function runOnTiles(
  depot: Depot,
  task: (...args: unknown[]) => unknown,
  [order, ...args]: unknown[],
): Promise<ResultShape> {
  const { index, resultId, tiles } = order as TileOrder;
  for (const { position, id, range, inPlace } of tiles) {
    // Nothing can stop a task from writing to a typed array.
    const data = inPlace ? depot.lend(id) : copyOf(depot.arrays.get(id) as TypedArray);
    args[position] = { data, rows: range.rows, cols: range.cols, index, range };
  }
  const { data, rows, cols } = matrixFrom(await task(...args));
  const kind = checkMatrix(data, rows, cols);
  // The task may use its array again.
  const result = depot.take(kind, data.length);
  result.set(data as never);
  depot.arrays.set(resultId, result);
  return { kind, rows, cols };
}
