import { Mode } from '../binding/constants.js';
import * as native from '../binding/requests.js';
import { invalid } from './arguments.js';
import { assertIntact, countActive, NativeRequest, type Operation } from './native-request.js';
import { type MpiRequest, Outcome } from './request.js';
import { assertRunning, Phase, state } from './state.js';
import { checkRequests } from './wait.js';

/** A request that is set up once and started many times. Only some starts are collective. */
export interface PersistentRequest<T> extends MpiRequest<T> {
  /** Starts the operation on the buffer's present contents, once the last run has ended. Collective if it is. */
  start(): this;
  /** Releases the request. One that is under way is cancelled if it can be, else finishes in the background. */
  free(): void;
}

/** @internal */
export class Persistent<T> extends NativeRequest<T> implements PersistentRequest<T> {
  private freed = false;
  private readonly onFree: () => void;
  private readonly mode: Mode;

  constructor(operation: Operation<T>, onFree: () => void, mode: Mode) {
    super(operation, -1);
    this.onFree = onFree;
    this.mode = mode;
    if (mode === Mode.persistent) this.post(mode);
    this.settle(Outcome.fulfilled, undefined);
    this.reported = true;
  }

  start(): this {
    this.assertStartable();
    this.operation.beforeStart?.();
    if (this.id < 0) this.post(this.mode);
    if (this.mode === Mode.persistent) native.start(this.id);
    this.reopen();
    this.active = true;
    countActive();
    return this;
  }

  assertStartable(): void {
    assertRunning();
    if (this.freed) throw new TypeError('This PersistentRequest has been freed');
    if (this.active)
      throw new TypeError('This PersistentRequest is still under way: wait for it before start()');
    assertIntact(this.operation);
  }

  override free(): void {
    if (this.freed || state.phase === Phase.finalized) return;
    assertRunning();
    this.freed = true;
    if (this.active) this.cancel();
    else if (this.id >= 0) this.retire(true);
    this.onFree();
  }

  protected override get reopens(): boolean {
    return true;
  }

  protected override afterCompletion(failed: boolean): void {
    // Open MPI frees a request that failed, so the next start makes a new one on any MPI.
    if (failed || this.freed || this.mode !== Mode.persistent) this.retire(true);
  }
}

/**
 * Sets `operation` up in its persistent form; or, in the nonblocking mode, to be issued anew at each start.
 * `onFree` is called once, by `free()`.
 */
export function persist<T>(
  operation: Operation<T>,
  onFree: () => void,
  mode = Mode.persistent,
): PersistentRequest<T> {
  return new Persistent(operation, onFree, mode);
}

/** Starts each persistent request, in order, or none if one cannot be started. Not collective. */
export function startAll(requests: readonly PersistentRequest<unknown>[]): void {
  const list = checkRequests(requests);
  list.forEach((request, i) => {
    if (!(request instanceof Persistent)) throw invalid(`requests[${i}]`, 'a persistent request', request);
    request.assertStartable();
  });
  for (const request of list) request.start();
}
