// A place keeps the views that copies have made of it, as making one takes longer than a short copy.
import { WORDS } from './move-loops.js';

/** A place in memory. */
export interface Place {
  readonly buffer: ArrayBufferLike;
  readonly byteOffset: number;
  /** All of `buffer`, once a copy has needed that. */
  data?: DataView;
  /** The same as one of WORDS. */
  words?: ArrayBufferView & { BYTES_PER_ELEMENT?: number };
  /** The bytes of the last copy that had no gaps. */
  bytes?: Uint8Array;
}

/** The place at `byteOffset` in `buffer`. */
export function placeAt(buffer: ArrayBufferLike, byteOffset: number): Place {
  return { buffer, byteOffset, data: undefined, words: undefined, bytes: undefined };
}

/** The whole buffer of `place`. */
export function dataOf(place: Place): DataView {
  place.data ??= new DataView(place.buffer);
  return place.data;
}

/** The `size` bytes from `start` in it. */
export function bytesAt(place: Place, start: number, size: number): Uint8Array {
  const { bytes } = place;
  if (bytes?.length === size && bytes.byteOffset === start) return bytes;
  place.bytes = new Uint8Array(place.buffer, start, size);
  return place.bytes;
}

/** The whole buffer as words of `size` bytes. */
export function wordsOf(place: Place, size: number): ArrayBufferView {
  const { buffer, words } = place;
  // Over detached memory, an array would read as zeros. Making a new one throws.
  if (words?.BYTES_PER_ELEMENT === size && words.byteLength > 0) return words;
  place.words = new (WORDS[size] as Int8ArrayConstructor)(buffer, 0, Math.floor(buffer.byteLength / size));
  return place.words;
}
