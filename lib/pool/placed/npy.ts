// A worker's own reading of a `.npy` file.
import { self } from '../../comm/world.js';
import { BasicType, basicTypes } from '../../datatype/basic.js';
import { bytesOf, type TypedArray } from '../../datatype/typed-array.js';
import { NpyReader } from '../../file/npy/reader.js';
import { newArray } from './arrays.js';
import { areaOf, piecesOf, type TileRange, wholeRange } from './range.js';

/** The matrix in a file. */
export interface FileShape {
  readonly kind: string;
  readonly rows: number;
  readonly cols: number;
}

const PIECE_LENGTH = 2 ** 20;

function withFile<T>(
  path: string,
  type: string | undefined,
  use: (reader: NpyReader, shape: FileShape) => T,
): T {
  return NpyReader.with(self().internal(), path, basicTypes[type as 'float64'], (reader) => {
    const shape = reader.explain(() => {
      const [rows = 1, cols = 1, ...more] = reader.header.shape;
      if (more.length > 0) throw new RangeError(`it has ${2 + more.length} axes, and a matrix has at most 2`);
      if (!(reader.type instanceof BasicType))
        throw new TypeError('it holds records or complex numbers, and a matrix holds plain numbers');
      return { kind: (reader.type.ArrayType as unknown as { name: string }).name, rows, cols };
    });
    return use(reader, shape);
  });
}

export const describeFile = (path: string, type: string | undefined): FileShape =>
  withFile(path, type, (_, shape) => shape);

/** Reads the rows in `range`, from a file that should have the shape `expected`. */
export function readRows(
  path: string,
  type: string | undefined,
  expected: FileShape,
  range: TileRange,
): TypedArray {
  return withFile(path, type, (reader, { kind, rows, cols }) => {
    reader.explain(() => {
      if (kind !== expected.kind || rows !== expected.rows || cols !== expected.cols)
        throw new RangeError('it differs from one worker to another, or changed while it was being read');
    });
    const data = newArray(kind, areaOf(range));
    if (reader.header.isFortranOrder) {
      const column = newArray(kind, range.rows);
      for (let col = 0; col < cols; col++) {
        reader.read(col * rows + range.rowStart, bytesOf(column));
        for (let row = 0; row < range.rows; row++) data[row * cols + col] = column[row];
      }
    } else {
      for (const { colStart: at, cols: length } of piecesOf(wholeRange(1, data.length), PIECE_LENGTH))
        reader.read(range.rowStart * cols + at, bytesOf(data.subarray(at, at + length)));
    }
    return data;
  });
}
