import { decodeCloned, encodeCloned } from './clone-codec.js';
import { type Envelope, Format, formatOf, NO_PARTS } from './envelope.js';
import { decodePlain, encodePlain } from './plain-codec.js';

/** A snapshot of `value`, ready to send. */
export function encode(value: unknown): Envelope {
  return encodePlain(value) ?? encodeCloned(value);
}

function decodeBody(
  bytes: Uint8Array,
  start: number,
  end: number,
  large: readonly ArrayBufferLike[],
): unknown {
  const isPlain = formatOf(bytes, start, end) <= Format.records;
  return isPlain ? decodePlain(bytes, start, end, large) : decodeCloned(bytes, start, end, large);
}

/** The value in an envelope whose parts have all arrived. The value takes over their memory. */
export function decode({ bytes, start, end, parts }: Envelope): unknown {
  if (parts.length === 0) return decodeBody(bytes, start, end, NO_PARTS);
  return decodeBody(Buffer.from(parts[0]), 0, parts[0].byteLength, parts.slice(1));
}
