// Sends that finish in the background, from a copy. MPI's own buffered mode needs one buffer of a fixed size
// for the process, and its ready mode is undefined when the receive is late.
import { performance } from 'node:perf_hooks';
import { PROC_NULL } from '../binding/constants.js';
import { MpiError } from '../runtime/errors.js';
import { startSend } from '../runtime/native-request.js';
import { load, poll } from '../runtime/progress.js';
import type { MpiRequest } from '../runtime/request.js';
import { Send } from './transfers.js';

const BUFFER_LIMIT = 2 ** 30;
/** What a pending request costs, here and in MPI, apart from its data. */
const REQUEST_BYTES = 2048;
/** A slow network. */
const LATENCY_MS = 1;
const BYTES_PER_MS = 100_000;

let undelivered = 0;
let sinceLastPoll = 0;

/** Starts `send` from a copy of its data. Returns its request, unless it ended at once. */
export function sendCopy({ context, kind, data, dest, tag }: Send): MpiRequest<void> | undefined {
  if (dest === PROC_NULL) return undefined;
  const copy = data.clone();
  const request = startSend(new Send(context, kind, copy, dest, tag));
  if (request === undefined) return void copy.discard();
  const bytes = copy.size + REQUEST_BYTES;
  undelivered += bytes;
  request.whenDone(() => {
    undelivered -= bytes;
    copy.discard();
  });
  // Only a poll frees delivered copies, but it visits every pending request.
  sinceLastPoll += bytes;
  if (sinceLastPoll >= undelivered / 8 || load.limit < 64) {
    sinceLastPoll = 0;
    poll();
  }
  return request;
}

/** Like `sendCopy`, but stays for as long as a posted receive needs: a large send moves only during MPI calls. */
export function sendReady(send: Send): void {
  const request = sendCopy(send);
  if (request === undefined) return;
  const end = performance.now() + LATENCY_MS + send.data.size / BYTES_PER_MS;
  while (!request.done && performance.now() < end) poll();
}

/** Like `sendCopy`, unless too much is undelivered. Waiting for room could deadlock. */
export function sendBuffered(send: Send): void {
  if (undelivered > BUFFER_LIMIT) poll();
  if (undelivered > BUFFER_LIMIT) {
    const message = 'More than 1 GiB of buffered sends is undelivered. Receive some, or use send or isend';
    throw send.context.handle(new MpiError('MPI_ERR_BUFFER', message));
  }
  sendCopy(send);
}
