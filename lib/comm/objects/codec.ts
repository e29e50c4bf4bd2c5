import { copyOf, type Keep } from './arrays.js';
import { decodeCloned, encodeCloned } from './clone-codec.js';
import { type Envelope, Format, formatOf, NO_PARTS } from './envelope.js';
import { decodePlain, encodePlain, reclaimPlain } from './plain-codec.js';
import { decodeRepeated, encodeRepeated, learnFrom, reclaimRepeated } from './repeat-codec.js';

/** A snapshot of `value`, ready to send. `keep` may leave its large arrays where they lie. */
export function encode(value: unknown, keep: Keep = copyOf): Envelope {
  return encodeRepeated(value) ?? serialize(value, keep);
}

function serialize(value: unknown, keep: Keep): Envelope {
  const plain = encodePlain(value, keep);
  if (plain === undefined) return encodeCloned(value, keep);
  learnFrom(plain);
  return plain;
}

/** Lets the next value overwrite `envelope`, the last to be encoded, which has no parts. New buffers cost GC time. */
export function reclaim(envelope: Envelope): void {
  const format = envelope.bytes[envelope.start + 1];
  if (format === Format.repeated) reclaimRepeated(envelope);
  else if (format <= Format.records) reclaimPlain(envelope);
}

function decodeBody(
  bytes: Uint8Array,
  start: number,
  end: number,
  large: readonly ArrayBufferLike[],
): unknown {
  const format = formatOf(bytes, start, end);
  if (format === Format.repeated) return decodeRepeated(bytes, start, end);
  return format <= Format.records
    ? decodePlain(bytes, start, end, large)
    : decodeCloned(bytes, start, end, large);
}

/** The value in an envelope whose parts have all arrived. The value takes over their memory. */
export function decode({ bytes, start, end, parts }: Envelope): unknown {
  if (parts.length === 0) return decodeBody(bytes, start, end, NO_PARTS);
  return decodeBody(Buffer.from(parts[0]), 0, parts[0].byteLength, parts.slice(1));
}
