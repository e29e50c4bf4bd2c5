// How an object travels: one head, which is the encoded value or else lists the sizes of parts that follow it.
import { fresh, freshUninitialized, recycle } from '../../datatype/allocation.js';
import { MpiError } from '../../runtime/errors.js';

/** The first byte of every head. */
const MARK = 0xc1;
/** The mark and the format. */
export const PREFIX_BYTES = 2;
/** Every MPI sends a head of this size eagerly, so receiving one never waits for its sender. */
export const HEAD_LIMIT = 4000;
/** Parts are cut into messages that MPI's `int` can count. */
const PIECE_BYTES = 2 ** 30;

/** What follows the prefix. */
export enum Format {
  /** MessagePack. */
  plain = 1,
  /** MessagePack with msgpackr's records. */
  records,
  /** An outline in MessagePack, and the data that fill it. */
  repeated,
  /** V8's format. */
  cloned,
  /** Float64 sizes, from byte 8: the encoded value's, then each large ArrayBuffer's. */
  manifest,
  /** Nothing: the manifest is too long for a head, and is the next message. */
  notice,
}

/** An object, encoded. The head is `bytes` from `start` to `end`. */
export interface Envelope {
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
  readonly parts: readonly ArrayBufferLike[];
}

export const NO_PARTS: readonly ArrayBufferLike[] = [];

/** Memory for heads, with the view of it that the decoders use. */
export type HeadBuffer = Buffer & { dataView: DataView };

/** Zeroed memory from which many heads will be decoded. */
export function headBuffer(length: number): HeadBuffer {
  const bytes = Buffer.alloc(length);
  // msgpackr reads this for every message, and the inherited getter is a call into C++.
  Object.defineProperty(bytes, 'buffer', { value: bytes.buffer });
  return Object.assign(bytes, { dataView: new DataView(bytes.buffer, bytes.byteOffset, length) });
}

/** Heads are decoded as soon as they arrive, so one buffer serves them all. */
export const inbox = headBuffer(HEAD_LIMIT);

/** Writes the prefix at `start`. */
export function writePrefix(bytes: Uint8Array, start: number, format: Format): void {
  bytes[start] = MARK;
  bytes[start + 1] = format;
}

/** The format of a head. Throws if it is not one. */
export function formatOf(bytes: Uint8Array, start: number, end: number): Format {
  const format = bytes[start + 1];
  if (
    end - start <= PREFIX_BYTES ||
    bytes[start] !== MARK ||
    format < Format.plain ||
    format > Format.notice
  ) {
    throw notAnObject(`${end - start}`);
  }
  return format;
}

/** The error for a message of `size` bytes that is no head. */
export function notAnObject(size: string): MpiError {
  return new MpiError('MPI_ERR_TYPE', `Expected an object message but received a buffer of ${size} bytes`);
}

/** The envelope of an encoded value and the large ArrayBuffers that it refers to. */
export function seal(
  bytes: Uint8Array,
  start: number,
  end: number,
  large: readonly ArrayBufferLike[],
): Envelope {
  if (large.length === 0 && end - start <= HEAD_LIMIT) return { bytes, start, end, parts: NO_PARTS };
  return inParts(bytes, start, end, large);
}

function inParts(bytes: Uint8Array, start: number, end: number, large: readonly ArrayBufferLike[]): Envelope {
  const { buffer, byteOffset } = bytes;
  const isWhole = end - start === buffer.byteLength;
  const cut = (): ArrayBuffer => buffer.slice(byteOffset + start, byteOffset + end) as ArrayBuffer;
  const parts = [isWhole ? buffer : fresh(end - start, cut), ...large];
  const manifest = new Uint8Array(Float64Array.from([0, ...parts.map((part) => part.byteLength)]).buffer);
  writePrefix(manifest, 0, Format.manifest);
  return { bytes: manifest, start: 0, end: manifest.length, parts };
}

/** The envelope of a head that has arrived, with room for the parts that it announces. */
export function expect(bytes: Uint8Array, start: number, end: number): Envelope {
  if (formatOf(bytes, start, end) !== Format.manifest) return { bytes, start, end, parts: NO_PARTS };
  return withRoom(bytes, start, end);
}

function withRoom(bytes: Uint8Array, start: number, end: number): Envelope {
  const sizes = new Float64Array(new Uint8Array(bytes.subarray(start + 8, end)).buffer);
  return { bytes, start, end, parts: Array.from(sizes, (size) => freshUninitialized(size)) };
}

/** Gives up the copies of large arrays in a delivered envelope. The next copy is faster into memory that is in the cache. */
export function recycleArrays({ parts }: Envelope): void {
  for (const part of parts.slice(1)) recycle(part as ArrayBuffer);
}

/** The head alone. */
export function headOf({ bytes, start, end }: Envelope): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
}

/** The messages that follow the head, in order. */
export function piecesOf({ parts }: Envelope): Uint8Array[] {
  const pieces: Uint8Array[] = [];
  for (const part of parts) {
    for (let at = 0; at < part.byteLength; at += PIECE_BYTES) {
      pieces.push(new Uint8Array(part, at, Math.min(PIECE_BYTES, part.byteLength - at)));
    }
  }
  return pieces;
}

const NOTICE = Uint8Array.of(MARK, Format.notice, 0);

/** All that a send of `envelope` posts, in order. The first is never longer than HEAD_LIMIT. */
export function messagesOf(envelope: Envelope): Uint8Array[] {
  const head = headOf(envelope);
  return [...(head.length > HEAD_LIMIT ? [NOTICE] : []), head, ...piecesOf(envelope)];
}
