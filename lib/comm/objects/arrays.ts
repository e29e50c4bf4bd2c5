// The memory of typed arrays in an object. A large one travels as a part of its own, beside the encoding.
import { uninitialized } from '../../datatype/allocation.js';
import { bufferOf, byteLengthOf, bytesOf, kindOf, type TypedArray } from '../../datatype/typed-array.js';

/** From this size on, a message of its own costs less than two more copies. */
export const LARGE_BYTES = 32 * 1024;

/** A position here stands for the kind on the wire. */
export const VIEW_KINDS = [
  'DataView',
  'Int8Array',
  'Uint8Array',
  'Uint8ClampedArray',
  'Int16Array',
  'Uint16Array',
  'Int32Array',
  'Uint32Array',
  'Float32Array',
  'Float64Array',
  'BigInt64Array',
  'BigUint64Array',
  'Float16Array',
];

type ViewConstructor = (new (
  buffer: unknown,
  byteOffset?: number,
  length?: number,
) => ArrayBufferView) & { BYTES_PER_ELEMENT?: number };

/** The constructor of the kind at `position`. */
export const viewConstructor = (position: number): ViewConstructor =>
  (globalThis as Record<string, unknown>)[VIEW_KINDS[position]] as ViewConstructor;

/** A copy of all of `buffer`, which `recycle` can take back. */
export function copyOf(buffer: ArrayBufferLike): ArrayBuffer {
  const copy = uninitialized(buffer.byteLength, 0);
  // Doubles, because a byte array stops at 4 GiB on Node 20. Copying within one type keeps every bit.
  const words = Math.floor(buffer.byteLength / 8);
  new Float64Array(copy, 0, words).set(new Float64Array(buffer, 0, words));
  new Uint8Array(copy, 8 * words).set(new Uint8Array(buffer, 8 * words));
  return copy;
}

/** Gives the memory that is sent for a large buffer: `copyOf`, or the buffer itself. */
export type Keep = (buffer: ArrayBufferLike) => ArrayBuffer;

const IS_PART = 0x80;

/** Writes a typed array that fills its buffer: its kind, then its bytes or its position in `large`. */
export function packArray(array: TypedArray, large: ArrayBufferLike[], keep: Keep): Uint8Array {
  const kind = VIEW_KINDS.indexOf(kindOf(array) as string);
  const length = byteLengthOf(array);
  const isPart = length >= LARGE_BYTES;
  const bytes = Buffer.allocUnsafe(1 + (isPart ? 4 : length));
  bytes[0] = isPart ? kind | IS_PART : kind;
  if (isPart) bytes.writeUInt32LE(large.push(keep(bufferOf(array))) - 1, 1);
  else bytes.set(bytesOf(array), 1);
  return bytes;
}

/** Reads what `packArray` wrote. */
export function unpackArray(bytes: Uint8Array, large: readonly ArrayBufferLike[]): ArrayBufferView {
  const View = viewConstructor(bytes[0] & ~IS_PART);
  const rest = bytes.subarray(1);
  return new View(bytes[0] & IS_PART ? large[Buffer.from(rest).readUInt32LE()] : new Uint8Array(rest).buffer);
}
