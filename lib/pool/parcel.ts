// A list of values in one message. Each is copied on its own and at once, so that the tasks of a batch share
// no objects, and a buffer that is reused for every input or result arrives with each of its contents.
import { decode, encode } from '../comm/objects/codec.js';
import {
  type Envelope,
  Format,
  NO_PARTS,
  PREFIX_BYTES,
  recycleArrays,
  seal,
  writePrefix,
} from '../comm/objects/envelope.js';
import { kindOf, type TypedArray } from '../datatype/typed-array.js';

/** A value as it was when it was packed. */
export type Packed = number | undefined | Envelope;

enum Kind {
  nothing,
  number,
  encoded,
}

const NUMBER_BYTES = 9;

/** A view would otherwise take its whole buffer along. */
function trimmed(value: unknown): unknown {
  if (kindOf(value) === undefined) return value;
  const array = value as TypedArray;
  if (array.byteLength === array.buffer.byteLength) return array;
  return Object.getPrototypeOf(Uint8Array.prototype).slice.call(array);
}

/** A snapshot of `value`. Throws if `structuredClone` would. */
export function pack(value: unknown): Packed {
  return typeof value === 'number' || value === undefined ? value : encode(trimmed(value));
}

const inlineBytes = (value: Packed): number =>
  NUMBER_BYTES + (typeof value === 'object' ? value.end - value.start : 0);

/** The bytes that a value takes in a parcel. */
export function sizeOf(value: Packed): number {
  let size = inlineBytes(value);
  if (typeof value === 'object') for (const part of value.parts) size += part.byteLength;
  return size;
}

/** Gives the copies of a value's large arrays to the next `pack`, once they have been delivered for good. */
export function release(value: Packed): void {
  if (typeof value === 'object') recycleArrays(value);
}

/** One message of `values`. */
export function wrap(values: readonly Packed[]): Envelope {
  let length = PREFIX_BYTES + 1;
  for (const value of values) length += inlineBytes(value);
  const bytes = Buffer.allocUnsafe(length).fill(0);
  const view = new DataView(bytes.buffer, bytes.byteOffset, length);
  const large: ArrayBufferLike[] = [];
  writePrefix(bytes, 0, Format.plain);
  let at = PREFIX_BYTES + 1;
  for (const value of values) {
    if (typeof value === 'number') {
      bytes[at] = Kind.number;
      view.setFloat64(at + 1, value, true);
    } else if (value !== undefined) {
      const { bytes: head, start, end, parts } = value;
      bytes[at] = Kind.encoded;
      view.setUint32(at + 1, end - start, true);
      view.setUint32(at + 5, parts.length, true);
      bytes.set(new Uint8Array(head.buffer, head.byteOffset + start, end - start), at + NUMBER_BYTES);
      for (const part of parts) large.push(part);
    }
    at += inlineBytes(value);
  }
  return seal(bytes, 0, length, large);
}

/** The values of a message that has arrived, still packed. They refer to its memory. */
export function unwrap(envelope: Envelope): Packed[] {
  const { parts } = envelope;
  const bytes = parts.length === 0 ? envelope.bytes : Buffer.from(parts[0]);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const values: Packed[] = [];
  let nextPart = 1;
  for (let at = PREFIX_BYTES + 1; at < bytes.length; ) {
    const start = at + NUMBER_BYTES;
    let end = start;
    if (bytes[at] === Kind.number) values.push(view.getFloat64(at + 1, true));
    else if (bytes[at] === Kind.nothing) values.push(undefined);
    else {
      end += view.getUint32(at + 1, true);
      const count = view.getUint32(at + 5, true);
      values.push({ bytes, start, end, parts: count ? parts.slice(nextPart, nextPart + count) : NO_PARTS });
      nextPart += count;
    }
    at = end;
  }
  return values;
}

/** The value that was packed. */
export const unpack = (value: Packed): unknown => (typeof value === 'object' ? decode(value) : value);
