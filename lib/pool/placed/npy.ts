// A worker's own reading of a `.npy` file.
import { self } from '../../comm/world.js';
import { BasicType, basicTypeOf, basicTypes } from '../../datatype/basic.js';
import { bytesOf, type TypedArray } from '../../datatype/typed-array.js';
import { packed } from '../../distributed/grid/box.js';
import { copyCells } from '../../distributed/grid/copy.js';
import { Field } from '../../distributed/grid/kernel.js';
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

/** Fills `data` with `range` of a file in Fortran order, whose columns have `height` elements. */
function readColumns(reader: NpyReader, height: number, range: TileRange, data: TypedArray): void {
  const type = basicTypeOf(data);
  const room = type.array(Math.min(data.length, PIECE_LENGTH));
  const whole = new Field(type, data, packed({ starts: [0, 0], shape: [range.rows, range.cols] }), [0, 0]);
  // The rows of these pieces are the matrix's columns.
  for (const piece of piecesOf(wholeRange(range.cols, range.rows), PIECE_LENGTH)) {
    const { rowStart: left, colStart: top, rows: count, cols: length } = piece;
    const together = length === height ? count : 1;
    for (let col = 0; col < count; col += together) {
      const columns = room.subarray(col * length, (col + together) * length);
      reader.read((left + col) * height + range.rowStart + top, bytesOf(columns));
    }
    const block = { starts: [top, left], shape: [length, count], origin: 0, strides: [1, length] };
    copyCells(block, new Field(type, room, block, [0, 0]), whole);
  }
}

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
    if (reader.header.isFortranOrder) readColumns(reader, rows, range, data);
    else {
      for (const { colStart: at, cols: length } of piecesOf(wholeRange(1, data.length), PIECE_LENGTH))
        reader.read(range.rowStart * cols + at, bytesOf(data.subarray(at, at + length)));
    }
    return data;
  });
}
