// The start of a `.npy` file: a magic string, a version, and a Python dictionary that describes the array.
import type { Datatype } from '../../datatype/datatype.js';
import { type Dtype, descrOf, isShape, parseDescr, type StoredType } from './dtype.js';
import { type Literal, parseLiteral } from './literal.js';

const MAGIC = Buffer.from('\x93NUMPY', 'latin1');
const ALIGNMENT = 64;
/** As in NumPy. */
const MAX_AXES = 64;
const MAX_HEADER_BYTES = 2 ** 20;

/** The bytes that give a header's length. */
export const PREAMBLE_BYTES = 12;

/** What a file holds. */
export interface Header {
  readonly dtype: Dtype & { type: Datatype };
  readonly shape: readonly number[];
  readonly length: number;
  /** Whether the first axis changes fastest, in a way that differs from C order. */
  readonly isFortranOrder: boolean;
  readonly dataOffset: number;
}

const textStart = (version: number): number => (version === 1 ? 10 : 12);

function foreign(preamble: Buffer): string {
  if (preamble.length === 0) return 'it is empty';
  const opening = preamble.toString('latin1');
  if (opening.startsWith('PK'))
    return 'it is a zip archive, such as a .npz file. Unzip it, and load one of its arrays';
  if (opening.startsWith('\x1f\x8b')) return 'it is compressed with gzip. Unpack it first';
  if (/N\0?U\0?M/.test(opening))
    return 'it is a .npy file that has been damaged, perhaps by saving it as text';
  return `it is not a .npy file: it starts with ${JSON.stringify(opening)}`;
}

/** The bytes of the whole header, given the first `PREAMBLE_BYTES` of the file or all that it has. */
export function headerLength(preamble: Buffer): number {
  const known = Math.min(preamble.length, MAGIC.length);
  if (known === 0 || !preamble.subarray(0, known).equals(MAGIC.subarray(0, known))) {
    throw new SyntaxError(foreign(preamble));
  }
  if (preamble.length < PREAMBLE_BYTES) throw new RangeError('it is truncated: it ends inside its header');
  const [major, minor] = preamble.subarray(6);
  if (major < 1 || major > 3 || minor !== 0) {
    throw new RangeError(`it has format version ${major}.${minor}, and only 1.0, 2.0 and 3.0 are known`);
  }
  const length = major === 1 ? preamble.readUInt16LE(8) : preamble.readUInt32LE(8);
  if (length > MAX_HEADER_BYTES)
    throw new RangeError(`its header has ${length} bytes, over ${MAX_HEADER_BYTES}`);
  return textStart(major) + length;
}

function dictionaryIn(text: string): Map<Literal, Literal> {
  try {
    // Line ends that were converted would shift the data without this check.
    if (!text.endsWith('\n'))
      throw new SyntaxError('it does not end with a newline. Was the file copied as text?');
    const literal = parseLiteral(text);
    if (literal instanceof Map) return literal;
    throw new SyntaxError('it is no dictionary');
  } catch (error) {
    throw new SyntaxError(`its header is damaged: ${(error as Error).message}`);
  }
}

/** Reads the header in `bytes`, and checks that a file of `byteLength` holds what it describes. */
export function parseHeader(bytes: Buffer, byteLength: number): Header {
  const dataOffset = headerLength(bytes);
  if (bytes.length < dataOffset) throw new RangeError('it is truncated: it ends inside its header');
  const version = bytes[6];
  const fields = dictionaryIn(
    bytes.toString(version === 3 ? 'utf8' : 'latin1', textStart(version), dataOffset),
  );
  const [shape, fortranOrder] = [fields.get('shape'), fields.get('fortran_order')];
  if (!isShape(shape)) throw new SyntaxError("its header has no valid 'shape'");
  if (shape.length > MAX_AXES) throw new RangeError(`its array has ${shape.length} axes, over ${MAX_AXES}`);
  if (typeof fortranOrder !== 'boolean') throw new SyntaxError("its header has no valid 'fortran_order'");
  const dtype = parseDescr(fields.get('descr'));
  const length = shape.includes(0) ? 0 : shape.reduce((a, b) => a * b, 1);
  const needed = dataOffset + length * dtype.extent;
  if (byteLength < needed) {
    throw new RangeError(
      `it is truncated: shape (${shape.join(', ')}) needs ${needed} bytes, and it has ${byteLength}`,
    );
  }
  const isFortranOrder = fortranOrder && shape.filter((extent) => extent > 1).length > 1;
  return { dtype, shape, length, isFortranOrder, dataOffset };
}

/** The header of an array in C order, in the oldest version that can hold it. */
export function formatHeader(type: StoredType, shape: readonly number[]): Buffer {
  const extents = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const text = `{'descr': ${descrOf(type)}, 'fortran_order': False, 'shape': (${extents}), }`;
  const bytes = Buffer.byteLength(text);
  const version = bytes > text.length ? 3 : bytes + ALIGNMENT < 2 ** 16 ? 1 : 2;
  const start = textStart(version);
  const header = Buffer.alloc(Math.ceil((start + bytes + 1) / ALIGNMENT) * ALIGNMENT, ' ');
  header.set([...MAGIC, version, 0]);
  header.writeUIntLE(header.length - start, 8, start - 8);
  header.write(text, start);
  header.write('\n', header.length - 1);
  return header;
}
