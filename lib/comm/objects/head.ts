// Receives the first message of an object.
import { Mode } from '../../binding/constants.js';
import { statusBytes, statusSource, statusTag } from '../../binding/frame.js';
import { mprobe, mrecv } from '../../binding/point-to-point.js';
import { regionOf } from '../../datatype/region.js';
import { MpiError } from '../../runtime/errors.js';
import type { Context } from '../context.js';
import { receiveRegion } from '../plain-transfers.js';
import { type Envelope, expect, Format, formatOf, HEAD_LIMIT, inbox, notAnObject } from './envelope.js';

function open(context: Context, head: Uint8Array, length: number): Envelope {
  if (formatOf(head, 0, length) !== Format.notice) return expect(head, 0, length);
  return receiveClaimedHead(context, mprobe(Mode.blocking, context.id, statusSource(), statusTag()));
}

/** Receives the head that was just claimed. Its source and tag stay in the frame. */
export function receiveClaimedHead(context: Context, message: number): Envelope {
  const length = statusBytes();
  const room = length <= HEAD_LIMIT ? inbox : Buffer.alloc(length);
  mrecv(Mode.blocking, 0, message, regionOf(room, 'the head'));
  return open(context, room, length);
}

/** Blocks until a head has arrived, which is quicker without a probe. Its source and tag stay in the frame. */
export function receiveHead(context: Context, source: number, tag: number): Envelope {
  let length: number;
  try {
    length = receiveRegion(context, regionOf(inbox, 'the head'), source, tag).count;
  } catch (error) {
    const isTooLong = error instanceof MpiError && error.code === 'MPI_ERR_TRUNCATE';
    throw isTooLong ? notAnObject(`over ${HEAD_LIMIT}`) : error;
  }
  return open(context, inbox, length);
}
