// The object collectives that are made of object messages, on the private duplicate. With `isAlone`, the call
// blocks and no other work is under way: its envelopes are loans, and it can wait inside MPI.
import type { Combiner } from '../../datatype/op.js';
import type { MpiRequest } from '../../runtime/request.js';
import type { Steps } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { encode } from './codec.js';
import type { Envelope } from './envelope.js';
import { decodeOwn, encodeOwn } from './loans.js';
import { Mailbox, valueOnly } from './mailbox.js';
import { postEnvelope } from './outbox.js';
import { bcastObject } from './spreading.js';

/** The tag of these calls on the private duplicate: the largest that every MPI allows. */
const TAG = 32767;

const post = (own: Context, envelope: Envelope, dest: number): readonly MpiRequest<void>[] =>
  postEnvelope(own, envelope, dest, TAG);

const receive = (own: Context, source: number): unknown => Mailbox.of(own).receive(source, TAG, valueOnly);

const postReceive = (own: Context, source: number): MpiRequest<unknown> =>
  Mailbox.of(own).post(source, TAG, valueOnly);

/** Collects every rank's value at the root. */
export function* gatherObjects(
  context: Context,
  envelope: Envelope,
  root: number,
  isAlone: boolean,
): Steps<unknown> {
  const own = context.duplicate ?? (yield* context.privateDuplicate());
  if (context.rank !== root) {
    for (const request of post(own, envelope, root)) yield request;
    return undefined;
  }
  const values: unknown[] = [];
  for (let rank = 0; rank < context.size; rank++) {
    if (rank === root) values.push(decodeOwn(envelope, isAlone));
    else values.push(isAlone ? receive(own, rank) : yield postReceive(own, rank));
  }
  return values;
}

function postToOthers(own: Context, envelopes: Envelope[]): MpiRequest<void>[] {
  const sends: MpiRequest<void>[] = [];
  for (let distance = 1; distance < own.size; distance++) {
    const dest = (own.rank + distance) % own.size;
    for (const request of post(own, envelopes[dest], dest)) sends.push(request);
  }
  return sends;
}

/** Gives each rank the value in its one of the root's envelopes. */
export function* scatterObjects(
  context: Context,
  envelopes: Envelope[] | undefined,
  root: number,
  isAlone: boolean,
): Steps<unknown> {
  const own = context.duplicate ?? (yield* context.privateDuplicate());
  if (envelopes === undefined) return isAlone ? receive(own, root) : yield postReceive(own, root);
  for (const request of postToOthers(own, envelopes)) yield request;
  return decodeOwn(envelopes[root], isAlone);
}

/** Gives each rank the value in its one of every rank's envelopes. */
export function* alltoallObjects(
  context: Context,
  envelopes: Envelope[],
  isAlone: boolean,
): Steps<unknown[]> {
  const own = context.duplicate ?? (yield* context.privateDuplicate());
  const { rank, size } = context;
  const sends = postToOthers(own, envelopes);
  const values: unknown[] = [];
  for (let source = 0; source < size; source++) values.push(undefined);
  values[rank] = decodeOwn(envelopes[rank], isAlone);
  for (let distance = 1; distance < size; distance++) {
    const source = (rank - distance + size) % size;
    values[source] = isAlone ? receive(own, source) : yield postReceive(own, source);
  }
  for (const request of sends) yield request;
  return values;
}

/** A partial result, or the error that stopped it. The error travels on, so that no rank is left waiting. */
type Subtotal = { value: unknown } | { error: unknown };

/** This rank's part in a reduction. */
export const encodeOperand = (value: unknown, isLoan: boolean): Envelope => encodeOwn({ value }, isLoan);

function combine(fn: Combiner<unknown>, left: Subtotal, right: Subtotal): Subtotal {
  if ('error' in left) return left;
  if ('error' in right) return right;
  try {
    return { value: fn(left.value, right.value) };
  } catch (error) {
    return { error };
  }
}

function encodeSubtotal(partial: Subtotal, isLoan: boolean): Envelope {
  try {
    return encodeOwn(partial, isLoan);
  } catch (error) {
    return encode({ error });
  }
}

/** Combines the ranks' `encodeOperand` up a binomial tree, in rank order. Without a root, all get the result. */
export function* reduceObjects(
  context: Context,
  envelope: Envelope,
  fn: Combiner<unknown>,
  root: number | undefined,
  isAlone: boolean,
): Steps<unknown> {
  const own = context.duplicate ?? (yield* context.privateDuplicate());
  const { rank, size } = context;
  let partial: Subtotal | undefined;
  let reach = 1;
  for (; (rank & reach) === 0 && reach < size; reach *= 2) {
    if (rank + reach >= size) continue;
    partial ??= decodeOwn(envelope, isAlone) as Subtotal;
    const theirs = isAlone ? receive(own, rank + reach) : yield postReceive(own, rank + reach);
    partial = combine(fn, partial, theirs as Subtotal);
  }
  const combined = partial ? encodeSubtotal(partial, isAlone) : envelope;
  const dest = rank === 0 ? (root ?? 0) : rank - reach;
  if (dest !== rank) for (const request of post(own, combined, dest)) yield request;

  let result: unknown;
  if (root === undefined) result = yield* bcastObject(context, rank === 0 ? combined : undefined, 0, isAlone);
  else if (rank !== root) return undefined;
  else if (root === 0) result = decodeOwn(combined, isAlone);
  else result = isAlone ? receive(own, 0) : yield postReceive(own, 0);
  const outcome = result as Subtotal;
  if ('error' in outcome) throw outcome.error;
  return outcome.value;
}
