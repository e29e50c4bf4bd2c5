// A call that blocks, with no other work to keep moving, runs none of the user's code while it sends. So it can
// send large arrays from where they lie, and copy only those that stay on this rank.
import { detachedError } from '../../runtime/native-request.js';
import { copyOf, type Keep } from './arrays.js';
import { decode, encode } from './codec.js';
import type { Envelope } from './envelope.js';

const lend: Keep = (buffer) => buffer as ArrayBuffer;

/** Throws if a getter has detached an array since it was lent. */
function assertStillLent(envelope: Envelope): Envelope {
  const { parts } = envelope;
  for (let i = 1; i < parts.length; i++) if (parts[i].byteLength === 0) throw detachedError();
  return envelope;
}

/** The envelope of `value`: a snapshot, unless `isLoan`. */
export const encodeOwn = (value: unknown, isLoan: boolean): Envelope =>
  isLoan ? assertStillLent(encode(value, lend)) : encode(value);

/** Whether an array is lent twice. A getter may then have filled it anew for each value. */
function shareArrays(envelopes: Envelope[]): boolean {
  let lent: Set<ArrayBufferLike> | undefined;
  for (const { parts } of envelopes) {
    for (let i = 1; i < parts.length; i++) {
      lent ??= new Set();
      if (lent.has(parts[i])) return true;
      lent.add(parts[i]);
    }
  }
  return false;
}

/** The envelopes of the first `count` of `values`. */
export function encodeEach(values: unknown[], count: number, isLoan: boolean): Envelope[] {
  const envelopes = new Array<Envelope>(count);
  for (let i = 0; i < count; i++) envelopes[i] = encodeOwn(values[i], isLoan);
  if (!isLoan) return envelopes;
  envelopes.forEach(assertStillLent);
  return shareArrays(envelopes) ? encodeEach(values, count, false) : envelopes;
}

/** A copy of the value that `encodeOwn` was given. */
export function decodeOwn(envelope: Envelope, isLoan: boolean): unknown {
  return decode(isLoan && envelope.parts.length > 1 ? withCopies(envelope) : envelope);
}

function withCopies({ bytes, start, end, parts }: Envelope): Envelope {
  return { bytes, start, end, parts: parts.map((part, i) => (i === 0 ? part : copyOf(part))) };
}
