// Matrices from rank 0's memory and from files.
import { resolve } from 'node:path';
import { BasicType, basicTypes } from '../../datatype/basic.js';
import type { TypedArray } from '../../datatype/typed-array.js';
import { checkPath } from '../../file/opening.js';
import { checkBoolean, invalid } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { checkMatrix, copyOf } from './arrays.js';
import { Copies } from './copies.js';
import { runSoon } from './course.js';
import type { Crew } from './crew.js';
import { PlacedMatrix } from './matrix.js';
import { splitEvenly, wholeRange } from './range.js';

export function matrixOf(
  crew: Crew,
  data: TypedArray,
  rows: number,
  cols: number,
  options: { copy?: boolean } | undefined,
): PlacedMatrix<TypedArray> {
  const copies = checkBoolean(checkOptions(options, 'copy').copy ?? true, 'copy');
  const kind = checkMatrix(data, rows, cols);
  crew.dispatcher.assertOpen();
  return new PlacedMatrix(new Copies(crew, kind, wholeRange(rows, cols), copies ? copyOf(data) : data));
}

export async function loadMatrix(
  crew: Crew,
  givenPath: unknown,
  options: { type?: unknown } | undefined,
): Promise<PlacedMatrix<TypedArray>> {
  const { type } = checkOptions(options, 'type');
  if (type !== undefined && !(type instanceof BasicType)) throw invalid('type', 'a number type', type);
  // The workers may run in other directories.
  const path = resolve(checkPath(givenPath));
  const typeName = Object.entries(basicTypes).find(([, basic]) => basic === type)?.[0];
  const { dispatcher, workers } = crew;
  const id = crew.newId();
  dispatcher.assertOpen();
  dispatcher.hold();
  try {
    const [shape] = await runSoon(crew.ask('describe', [[workers[0], path, typeName]]));
    const whole = wholeRange(shape.rows, shape.cols);
    const ranges = splitEvenly(whole, 'rows', workers.length);
    const orders = ranges.map((range, i) => [workers[i], id, path, typeName, shape, range] as const);
    await runSoon(crew.ask('load', orders));
    return new PlacedMatrix(new Copies(crew, shape.kind, whole).adopt(id, ranges, 'rows'));
  } catch (error) {
    for (const rank of workers) crew.tell(rank, 'drop', id);
    throw error;
  } finally {
    dispatcher.letGo();
  }
}
