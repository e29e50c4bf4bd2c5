// Object messages that have been posted and not yet delivered.
import { SendKind, send } from '../../binding/point-to-point.js';
import { basicTypes } from '../../datatype/basic.js';
import { Role, startSend } from '../../runtime/native-request.js';
import { load, poll } from '../../runtime/progress.js';
import { MpiRequest, Outcome } from '../../runtime/request.js';
import type { Context } from '../context.js';
import { type Envelope, piecesOf } from './envelope.js';
import { reclaimPlain } from './plain-codec.js';

/** A send waits while earlier ones hold more than this, so that a fast sender cannot exhaust memory. */
const BACKLOG_LIMIT = 512 * 2 ** 20;
/** What a pending request costs, here and in MPI, apart from its data. */
const REQUEST_BYTES = 2048;

let backlog = 0;
/** Bytes posted since the last poll. */
let unpolled = 0;
/** Sends that wait for the backlog to shrink, each with its own share of it. */
const throttled = new Map<MpiRequest<void>, number>();

function postBytes(
  context: Context,
  view: Uint8Array,
  start: number,
  end: number,
  dest: number,
  tag: number,
): MpiRequest<void> | undefined {
  const data = { view, address: 0, count: end - start, typeId: basicTypes.byte.id };
  return startSend({
    role: Role.send,
    context,
    issue: (mode, request) => send(mode, request, SendKind.standard, context.id, data, dest, tag, start),
    result: delivered,
    intact: always,
  });
}

const delivered = (): void => {};
const always = (): boolean => true;

/** Posts the messages of an envelope, and returns the requests of those not yet delivered. */
export function postEnvelope(
  context: Context,
  envelope: Envelope,
  dest: number,
  tag: number,
): MpiRequest<void>[] {
  const head = postBytes(context, envelope.bytes, envelope.start, envelope.end, dest, tag);
  if (envelope.parts.length === 0) return head === undefined ? [] : [head];
  const parts = piecesOf(envelope).map((piece) => postBytes(context, piece, 0, piece.length, dest, tag));
  return [head, ...parts].filter((request) => request !== undefined);
}

function relieve(bytes: number): void {
  backlog -= bytes;
  for (const [request, own] of throttled) {
    if (backlog - own > BACKLOG_LIMIT) break;
    throttled.delete(request);
    request.settle(Outcome.fulfilled, undefined);
  }
}

/**
 * Posts an envelope. Returns a request if the sender should wait before it sends more. A send never waits
 * for its own delivery: the receiver may be inside a blocking collective, where it cannot match messages.
 */
export function dispatch(
  context: Context,
  envelope: Envelope,
  dest: number,
  tag: number,
): MpiRequest<void> | undefined {
  const requests = postEnvelope(context, envelope, dest, tag);
  if (requests.length === 0) {
    reclaimPlain(envelope);
    return undefined;
  }
  let own = envelope.end - envelope.start + requests.length * REQUEST_BYTES;
  for (const part of envelope.parts) own += part.byteLength;
  backlog += own;
  let left = requests.length;
  for (const request of requests) request.whenDone(() => --left === 0 && relieve(own));
  // A poll visits every pending request, so with many it is made less often.
  unpolled += own;
  if (unpolled >= 64 * load.limit) {
    unpolled = 0;
    poll();
  }
  if (backlog - own <= BACKLOG_LIMIT) return undefined;
  const request = new MpiRequest<void>();
  throttled.set(request, own);
  return request;
}
