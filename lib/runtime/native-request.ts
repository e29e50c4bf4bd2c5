import { Mode } from '../binding/constants.js';
import { statusBytes } from '../binding/frame.js';
import * as native from '../binding/requests.js';
import { type ErrorScope, handled } from './error-scope.js';
import { errorForCode } from './errors.js';
import { failForLostMemory } from './failure.js';
import { enroll, load, type NativeOperation, poll, reserveId, withdraw } from './progress.js';
import { finalizedReason, MpiRequest, Outcome } from './request.js';
import { keepTurning } from './scheduler.js';

/** What an operation is, as far as cancelling and exiting go. */
export enum Role {
  send,
  receive,
  /** The receive of a claimed message, which cannot be cancelled. */
  claimedReceive,
  other,
}

/** One MPI call with checked arguments, which it holds. Written once, it runs in any form. */
export interface Operation<T> {
  readonly role: Role;
  /** The communicator, window or file whose error handler hears of a failure. */
  readonly context?: ErrorScope;
  /** Makes the call. A blocking one ignores `request`. */
  issue(mode: Mode, request: number): void;
  /** The result, once MPI has completed the call. A receive finds its status in the frame. */
  result(): T;
  /** Called before each start of the persistent form. */
  beforeStart?(): void;
  /** Whether no buffer has been detached. */
  intact(): boolean;
  /** Frees what `issue` acquired, once MPI is done with the call or has refused it. */
  release?(): void;
}

/** Polls that MPI gets to confirm a cancellation, which needs no other rank. */
const CANCEL_POLLS = 100;

/** The error for a buffer that was detached after its check. */
export const detachedError = (): Error => new TypeError('Expected a usable buffer but it has been detached');

/** Throws if a buffer was detached after its check. */
export function assertIntact(operation: Operation<unknown>): void {
  if (!operation.intact()) throw detachedError();
}

/** An operation whose buffer has been detached, while the memory is kept for it until `done`. */
class OnKeptMemory<T> implements Operation<T> {
  readonly role: Role;
  readonly context: ErrorScope | undefined;
  private readonly operation: Operation<T>;
  private readonly done: () => void;

  constructor(operation: Operation<T>, done: () => void) {
    this.role = operation.role;
    this.context = operation.context;
    this.operation = operation;
    this.done = done;
  }

  issue(): void {
    this.beforeStart();
  }

  beforeStart(): void {
    throw detachedError();
  }

  result(): T {
    return this.operation.result();
  }

  intact(): boolean {
    return true;
  }

  release(): void {
    this.operation.release?.();
    this.done();
  }
}

/** A request that MPI runs. @internal */
export class NativeRequest<T> extends MpiRequest<T> implements NativeOperation {
  declare protected id: number;
  /** Whether MPI has the buffers. A wait that a signal ended leaves this set. */
  declare protected active: boolean;
  declare protected operation: Operation<T>;
  declare private cancelReason: unknown;

  /** `id` is that under which the operation has been started, if it has. */
  constructor(operation: Operation<T>, id: number) {
    super();
    this.id = id;
    this.active = id >= 0;
    this.operation = operation;
    this.cancelReason = undefined;
  }

  complete(): void {
    const error = native.completionError();
    this.checkMemory();
    this.active = false;
    load.active--;
    if (error !== 0 || this.cancelReason !== undefined) this.completeUnusually(error);
    else this.fulfil();
  }

  private fulfil(): void {
    let result: T;
    try {
      result = this.operation.result();
    } catch (failure) {
      this.fail(failure, false);
      return;
    }
    this.afterCompletion(false);
    this.settle(Outcome.fulfilled, result);
  }

  private completeUnusually(error: number): void {
    const reason = this.cancelReason;
    this.cancelReason = undefined;
    if (error !== 0) this.fail(errorForCode(error), true);
    else if (statusBytes() >= 0) this.fulfil();
    else {
      this.afterCompletion(false);
      this.settle(Outcome.cancelled, reason);
    }
  }

  private fail(failure: unknown, inMpi: boolean): void {
    const error = handled(this.operation.context, failure);
    this.afterCompletion(inMpi);
    this.settle(Outcome.failed, error);
  }

  checkMemory(): void {
    if (this.active && !this.operation.intact()) failForLostMemory('a request');
  }

  keepDetached(done: () => void): boolean {
    if (!this.active || (this.operation.intact() && !(this.operation instanceof OnKeptMemory))) return false;
    this.operation = new OnKeptMemory(this.operation, done);
    this.withdraw(new DOMException('The memory of its buffer was freed', 'AbortError'));
    return true;
  }

  get maySend(): boolean {
    return this.active && this.operation.role !== Role.receive;
  }

  isActiveOn(context: object): boolean {
    return this.active && this.operation.context === context;
  }

  abandon(): void {
    if (this.active) this.withdraw(finalizedReason());
  }

  finishUnlessSend(): void {
    while (this.active && this.operation.role !== Role.send) poll();
  }

  disown(): void {
    if (!this.active) return;
    native.free(this.id);
    this.active = false;
    load.active--;
  }

  /** Hands the operation to MPI. */
  protected post(mode: Mode): void {
    this.id = issueUnderNewId(this.operation, mode);
    enroll(this.id, this);
  }

  protected afterCompletion(failed: boolean): void {
    this.retire(failed);
  }

  protected retire(stillInMpi: boolean): void {
    if (stillInMpi) native.free(this.id);
    withdraw(this.id);
    this.id = -1;
    this.operation.release?.();
  }

  private get hasStatus(): boolean {
    const { role } = this.operation;
    return role === Role.receive || role === Role.claimedReceive;
  }

  protected override block(): void {
    while (load.drivers > 0 && this.active) poll();
    if (!this.active) return;
    this.checkMemory();
    native.wait(this.id, this.hasStatus);
    this.complete();
  }

  protected override check(): void {
    if (load.drivers > 0) poll();
    else this.testAlone();
  }

  /** Completes this request if it is done, and runs no driver. */
  testAlone(): void {
    if (native.test(this.id, this.hasStatus)) this.complete();
  }

  override withdraw(reason: unknown): boolean {
    if (this.operation.role !== Role.receive) return this.hasStatus;
    // MPICH fails to cancel a persistent receive that was over at its start, such as one from PROC_NULL.
    if (this.reopens && native.test(this.id, true)) {
      this.complete();
      return true;
    }
    if (this.cancelReason === undefined) native.cancel(this.id);
    this.cancelReason = reason;
    for (let polls = 0; polls < CANCEL_POLLS && this.active; polls++) {
      if (native.test(this.id, true)) this.complete();
    }
    return true;
  }
}

function issueUnderNewId(operation: Operation<unknown>, mode: Mode): number {
  const id = reserveId();
  try {
    operation.issue(mode, id);
    return id;
  } catch (error) {
    withdraw(id);
    operation.release?.();
    throw handled(operation.context, error);
  }
}

/** The request of an operation that has just been started under the unused `id`. */
export function track<T>(operation: Operation<T>, id: number): MpiRequest<T> {
  const request = new NativeRequest(operation, id);
  enroll(id, request);
  countActive();
  return request;
}

/** Counts one more request as under way. */
export function countActive(): void {
  load.active++;
  keepTurning();
}

/** Starts a send. Most small ones are over at once, and give undefined: they need no tracking. */
export function startSend(operation: Operation<void>): MpiRequest<void> | undefined {
  const id = issueUnderNewId(operation, Mode.tested);
  if (!native.completedAtOnce()) return track(operation, id);
  withdraw(id);
  return undefined;
}

/** Starts `operation` in its nonblocking form. */
export function startOperation<T>(operation: Operation<T>): MpiRequest<T> {
  return track(operation, issueUnderNewId(operation, Mode.nonblocking));
}

/** The same, and tests it once. A step that is over by then lets the next follow with no poll between. */
export function startStep<T>(operation: Operation<T>): MpiRequest<T> {
  const request = startOperation(operation) as NativeRequest<T>;
  request.testAlone();
  return request;
}
