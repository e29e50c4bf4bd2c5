// Trees of plain data go through MessagePack, two to six times faster than V8's serializer.
import { createRequire } from 'node:module';
import type { Packr } from 'msgpackr';
import { type Envelope, Format, NO_PARTS, PREFIX_BYTES, seal, writePrefix } from './envelope.js';
import { Plainness, plainnessOf } from './plain-data.js';

let packers: { simple: Packr; rich: Packr; flags: number } | undefined;

function load(): NonNullable<typeof packers> {
  // This build never turns a message's keys into code. Programs that send no objects do not pay for loading it.
  const msgpackr: typeof import('msgpackr') = createRequire(import.meta.url)('msgpackr/index-no-eval');
  packers = {
    simple: new msgpackr.Packr({ useRecords: false }),
    rich: new msgpackr.Packr({ useRecords: true }),
    flags: msgpackr.REUSE_BUFFER_MODE | msgpackr.RESERVE_START_SPACE | PREFIX_BYTES,
  };
  return packers;
}

/** The envelope of `value` if MessagePack keeps all that `structuredClone` would, else undefined. */
export function encodePlain(value: unknown): Envelope | undefined {
  const plainness = plainnessOf(value);
  if (plainness === Plainness.none) return undefined;
  const { simple, rich, flags } = packers ?? load();
  const isRich = plainness === Plainness.rich;
  // The packers append to one buffer, so MPI can send from there.
  const bytes = (isRich ? rich : simple).pack(value, flags) as Buffer & { start: number; end: number };
  writePrefix(bytes, bytes.start, isRich ? Format.records : Format.plain);
  const envelope = seal(bytes, bytes.start, bytes.end, NO_PARTS);
  if (envelope.bytes !== bytes) simple.position = bytes.start;
  return envelope;
}

/** Lets the next value overwrite `envelope`, the last to be encoded, as MPI is done with it. New buffers cost GC time. */
export function reclaimPlain({ bytes, start }: Envelope): void {
  if (bytes[start + 1] <= Format.records && packers !== undefined) packers.simple.position = start;
}

/** The value that `encodePlain` wrote from `start` to `end`. */
export function decodePlain(bytes: Uint8Array, start: number, end: number): unknown {
  const { simple, rich } = packers ?? load();
  return (bytes[start + 1] === Format.records ? rich : simple).unpack(bytes, {
    start: start + PREFIX_BYTES,
    end,
  });
}
