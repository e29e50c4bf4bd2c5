// Everything that is under way on this rank, and the one call that moves it all.
import * as native from '../binding/requests.js';

/** An operation that MPI runs under a request id. */
export interface NativeOperation {
  /** Called with the outcome in the frame. May not poll. */
  complete(): void;
  /** Gives up a receive that has no message yet. */
  abandon(): void;
  /** Blocks until the operation has ended, unless it is a send. */
  finishUnlessSend(): void;
  /** Stops tracking the operation. MPI still finishes it. */
  disown(): void;
  /** Ends the job if the operation's memory was taken away. */
  checkMemory(): void;
  /** If its memory has just been detached, carries on with it, calls `done` when finished and returns true. */
  keepDetached(done: () => void): boolean;
  /** Whether the operation is under way and is no plain receive. */
  readonly maySend: boolean;
  /** Whether the operation is under way on this communicator, window or file. */
  isActiveOn(context: object): boolean;
}

/** Work that moves only when JavaScript runs it: the next step of a call, the matching of object messages. */
export interface Driver {
  /** Whether `drive` always calls MPI, which then needs no other call to make progress. */
  readonly callsMpi?: boolean;
  drive(): void;
  /** Gives up whatever waits for a message that may never come. */
  abandon(): void;
}

/** Memory that other ranks may access while this one is idle. */
export type Exposed = Pick<NativeOperation, 'checkMemory' | 'keepDetached'>;

/** By request id. An inactive persistent request keeps its id. */
const operations: (NativeOperation | undefined)[] = [];
/** The first `count` are ids that were taken back. Those at or past `limit` are stale. */
const vacant = { ids: [] as number[], count: 0 };
const exposed = new Set<Exposed>();
/** A driver that came while there was no other. Most do, and a set is slow to change. */
let loneDriver: Driver | undefined;
const drivers = new Set<Driver>();

/** How much is under way. */
export const load = {
  /** One more than the highest id in use. */
  limit: 0,
  /** Requests that MPI has yet to complete. */
  active: 0,
  /** While there are drivers, a point-to-point call must poll and not block inside MPI. */
  drivers: 0,
  /** Windows that other ranks may access while this one is idle. */
  exposed: 0,
};

/** Holds the place of an operation that is being issued. */
const RESERVED = {} as NativeOperation;

/** An unused request id, which stays unused unless `enroll` follows before any other operation is issued. */
export function unusedId(): number {
  return vacant.count === 0 ? load.limit : vacantId();
}

function vacantId(): number {
  for (; vacant.count > 0; vacant.count--) {
    const id = vacant.ids[vacant.count - 1];
    if (id < load.limit && operations[id] === undefined) return id;
  }
  return load.limit;
}

/** An unused request id. `enroll` or `withdraw` must follow before the next poll. */
export function reserveId(): number {
  const id = unusedId();
  enroll(id, RESERVED);
  return id;
}

/** Tracks `operation` under an unused or reserved id. */
export function enroll(id: number, operation: NativeOperation): void {
  operations[id] = operation;
  if (id === load.limit) load.limit++;
  else if (vacant.count > 0 && vacant.ids[vacant.count - 1] === id) vacant.count--;
}

/** Takes a request id back. */
export function withdraw(id: number): void {
  operations[id] = undefined;
  if (id + 1 < load.limit) vacant.ids[vacant.count++] = id;
  else lowerLimit(id);
}

function lowerLimit(from: number): void {
  let limit = from;
  while (limit > 0 && operations[limit - 1] === undefined) limit--;
  load.limit = limit;
  if (limit === 0) vacant.count = 0;
}

/** Has `driver` run on every poll. */
export function addDriver(driver: Driver): void {
  if (load.drivers === 0) loneDriver = driver;
  else if (driver !== loneDriver) drivers.add(driver);
  countDrivers();
}

/** Undoes `addDriver`. */
export function removeDriver(driver: Driver): void {
  if (driver === loneDriver) loneDriver = undefined;
  else drivers.delete(driver);
  countDrivers();
}

function countDrivers(): void {
  load.drivers = drivers.size + (loneDriver === undefined ? 0 : 1);
}

/** Keeps the progress loop turning for `window`. */
export function addExposed(window: Exposed): void {
  load.exposed = exposed.add(window).size;
}

/** Undoes `addExposed`. */
export function removeExposed(window: Exposed): void {
  exposed.delete(window);
  load.exposed = exposed.size;
}

/** Completes the requests that are done. */
export function reap(): void {
  const count = native.testSome(load.limit);
  for (let i = 0; i < count; i++) operations[native.readCompleted(i)]?.complete();
}

/** Lets MPI make progress, completes the requests that are done, and runs the drivers. Never blocks. */
export function poll(): void {
  if (load.active > 0) reap();
  else if (!loneDriver?.callsMpi) native.progress();
  loneDriver?.drive();
  if (drivers.size > 0) for (const driver of drivers) driver.drive();
}

function forEachOperation(visit: (operation: NativeOperation) => void): void {
  for (const operation of operations.slice(0, load.limit)) if (operation) visit(operation);
}

/** Ends the job if a window's memory or a pending operation's buffer has been detached. */
export function checkPendingMemory(): void {
  forEachOperation((operation) => operation.checkMemory());
  for (const window of exposed) window.checkMemory();
}

/** Whether some operation may have data on its way. */
export const mayBeSending = (): boolean => operations.some((operation) => operation?.maySend);

/** Whether MPI has a request under way on this communicator, window or file. */
export function isInUse(context: object): boolean {
  return operations.some((operation) => operation?.isActiveOn(context));
}

/**
 * Runs `detach`, which detaches buffers but leaves their memory in place, and calls `release` once no
 * operation or window uses that memory. Receives into it that have no message yet are cancelled.
 */
export function detachThenRelease(detach: () => void, release: () => void): void {
  checkPendingMemory();
  detach();
  let users = 1;
  const done = (): void => {
    if (--users === 0) release();
  };
  for (const user of [...operations.slice(0, load.limit), ...exposed]) {
    users++;
    if (!user?.keepDetached(done)) users--;
  }
  done();
}

/** Cancels every receive that has no message yet. */
export function cancelReceives(): void {
  loneDriver?.abandon();
  for (const driver of drivers) driver.abandon();
  forEachOperation((operation) => operation.abandon());
}

/** At exit, leaves nothing under way but sends. */
export function finishPending(): void {
  // A message that has arrived may still fail its receive, and that must be reported.
  poll();
  cancelReceives();
  while (load.drivers > 0) poll();
  forEachOperation((operation) => operation.finishUnlessSend());
}

/** Leaves the remaining requests to `MPI_Finalize`. They keep their ids, and with that their buffers. */
export function leaveSendsToFinalize(): void {
  forEachOperation((operation) => operation.disown());
}
