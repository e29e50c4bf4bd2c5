// Object messages that have been posted and not yet delivered.
import type { Mode } from '../../binding/constants.js';
import { SendKind, send } from '../../binding/point-to-point.js';
import { type Region, regionOf } from '../../datatype/region.js';
import { type Operation, Role, startSend } from '../../runtime/native-request.js';
import { load, poll } from '../../runtime/progress.js';
import { MpiRequest, Outcome } from '../../runtime/request.js';
import type { Context } from '../context.js';
import { reclaim } from './codec.js';
import { type Envelope, messagesOf, recycleArrays } from './envelope.js';

/** A send waits while earlier ones hold more than this, so that a fast sender cannot exhaust memory. */
const BACKLOG_LIMIT = 512 * 2 ** 20;
/** What a pending request costs, here and in MPI, apart from its data. */
const REQUEST_BYTES = 2048;

let backlog = 0;
/** Bytes posted since the last poll. */
let unpolled = 0;
/** Sends that wait for the backlog to shrink, each with its own share of it. */
const throttled = new Map<MpiRequest<void>, number>();

/** Sends the bytes from `start` to `end` of memory that only the library can reach. */
class BytesSend implements Operation<void> {
  declare readonly context: Context;
  declare private readonly bytes: Region;
  declare private readonly start: number;
  declare private readonly end: number;
  declare private readonly dest: number;
  declare private readonly tag: number;

  constructor(context: Context, bytes: Uint8Array, start: number, end: number, dest: number, tag: number) {
    this.context = context;
    this.bytes = regionOf(bytes, 'value');
    this.start = start;
    this.end = end;
    this.dest = dest;
    this.tag = tag;
  }

  get role(): Role {
    return Role.send;
  }

  issue(mode: Mode, request: number): void {
    const { context, bytes, dest, tag, start, end } = this;
    send(mode, request, SendKind.standard, context.id, bytes, dest, tag, start, end - start);
  }

  result(): void {}

  intact(): boolean {
    return true;
  }
}

const NONE: readonly MpiRequest<void>[] = [];

/** Posts the messages of an envelope, and returns the requests of those not yet delivered. */
export function postEnvelope(
  context: Context,
  envelope: Envelope,
  dest: number,
  tag: number,
): readonly MpiRequest<void>[] {
  if (envelope.parts.length > 0) return postEach(context, messagesOf(envelope), dest, tag);
  const head = startSend(new BytesSend(context, envelope.bytes, envelope.start, envelope.end, dest, tag));
  return head === undefined ? NONE : [head];
}

function postEach(context: Context, messages: Uint8Array[], dest: number, tag: number): MpiRequest<void>[] {
  return messages
    .map((bytes) => startSend(new BytesSend(context, bytes, 0, bytes.length, dest, tag)))
    .filter((request) => request !== undefined);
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
  if (requests.length > 0) return addToBacklog(envelope, requests);
  if (envelope.parts.length === 0) reclaim(envelope);
  else recycleArrays(envelope);
  return undefined;
}

function addToBacklog(
  envelope: Envelope,
  requests: readonly MpiRequest<void>[],
): MpiRequest<void> | undefined {
  let own = envelope.end - envelope.start + requests.length * REQUEST_BYTES;
  for (const part of envelope.parts) own += part.byteLength;
  backlog += own;
  let left = requests.length;
  for (const request of requests)
    request.whenDone(() => {
      if (--left > 0) return;
      relieve(own);
      recycleArrays(envelope);
    });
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
