// A program sends small values of the same few outlines again and again. The serializer then writes an outline
// only once: a message is those bytes, the value's numbers and lengths, and its strings as one text.
import { BoundedCache } from '../../codegen/bounded-cache.js';
import {
  type Envelope,
  Format,
  HEAD_LIMIT,
  type HeadBuffer,
  headBuffer,
  NO_PARTS,
  notAnObject,
  writePrefix,
} from './envelope.js';
import {
  type Cursor,
  LEAF_BYTES,
  outlineOf,
  type Reader,
  readerOf,
  type Writer,
  writerOf,
} from './outline.js';
import { decodePlain, encodePlain, reclaimPlain } from './plain-codec.js';

/** After the prefix: where the text starts, in two bytes. Then a caption: a length byte, an outline, and padding. */
const [TEXT_START_AT, CAPTION_AT] = [2, 4];
const OUTLINE_LIMIT = 255;
/** A writer looks at its limit only in lists, and an outline has fewer leaves than bytes. */
const ROOM_BYTES = HEAD_LIMIT + 2 * OUTLINE_LIMIT * LEAF_BYTES;
const SLAB_BYTES = 2 ** 16;
/** How many outlines a value is tried against. */
const IN_USE = 4;
/** Finding an outline takes a few messages' time, so only a sample is looked at. */
const LEARN_EVERY = 61;
const KEPT = 256;

/** An outline that has been seen. It is compiled when it is seen again, as the keys of a dictionary never are. */
interface Sighting {
  readonly caption: Int32Array;
  isRepeat: boolean;
  write: Writer | undefined;
}

const sightings = new BoundedCache<string, Sighting>(KEPT);
/** The most recently learnt comes first. */
let inUse: { readonly caption: Int32Array; readonly write: Writer }[] = [];
let untilLearning = LEARN_EVERY;

const viewOf = ({ buffer, byteOffset, length }: Uint8Array): DataView =>
  new DataView(buffer, byteOffset, length);
const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Messages are appended, so that MPI can send from here. */
const slab = { bytes: headBuffer(0), position: SLAB_BYTES, isBusy: false };

function captionOf(outline: string): Int32Array {
  const caption = new Int32Array((outline.length >> 2) + 1);
  Buffer.from(caption.buffer).write(String.fromCharCode(outline.length) + outline, 'latin1');
  return caption;
}

/** Call with each envelope that `encodePlain` made. Now and then its outline comes into use. */
export function learnFrom({ bytes, start, end, parts }: Envelope): void {
  if (parts.length > 0 || slab.isBusy || --untilLearning > 0) return;
  untilLearning = LEARN_EVERY;
  const value = decodePlain(bytes, start, end, NO_PARTS);
  const outline = outlineOf(value);
  const encoded = outline === undefined ? undefined : encodePlain(outline);
  if (outline === undefined || encoded === undefined || encoded.parts.length > 0) return;
  const key = asBuffer(encoded.bytes).toString('latin1', encoded.start, encoded.end);
  reclaimPlain(encoded);
  if (key.length > OUTLINE_LIMIT) return;
  const seen = sightings.obtain(key, () => ({ caption: captionOf(key), isRepeat: false, write: undefined }));
  if (seen.isRepeat) seen.write ??= writerOf(outline);
  seen.isRepeat = true;
  const { caption, write } = seen;
  if (write === undefined) return;
  inUse = inUse.filter((other) => other.write !== write);
  // A list of mixed elements, or a long one, would only be tried in vain.
  if (encodeWith(caption, write, value) !== undefined)
    inUse = [{ caption, write }, ...inUse].slice(0, IN_USE);
}

function renewSlab(): void {
  slab.bytes = headBuffer(SLAB_BYTES);
  slab.position = 0;
}

function encodeWith(caption: Int32Array, write: Writer, value: unknown): Envelope | undefined {
  if (slab.position > SLAB_BYTES - ROOM_BYTES) renewSlab();
  const { bytes, position: start } = slab;
  const view = bytes.dataView;
  const limit = start + HEAD_LIMIT;
  const cursor: Cursor = { at: start + CAPTION_AT + 4 * caption.length, text: '' };
  if (!write(value, view, cursor, limit)) return undefined;
  const { at, text } = cursor;
  // UTF-8 has no lone surrogates.
  if (at + text.length > limit || !text.isWellFormed()) return undefined;
  const end = text === '' ? at : at + bytes.write(text, at);
  if (end > limit) return undefined;
  writePrefix(bytes, start, Format.repeated);
  view.setUint16(start + TEXT_START_AT, at - start, true);
  for (let i = 0; i < caption.length; i++) view.setInt32(start + CAPTION_AT + 4 * i, caption[i], true);
  slab.position = end;
  return { bytes, start, end, parts: NO_PARTS };
}

/** The envelope of `value` if it has an outline in use and fits a head, else undefined. */
export function encodeRepeated(value: unknown): Envelope | undefined {
  // A getter may send an object of its own.
  if (slab.isBusy) return undefined;
  slab.isBusy = true;
  try {
    for (const { caption, write } of inUse) {
      const envelope = encodeWith(caption, write, value);
      if (envelope !== undefined) return envelope;
    }
    return undefined;
  } finally {
    slab.isBusy = false;
  }
}

/** Lets the next value overwrite `envelope`, the last to be encoded, as MPI is done with it. */
export function reclaimRepeated({ bytes, start }: Envelope): void {
  if (bytes === slab.bytes) slab.position = start;
}

interface Reading {
  readonly caption: Int32Array;
  readonly read: Reader;
}

const readings = new BoundedCache<string, Reading>(KEPT);
let lastReading: Reading | undefined;

function hasCaption(view: DataView, at: number, caption: Int32Array): boolean {
  for (let i = 0; i < caption.length; i++) if (view.getInt32(at + 4 * i, true) !== caption[i]) return false;
  return true;
}

function readingAt(bytes: Buffer, at: number, size: number): Reading {
  const [start, end] = [at + 1, at + 1 + bytes[at]];
  const key = bytes.toString('latin1', start, end);
  return readings.obtain(key, () => {
    const outline = outlineOf(decodePlain(bytes, start, end, NO_PARTS));
    if (outline === undefined) throw notAnObject(`${size}`);
    return { caption: captionOf(key), read: readerOf(outline) };
  });
}

/** The value that `encodeRepeated` wrote from `start` to `end`. */
export function decodeRepeated(source: Uint8Array, start: number, end: number): unknown {
  const bytes = asBuffer(source);
  const view = (source as HeadBuffer).dataView ?? viewOf(source);
  const at = start + CAPTION_AT;
  if (lastReading === undefined || !hasCaption(view, at, lastReading.caption))
    lastReading = readingAt(bytes, at, end - start);
  const { caption, read } = lastReading;
  const textStart = start + view.getUint16(start + TEXT_START_AT, true);
  const text = textStart === end ? '' : bytes.toString(undefined, textStart, end);
  const cursor: Cursor = { at: at + 4 * caption.length, text };
  const value = read(view, cursor);
  if (cursor.at !== textStart || textStart > end) throw notAnObject(`${end - start}`);
  return value;
}
