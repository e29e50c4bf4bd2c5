// Trees of plain data go through MessagePack, two to six times faster than V8's serializer.
import { createRequire } from 'node:module';
import type { Packr } from 'msgpackr';
import type { TypedArray } from '../../datatype/typed-array.js';
import { copyOf, type Keep, packArray, unpackArray } from './arrays.js';
import { type Envelope, Format, NO_PARTS, PREFIX_BYTES, seal, writePrefix } from './envelope.js';
import { Plainness, plainnessOf } from './plain-data.js';

let packers: { simple: Packr; rich: Packr; flags: number } | undefined;

/** The large arrays of the value that is being written or read. */
let large = NO_PARTS;
/** Set while a value is being written. */
let keeping: Keep | undefined;
const TYPED_ARRAY_EXTENSION = 1;

/** Extensions are global to a copy of msgpackr, so this one is kept from the program. Loaded on first use. */
function privateMsgpackr(): typeof import('msgpackr') {
  const require = createRequire(import.meta.url);
  // This build never turns a message's keys into code.
  const path = require.resolve('msgpackr/index-no-eval');
  const theirs = require.cache[path];
  delete require.cache[path];
  const ours = require(path);
  if (theirs === undefined) delete require.cache[path];
  else require.cache[path] = theirs;
  return ours;
}

function load(): NonNullable<typeof packers> {
  const msgpackr = privateMsgpackr();
  msgpackr.addExtension({
    Class: Object.getPrototypeOf(Uint8Array),
    type: TYPED_ARRAY_EXTENSION,
    pack(array: TypedArray): Buffer {
      if (large === NO_PARTS) large = [];
      return packArray(array, large as ArrayBufferLike[], keeping as Keep) as Buffer;
    },
    unpack: (bytes: Uint8Array) => unpackArray(bytes, large),
  });
  packers = {
    simple: new msgpackr.Packr({ useRecords: false }),
    rich: new msgpackr.Packr({ useRecords: true }),
    flags: msgpackr.REUSE_BUFFER_MODE | msgpackr.RESERVE_START_SPACE | PREFIX_BYTES,
  };
  return packers;
}

/** The envelope of `value` if MessagePack keeps all that `structuredClone` would, else undefined. */
export function encodePlain(value: unknown, keep: Keep = copyOf): Envelope | undefined {
  // A getter may send an object of its own, and msgpackr can write only one at a time.
  if (keeping !== undefined) return undefined;
  const plainness = plainnessOf(value);
  if (plainness === Plainness.none) return undefined;
  const { simple, rich, flags } = packers ?? load();
  const isRich = plainness === Plainness.rich;
  keeping = keep;
  try {
    // The packers append to one buffer, so MPI can send from there.
    const bytes = (isRich ? rich : simple).pack(value, flags) as Buffer & { start: number; end: number };
    writePrefix(bytes, bytes.start, isRich ? Format.records : Format.plain);
    const envelope = seal(bytes, bytes.start, bytes.end, large);
    if (envelope.bytes !== bytes) simple.position = bytes.start;
    return envelope;
  } finally {
    keeping = undefined;
    large = NO_PARTS;
  }
}

/** Lets the next value overwrite `envelope`, the last to be encoded, as MPI is done with it. */
export function reclaimPlain({ start }: Envelope): void {
  if (packers !== undefined) packers.simple.position = start;
}

/** The value that `encodePlain` wrote from `start` to `end`. Its large typed arrays are views of `parts`. */
export function decodePlain(
  bytes: Uint8Array,
  start: number,
  end: number,
  parts: readonly ArrayBufferLike[],
): unknown {
  const { simple, rich } = packers ?? load();
  const outer = large;
  large = parts;
  try {
    return (bytes[start + 1] === Format.records ? rich : simple).unpack(bytes, {
      start: start + PREFIX_BYTES,
      end,
    });
  } finally {
    large = outer;
  }
}
