// Collectives on objects. Every rank gets a copy, of its own value too, so that one rank behaves like many.
import type { Combiner } from '../../datatype/op.js';
import type { MpiRequest } from '../../runtime/request.js';
import { type Steps, step } from '../../runtime/steps.js';
import type { Gathered } from '../collectives/options.js';
import { bcast } from '../collectives/regular.js';
import { gatherv } from '../collectives/varying.js';
import type { Context } from '../context.js';
import { decode, encode } from './codec.js';
import { type Envelope, expect, headOf, piecesOf } from './envelope.js';
import { Mailbox, valueOnly } from './mailbox.js';
import { postEnvelope } from './outbox.js';

/** The tag of these calls on the private duplicate: the largest that every MPI allows. */
const TAG = 32767;
/** The first step of a bcast has this size: the head's length, then the head if it fits. */
const OPENING_BYTES = 256;
/** Copying this much takes about as long as the start of a bcast. */
const MOST_BUNDLED_BYTES = 2 ** 16;

const post = (own: Context, envelope: Envelope, dest: number): readonly MpiRequest<void>[] =>
  postEnvelope(own, envelope, dest, TAG);

const receive = (own: Context, source: number): Steps<unknown> =>
  step(Mailbox.of(own).post(source, TAG, valueOnly));

function* finish(requests: readonly MpiRequest<void>[]): Steps<void> {
  for (const request of requests) yield request;
}

function* bcastParts(context: Context, envelope: Envelope, root: number): Steps<unknown> {
  for (const piece of piecesOf(envelope)) yield bcast(context, piece, root);
  return decode(envelope);
}

/** Spreads the root's envelope. */
export function* bcastObject(context: Context, envelope: Envelope | undefined, root: number): Steps<unknown> {
  const opening = Buffer.allocUnsafe(OPENING_BYTES).fill(0);
  const sent = envelope && headOf(envelope);
  if (sent) {
    opening.writeUInt32LE(sent.length);
    if (4 + sent.length <= OPENING_BYTES) opening.set(sent, 4);
  }
  yield bcast(context, opening, root);
  const length = opening.readUInt32LE();
  const fits = 4 + length <= OPENING_BYTES;
  const head = fits ? opening.subarray(4, 4 + length) : (sent ?? Buffer.alloc(length));
  if (!fits) yield bcast(context, head, root);
  return yield* bcastParts(context, envelope ?? expect(head, 0, length), root);
}

/** Gives every rank every envelope. */
export function* allgatherObjects(context: Context, envelope: Envelope): Steps<unknown[]> {
  const { data, counts } = (yield* step(gatherv(context, headOf(envelope), {}))) as Gathered<Uint8Array>;
  const envelopes: Envelope[] = [];
  for (let rank = 0, start = 0; rank < context.size; start += counts[rank++])
    envelopes.push(rank === context.rank ? envelope : expect(data, start, start + counts[rank]));
  const bundled = envelopes.some(({ parts }) => parts.length > 0)
    ? yield* bundle(context, envelopes)
    : undefined;
  const values: unknown[] = [];
  for (let rank = 0; rank < context.size; rank++)
    values.push(
      bundled?.[rank] ? decode(envelopes[rank]) : yield* bcastParts(context, envelopes[rank], rank),
    );
  return values;
}

/** Spreads short parts in one allgather, where they would take a bcast each. Returns each rank's bytes in it. */
function* bundle(context: Context, envelopes: Envelope[]): Steps<number[] | undefined> {
  const counts = envelopes.map(({ parts }) => {
    const bytes = parts.reduce((sum, part) => sum + part.byteLength, 0);
    return bytes <= MOST_BUNDLED_BYTES ? bytes : 0;
  });
  if (counts.filter(Boolean).length < 3) return undefined;
  const mine = counts[context.rank] ? Buffer.concat(piecesOf(envelopes[context.rank])) : new Uint8Array(0);
  const { data } = (yield* step(gatherv(context, mine, { counts }))) as Gathered<Uint8Array>;
  for (let rank = 0, start = 0; rank < context.size; start += counts[rank++]) {
    if (counts[rank] === 0 || rank === context.rank) continue;
    let at = start;
    for (const piece of piecesOf(envelopes[rank])) {
      piece.set(data.subarray(at, at + piece.length));
      at += piece.length;
    }
  }
  return counts;
}

/** Collects every envelope at the root. */
export function* gatherObjects(context: Context, envelope: Envelope, root: number): Steps<unknown> {
  const own = yield* context.privateDuplicate();
  if (context.rank !== root) return yield* finish(post(own, envelope, root));
  const values: unknown[] = [];
  for (let rank = 0; rank < context.size; rank++) {
    values.push(rank === root ? decode(envelope) : yield* receive(own, rank));
  }
  return values;
}

const postToOthers = (own: Context, envelopes: Envelope[]): MpiRequest<void>[] =>
  envelopes.flatMap((_, distance) => {
    const dest = (own.rank + distance) % own.size;
    return distance === 0 ? [] : post(own, envelopes[dest], dest);
  });

/** Gives each rank its one of the root's envelopes. */
export function* scatterObjects(
  context: Context,
  envelopes: Envelope[] | undefined,
  root: number,
): Steps<unknown> {
  const own = yield* context.privateDuplicate();
  if (envelopes === undefined) return yield* receive(own, root);
  yield* finish(postToOthers(own, envelopes));
  return decode(envelopes[root]);
}

/** Gives each rank its one of every rank's envelopes. */
export function* alltoallObjects(context: Context, envelopes: Envelope[]): Steps<unknown[]> {
  const own = yield* context.privateDuplicate();
  const { rank, size } = context;
  const sends = postToOthers(own, envelopes);
  const values = new Array<unknown>(size).fill(undefined);
  for (let distance = 1; distance < size; distance++) {
    const source = (rank - distance + size) % size;
    values[source] = yield* receive(own, source);
  }
  yield* finish(sends);
  values[rank] = decode(envelopes[rank]);
  return values;
}

/** A partial result, or the error that stopped it. The error travels on, so that no rank is left waiting. */
type Subtotal = { value: unknown } | { error: unknown };

function combine(fn: Combiner<unknown>, left: Subtotal, right: Subtotal): Subtotal {
  if ('error' in left) return left;
  if ('error' in right) return right;
  try {
    return { value: fn(left.value, right.value) };
  } catch (error) {
    return { error };
  }
}

function encodeSubtotal(partial: Subtotal): Envelope {
  try {
    return encode(partial);
  } catch (error) {
    return encode({ error });
  }
}

/** Combines the envelopes of `{value}` up a binomial tree, in rank order. Without a root, all get the result. */
export function* reduceObjects(
  context: Context,
  envelope: Envelope,
  fn: Combiner<unknown>,
  root?: number,
): Steps<unknown> {
  const own = yield* context.privateDuplicate();
  const { rank, size } = context;
  let partial: Subtotal | undefined;
  let reach = 1;
  for (; (rank & reach) === 0 && reach < size; reach *= 2) {
    if (rank + reach >= size) continue;
    const theirs = (yield* receive(own, rank + reach)) as Subtotal;
    partial = combine(fn, partial ?? (decode(envelope) as Subtotal), theirs);
  }
  const combined = partial ? encodeSubtotal(partial) : envelope;
  if (rank !== 0) yield* finish(post(own, combined, rank - reach));
  else if (root) yield* finish(post(own, combined, root));

  let result: unknown;
  if (root === undefined) result = yield* bcastObject(context, rank === 0 ? combined : undefined, 0);
  else if (rank !== root) return undefined;
  else result = root === 0 ? decode(combined) : yield* receive(own, 0);
  const outcome = result as Subtotal;
  if ('error' in outcome) throw outcome.error;
  return outcome.value;
}
