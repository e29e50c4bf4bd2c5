// The messages between rank 0 and its workers, on the pool's own communicator.
import type { Communicator } from '../comm/communicator.js';
import { expect, Format, formatOf, HEAD_LIMIT, piecesOf } from '../comm/objects/envelope.js';
import { postEnvelope } from '../comm/objects/outbox.js';
import type { MpiRequest } from '../runtime/request.js';
import { type Packed, unwrap, wrap } from './parcel.js';

export enum Tag {
  /** `[task, arity, count, isTile, ...arguments]`. An empty one ends the worker. */
  batch,
  /** `[count, milliseconds, ...results, ...positions of the results that are error reports]`. */
  results,
  command,
  answer,
  /** A long run of a block's elements. */
  elements,
}

export const BATCH_HEADER = 4;
export const RESULTS_HEADER = 2;

/** Posts `values`, and returns the requests that are still under way. */
export function sendParcel(
  comm: Communicator,
  values: readonly Packed[],
  dest: number,
  tag: Tag,
): MpiRequest<void>[] {
  return postEnvelope(comm.context, wrap(values), dest, tag).filter((request) => !request.test());
}

/** The next parcel. Only one call for a tag may be under way, as the parts follow the head with its tag. */
export async function receiveParcel(
  comm: Communicator,
  from: number,
  tag: Tag,
): Promise<{ values: Packed[]; source: number }> {
  const options = { tag };
  const { source, count } = await comm.iprobe(from, options);
  const head = Buffer.allocUnsafe(count);
  if (count <= HEAD_LIMIT) comm.recv(head, source, options);
  else await comm.irecv(head, source, options);
  if (formatOf(head, 0, count) === Format.notice) return receiveParcel(comm, source, tag);
  const envelope = expect(head, 0, count);
  if (envelope.parts.length > 0)
    await Promise.all(piecesOf(envelope).map((piece) => comm.irecv(piece, source, options)));
  return { values: unwrap(envelope), source };
}
