import { addon } from './addon.js';
import { frame, type Memory, Slot } from './frame.js';

const native = addon as { rma(origin: ArrayBufferView, result: ArrayBufferView): void; synchronize(): void };

/** The one-sided calls of native/one_sided.cc, in its order. */
export enum Access {
  put,
  get,
  accumulate,
  getAccumulate,
  fetchAndOp,
  /** Its origin holds the new value and, 8 bytes on, the expected one. */
  compareAndSwap,
}

/** What completes such a call. */
export enum Completion {
  byEpoch,
  /** A request, which is tested at once, as in `Mode.tested`. */
  byRequest,
  /** A flush in the same native call. Only for the calls on one element. */
  onReturn,
}

/** Its synchronization calls. */
export enum Sync {
  flush,
  flushLocal,
  flushAll,
  flushLocalAll,
  sync,
  fence,
  lock,
  lockShared,
  unlock,
  lockAll,
  unlockAll,
  post,
  start,
  complete,
  wait,
  test,
}

/** The bit of each assertion. */
export const ASSERTIONS = { noCheck: 1, noStore: 2, noPut: 4, noPrecede: 8, noSucceed: 16 } as const;

/** Elements in a rank's window. */
export interface Target {
  readonly rank: number;
  /** In the window's unit. */
  readonly displacement: number;
  readonly count: number;
  readonly typeId: number;
}

/** Writes what every one-sided call needs, but for the target's layout. */
function describe(
  completion: Completion,
  window: number,
  kind: Access,
  origin: Memory,
  rank: number,
  displacement: number,
  op: number,
): void {
  frame[Slot.sendType] = origin.typeId;
  frame[Slot.sendCount] = origin.count;
  frame[Slot.sendAddress] = origin.address;
  frame[Slot.targetOffset] = displacement;
  frame[Slot.peer] = rank;
  frame[Slot.mode] = completion;
  frame[Slot.window] = window;
  frame[Slot.kind] = kind;
  frame[Slot.op] = op;
}

/** Issues a one-sided call. */
export function access(
  completion: Completion,
  request: number,
  window: number,
  kind: Access,
  origin: Memory,
  result: Memory,
  target: Target,
  op: number,
): void {
  describe(completion, window, kind, origin, target.rank, target.displacement, op);
  if (kind >= Access.getAccumulate) {
    frame[Slot.recvType] = result.typeId;
    frame[Slot.recvCount] = result.count;
    frame[Slot.recvAddress] = result.address;
  }
  frame[Slot.targetType] = target.typeId;
  frame[Slot.targetCount] = target.count;
  frame[Slot.request] = request;
  native.rma(origin.view, result.view);
}

/** An `access` without a request, on as many elements of the same type as `origin` has. A fetch goes to `resultAddress`. */
export function accessAlike(
  completion: Completion,
  window: number,
  kind: Access,
  origin: Memory,
  rank: number,
  displacement: number,
  op: number,
  resultAddress: number,
): void {
  describe(completion, window, kind, origin, rank, displacement, op);
  frame[Slot.recvAddress] = resultAddress;
  frame[Slot.targetType] = frame[Slot.sendType];
  frame[Slot.targetCount] = frame[Slot.sendCount];
  native.rma(origin.view, origin.view);
}

/** Issues a synchronization call. `peer` is a rank, or the id of a group. */
export function synchronize(window: number, kind: Sync, peer: number, assertions: number): void {
  frame[Slot.window] = window;
  frame[Slot.kind] = kind;
  frame[Slot.peer] = peer;
  frame[Slot.tag] = assertions;
  native.synchronize();
}

/** Ends the exposure epoch if every origin has completed, and says whether it did. */
export function testExposure(window: number): boolean {
  synchronize(window, Sync.test, 0, 0);
  return frame[Slot.result] !== 0;
}
