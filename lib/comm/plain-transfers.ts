// The short way for the commonest transfers: a plain array, another rank, and no other work to keep moving.
// Each function is small enough for V8 to inline, and builds an operation only where it needs one.
import { Mode } from '../binding/constants.js';
import { recv, SendKind, send } from '../binding/point-to-point.js';
import { completedAtOnce } from '../binding/requests.js';
import type { Region } from '../datatype/region.js';
import { track } from '../runtime/native-request.js';
import { load, unusedId } from '../runtime/progress.js';
import { MpiRequest } from '../runtime/request.js';
import type { Context } from './context.js';
import { needsCare } from './receive-room.js';
import { readReceived, type Status } from './status.js';
import { Receive, Send, startTransfer, transfer } from './transfers.js';

const isPlain = (context: Context, region: Region, peer: number): boolean =>
  region.isPlain && peer !== context.rank && load.drivers === 0;

const isPlainRoom = (context: Context, room: Region, source: number): boolean =>
  isPlain(context, room, source) && !needsCare(context.rank, source);

/** A blocking standard send. */
export function sendRegion(context: Context, data: Region, dest: number, tag: number): void {
  if (!isPlain(context, data, dest)) {
    transfer(new Send(context, SendKind.standard, data, dest, tag));
    return;
  }
  try {
    send(Mode.blocking, 0, SendKind.standard, context.id, data, dest, tag);
  } catch (error) {
    throw context.handle(error);
  }
}

/** Starts a standard send. */
export function startSending(context: Context, data: Region, dest: number, tag: number): MpiRequest<void> {
  if (!isPlain(context, data, dest))
    return startTransfer(new Send(context, SendKind.standard, data, dest, tag));
  const id = unusedId();
  try {
    send(Mode.tested, id, SendKind.standard, context.id, data, dest, tag);
  } catch (error) {
    throw context.handle(error);
  }
  if (completedAtOnce()) return MpiRequest.of(undefined);
  return track(new Send(context, SendKind.standard, data, dest, tag), id);
}

/** A blocking receive. */
export function receiveRegion(context: Context, room: Region, source: number, tag: number): Status {
  if (!isPlainRoom(context, room, source)) return transfer(new Receive(context, room, source, tag));
  try {
    recv(Mode.blocking, 0, context.id, room, source, tag);
    return readReceived(room, source);
  } catch (error) {
    throw context.handle(error);
  }
}

/** Starts a receive. */
export function startReceiving(
  context: Context,
  room: Region,
  source: number,
  tag: number,
): MpiRequest<Status> {
  const operation = new Receive(context, room, source, tag);
  if (!isPlainRoom(context, room, source)) return startTransfer(operation);
  const id = unusedId();
  try {
    recv(Mode.nonblocking, id, context.id, room, source, tag);
  } catch (error) {
    throw context.handle(error);
  }
  return track(operation, id);
}
