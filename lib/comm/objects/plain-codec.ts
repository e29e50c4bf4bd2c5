// Small trees of plain data go through MessagePack, several times faster than V8's serializer.
import { createRequire } from 'node:module';
import type { Packr } from 'msgpackr';
import { type Envelope, Format, NO_PARTS, PREFIX_BYTES, seal, writePrefix } from './envelope.js';

/** The most values in a tree that counts as small. */
const VALUE_LIMIT = 256;
const STRING_LIMIT = 1024;

let packr: Packr | undefined;
let packFlags = 0;

function load(): Packr {
  // This build never turns a message's keys into code. Programs that send no objects do not pay for loading it.
  const msgpackr: typeof import('msgpackr') = createRequire(import.meta.url)('msgpackr/index-no-eval');
  packFlags = msgpackr.REUSE_BUFFER_MODE | msgpackr.RESERVE_START_SPACE | PREFIX_BYTES;
  packr = new msgpackr.Packr({ useRecords: false });
  return packr;
}

/** Keys that msgpackr treats specially. */
const RESERVED_KEYS = new Set(['__proto__', 'constructor', 'toJSON', 'hasOwnProperty']);

let budget = 0;
const seen: object[] = [];
/** The key that passed at each point of the walk. Messages mostly repeat their shape. */
const passedKeys = new Array<string>(VALUE_LIMIT + 1).fill('');

/** UTF-8 has no lone surrogates, and its decoder drops a leading byte order mark. */
const isPlainText = (text: string): boolean =>
  text.length <= STRING_LIMIT && text.isWellFormed() && (text === '' || text.charCodeAt(0) !== 0xfeff);

function isPlainKey(key: string): boolean {
  if (passedKeys[budget] === key) return true;
  if (RESERVED_KEYS.has(key) || !isPlainText(key)) return false;
  passedKeys[budget] = key;
  return true;
}

function isPlain(value: unknown): boolean {
  if (--budget < 0) return false;
  if (typeof value === 'number') return !Object.is(value, -0);
  if (typeof value === 'string') return isPlainText(value);
  if (typeof value !== 'object') return typeof value === 'boolean';
  return value === null || isPlainContainer(value);
}

function isPlainContainer(value: object): boolean {
  // An object reached twice must arrive as one object.
  if (seen.includes(value)) return false;
  seen.push(value);
  // This is what msgpackr goes by.
  const kind = value.constructor;
  if (Array.isArray(value)) {
    if (kind !== Array || value.length > budget) return false;
    // A hole reads as undefined, which is not plain.
    for (let i = 0; i < value.length; i++) if (!isPlain(value[i])) return false;
    return Object.values(value).length === value.length;
  }
  if (kind !== Object) return false;
  for (const key in value) {
    if (!isPlainKey(key) || !isPlain((value as Record<string, unknown>)[key])) return false;
  }
  return true;
}

/** The envelope of `value` if MessagePack keeps all that `structuredClone` would, else undefined. */
export function encodePlain(value: unknown): Envelope | undefined {
  budget = VALUE_LIMIT;
  try {
    if (!isPlain(value)) return undefined;
  } finally {
    while (seen.length > 0) seen.pop();
  }
  // The packer appends to its buffer, so MPI can send from there.
  const bytes = (packr ?? load()).pack(value, packFlags) as Buffer & { start: number; end: number };
  writePrefix(bytes, bytes.start, Format.plain);
  return seal(bytes, bytes.start, bytes.end, NO_PARTS);
}

/** Lets the next value overwrite `envelope`, the last to be encoded, as MPI is done with it. New buffers cost GC time. */
export function reclaimPlain(envelope: Envelope): void {
  const { bytes, start } = envelope;
  if (bytes[start + 1] === Format.plain) (packr as Packr).position = start;
}

/** The value that `encodePlain` wrote from `start` to `end`. */
export function decodePlain(bytes: Uint8Array, start: number, end: number): unknown {
  return (packr ?? load()).unpack(bytes, { start: start + PREFIX_BYTES, end });
}
