// The object collectives that give every rank the same values, through MPI's own collectives. Each opens with
// a block of fixed size for each value: the length of its head, then the head if it fits.
import { Collective } from '../../binding/collectives.js';
import { locate, type Region, regionOf } from '../../datatype/region.js';
import { type Steps, step } from '../../runtime/steps.js';
import type { Gathered } from '../collectives/options.js';
import { nothing, Plan } from '../collectives/plan.js';
import { bcast } from '../collectives/regular.js';
import { gatherv } from '../collectives/varying.js';
import type { Context } from '../context.js';
import {
  type Envelope,
  expect,
  HEAD_LIMIT,
  type HeadBuffer,
  headBuffer,
  headOf,
  piecesOf,
} from './envelope.js';
import { decodeOwn } from './loans.js';

const LENGTH_BYTES = 4;
const BCAST_OPENING = 256;
/** An allgather's openings shrink as ranks are added, so that short values do not pay for long ones. */
const [NARROWEST_OPENING, WIDEST_OPENING] = [16, 128];
/** Copying this much takes about as long as the start of a bcast. */
const MOST_BUNDLED_BYTES = 2 ** 16;
/** Up to this many bytes, a loop copies faster than a view is made. */
const FEW_BYTES = 96;
const MOST_SPARES = 8;

const spares: Region[] = [];

/** Memory for heads, with any contents. */
function takeRoom(bytes: number): Region {
  const spare = bytes <= HEAD_LIMIT ? spares.pop() : undefined;
  return spare ?? locate(regionOf(headBuffer(Math.max(bytes, HEAD_LIMIT)), 'the head'));
}

function giveBack(room: Region): void {
  if (room.count === HEAD_LIMIT && spares.length < MOST_SPARES) spares.push(room);
}

function copyHead(envelope: Envelope, to: Uint8Array, at: number): void {
  const { bytes, start, end } = envelope;
  if (end - start > FEW_BYTES) to.set(headOf(envelope), at);
  else for (let i = start; i < end; i++) to[at++] = bytes[i];
}

function writeOpening(envelope: Envelope, to: HeadBuffer, at: number, width: number): void {
  const length = envelope.end - envelope.start;
  to.dataView.setUint32(at, length, true);
  if (LENGTH_BYTES + length <= width) copyHead(envelope, to, at + LENGTH_BYTES);
}

/** Plans a call in place on `bytes` bytes of `room` for each rank. */
const onRoom = (context: Context, kind: Collective, room: Region, bytes: number, root = 0): Plan<unknown> =>
  new Plan<unknown>(context, kind, room, room, root, nothing).perRank(bytes);

function* bcastParts(context: Context, envelope: Envelope, root: number): Steps<void> {
  for (const piece of piecesOf(envelope)) yield bcast(context, piece, root);
}

/** Spreads the value in the root's envelope. */
export function* bcastObject(
  context: Context,
  own: Envelope | undefined,
  root: number,
  isLoan = false,
): Steps<unknown> {
  let room = takeRoom(BCAST_OPENING);
  if (own !== undefined) writeOpening(own, room.view as HeadBuffer, 0, BCAST_OPENING);
  yield onRoom(context, Collective.bcast, room, BCAST_OPENING, root);
  const length = (room.view as HeadBuffer).dataView.getUint32(0, true);
  let start = LENGTH_BYTES;
  if (start + length > BCAST_OPENING) {
    start = 0;
    giveBack(room);
    room = takeRoom(length);
    if (own !== undefined) copyHead(own, room.view as HeadBuffer, 0);
    yield onRoom(context, Collective.bcast, room, length, root);
  }
  const envelope = own ?? expect(room.view as HeadBuffer, start, start + length);
  if (envelope.parts.length > 0) yield* bcastParts(context, envelope, root);
  const value = decodeOwn(envelope, isLoan && own !== undefined);
  giveBack(room);
  return value;
}

/** Gives every rank the value in every rank's envelope. */
export function* allgatherObjects(context: Context, own: Envelope, isLoan: boolean): Steps<unknown[]> {
  const { rank, size } = context;
  const width = Math.max(NARROWEST_OPENING, Math.min(WIDEST_OPENING, (HEAD_LIMIT / size) & ~7));
  const room = takeRoom(width * size);
  const openings = room.view as HeadBuffer;
  writeOpening(own, openings, rank * width, width);
  yield onRoom(context, Collective.allgather, room, width);
  const envelopes = new Array<Envelope>(size);
  let longHeads: number[] | undefined;
  for (let source = 0; source < size; source++) {
    const length = openings.dataView.getUint32(source * width, true);
    const start = source * width + LENGTH_BYTES;
    if (LENGTH_BYTES + length > width) {
      longHeads ??= new Array<number>(size).fill(0);
      longHeads[source] = length;
    } else if (source !== rank) envelopes[source] = expect(openings, start, start + length);
  }
  envelopes[rank] = own;
  if (longHeads !== undefined) yield* allgatherHeads(context, envelopes, longHeads);
  if (envelopes.some(hasParts)) yield* allgatherParts(context, envelopes);
  const values: unknown[] = [];
  for (let source = 0; source < size; source++)
    values.push(decodeOwn(envelopes[source], isLoan && source === rank));
  giveBack(room);
  return values;
}

const hasParts = ({ parts }: Envelope): boolean => parts.length > 0;

const NO_BYTES = new Uint8Array(0);

/** Fills in the envelopes whose heads, of `counts` bytes, did not fit their openings. */
function* allgatherHeads(context: Context, envelopes: Envelope[], counts: number[]): Steps<void> {
  const { rank, size } = context;
  const mine = counts[rank] > 0 ? headOf(envelopes[rank]) : NO_BYTES;
  const { data } = (yield* step(gatherv(context, mine, { counts }))) as Gathered<Uint8Array>;
  for (let source = 0, start = 0; source < size; start += counts[source++])
    if (counts[source] > 0 && source !== rank)
      envelopes[source] = expect(data, start, start + counts[source]);
}

function* allgatherParts(context: Context, envelopes: Envelope[]): Steps<void> {
  const bundled = yield* bundle(context, envelopes);
  for (let rank = 0; rank < context.size; rank++)
    if (!bundled?.[rank]) yield* bcastParts(context, envelopes[rank], rank);
}

/** Spreads short parts in one allgather, where they would take a bcast each. Returns each rank's bytes in it. */
function* bundle(context: Context, envelopes: Envelope[]): Steps<number[] | undefined> {
  const counts = envelopes.map(({ parts }) => {
    const bytes = parts.reduce((sum, part) => sum + part.byteLength, 0);
    return bytes <= MOST_BUNDLED_BYTES ? bytes : 0;
  });
  if (counts.filter(Boolean).length < 3) return undefined;
  const mine = counts[context.rank] ? Buffer.concat(piecesOf(envelopes[context.rank])) : NO_BYTES;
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
