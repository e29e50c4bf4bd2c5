import { poll } from './progress.js';
import { Awaiter, mayPollBeforeAwait, sliceHasTime } from './scheduler.js';
import { assertRunning, Phase, state } from './state.js';

/** @internal */
export enum Outcome {
  pending,
  fulfilled,
  failed,
  cancelled,
}

/** Taken by every nonblocking call. */
export interface SignalOption {
  /**
   * Ends the wait with the signal's reason. A receive is cancelled, unless its message has begun to arrive.
   * A send or a collective cannot be: it finishes in the background, and uses its buffers until then.
   */
  signal?: AbortSignal;
}

/** The reason given to receives that are pending when MPI ends. */
export const finalizedReason = (): Error => new DOMException('MPI was finalized', 'AbortError');

/** Stands for the error of a cancelled request, which is slow to make and seldom asked for. */
const BY_CANCEL = Symbol('cancelled');

const resolved = Promise.resolve();
/** Reading the clock is a tenth of an await, so a finished send goes by the last await's reading. */
let sliceJustChecked = false;

/** Failed requests whose error no caller has been given. */
const unseen = new Map<object, unknown>();

/** The errors of failed requests that nothing waited for. */
export function takeUnseenFailures(): unknown[] {
  const errors = [...unseen.values()];
  unseen.clear();
  return errors;
}

/**
 * An operation under way. Await it, or call `wait()`. It holds its buffers until it is done; until then,
 * leave a send buffer unchanged and do not read a receive buffer. No method is collective.
 */
export class MpiRequest<T> implements PromiseLike<T> {
  // Declared and then assigned, because V8 cannot inline a constructor that has field initializers.
  /** @internal */
  declare outcome: Outcome;
  /** Whether `waitAny` has returned this completion. @internal */
  declare reported: boolean;
  declare private result: unknown;
  declare private awaiter: Awaiter | undefined;
  declare private afterSettling: (() => void) | undefined;

  /** @internal */
  constructor() {
    this.outcome = Outcome.pending;
    this.reported = false;
    this.result = undefined;
    this.awaiter = undefined;
    this.afterSettling = undefined;
  }

  /** @internal */
  static of<T>(value: T): MpiRequest<T> {
    const request = new MpiRequest<T>();
    request.outcome = Outcome.fulfilled;
    request.result = value;
    return request;
  }

  /** A request that was never issued, because its signal had fired. @internal */
  static aborted<T>(signal: AbortSignal): MpiRequest<T> {
    const request = new MpiRequest<T>();
    request.settle(Outcome.cancelled, signal.reason);
    return request;
  }

  /** Whether the request is known to have ended. Unlike `test()`, this makes no progress. */
  get done(): boolean {
    return this.outcome !== Outcome.pending;
  }

  /** Whether the request ended by `cancel()` or by its signal. */
  get cancelled(): boolean {
    return this.outcome === Outcome.cancelled;
  }

  /** Blocks until the request is done, and returns its result or throws its error. */
  wait(): T {
    if (this.outcome === Outcome.pending) {
      assertRunning();
      this.block();
    }
    if (this.outcome === Outcome.fulfilled) return this.result as T;
    unseen.delete(this);
    throw this.reason();
  }

  private reason(): unknown {
    if (this.result === BY_CANCEL) this.result = new DOMException('The request was cancelled', 'AbortError');
    return this.result;
  }

  /** Makes progress and says whether the request is done. Throws if it has failed. */
  test(): boolean {
    if (this.outcome === Outcome.pending) {
      assertRunning();
      this.check();
    }
    if (this.outcome === Outcome.failed) this.wait();
    return this.done;
  }

  /**
   * Cancels a receive that has no message yet; waiting for it then throws an `AbortError`.
   * Returns whether it did. Anything else, a receive whose message has begun to arrive too, runs to its end.
   */
  cancel(): boolean {
    if (this.outcome === Outcome.pending) {
      assertRunning();
      this.withdraw(BY_CANCEL);
    }
    return this.cancelled;
  }

  /** Cancels the request if it can be. Otherwise it finishes in the background. */
  free(): void {
    if (state.phase !== Phase.finalized) this.cancel();
  }

  /** Calls `free()`. */
  [Symbol.dispose](): void {
    this.free();
  }

  /** As a promise's. Awaiting never blocks the event loop, and keeps the process alive. */
  // biome-ignore lint/suspicious/noThenProperty: a request is meant to be awaited
  then<A = T, B = never>(
    onFulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    // biome-ignore lint/suspicious/noExplicitAny: the signature of Promise.then
    onRejected?: ((error: any) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    if (
      sliceJustChecked &&
      this.outcome === Outcome.fulfilled &&
      this.result === undefined &&
      this.awaiter === undefined
    ) {
      sliceJustChecked = false;
      return (resolved as Promise<T>).then(onFulfilled);
    }
    sliceJustChecked = this.awaiter === undefined && sliceHasTime();
    if (sliceJustChecked) {
      if (this.outcome === Outcome.pending && typeof onFulfilled === 'function' && !this.reopens)
        return this.pollingFirst(onFulfilled, onRejected);
      this.pollBriefly();
      if (this.outcome === Outcome.fulfilled) return Promise.resolve(this.result as T).then(onFulfilled);
    }
    return this.awaited().then(onFulfilled, onRejected);
  }

  /** Polling inside the reaction leaves the least to do once a reply has come. */
  private pollingFirst<A, B>(
    onFulfilled: (value: T) => A | PromiseLike<A>,
    onRejected: ((error: unknown) => B | PromiseLike<B>) | null | undefined,
  ): Promise<A | B> {
    return resolved.then<A | B>(() => {
      this.pollBriefly();
      if (this.outcome === Outcome.fulfilled) return onFulfilled(this.result as T);
      return this.awaited().then(onFulfilled, onRejected);
    });
  }

  /** Most replies take less time than setting up a wait for them. */
  private pollBriefly(): void {
    for (let polls = 0; this.outcome === Outcome.pending && mayPollBeforeAwait(polls); polls++) this.check();
  }

  private awaited(): Promise<T> {
    if (this.awaiter === undefined) {
      this.awaiter = new Awaiter();
      if (this.done) this.deliver(this.awaiter);
    }
    return this.awaiter.promise as Promise<T>;
  }

  /** As a promise's. */
  // biome-ignore lint/suspicious/noExplicitAny: the signature of Promise.catch
  catch<B = never>(onRejected?: ((error: any) => B | PromiseLike<B>) | null): Promise<T | B> {
    return this.then(undefined, onRejected);
  }

  /** As a promise's. */
  finally(onSettled?: (() => void) | null): Promise<T> {
    return this.then().finally(onSettled);
  }

  private deliver(awaiter: Awaiter): void {
    const failed = this.outcome !== Outcome.fulfilled;
    if (failed) unseen.delete(this);
    awaiter.settleSoon(failed, failed ? this.reason() : this.result);
  }

  /** Ends the request. Of a request that has ended, only a failure is still noted. @internal */
  settle(outcome: Outcome, result: unknown): void {
    if (outcome === Outcome.failed) unseen.set(this, result);
    if (this.outcome !== Outcome.pending) return;
    this.outcome = outcome;
    this.result = result;
    if (this.awaiter !== undefined) this.deliver(this.awaiter);
    if (this.afterSettling !== undefined) {
      const listener = this.afterSettling;
      this.afterSettling = undefined;
      listener();
    }
  }

  /** Calls `listener` as soon as the request has ended, from inside a poll: it may not poll. @internal */
  whenDone(listener: () => void): this {
    const earlier = this.afterSettling;
    if (this.done) listener();
    else if (earlier === undefined) this.afterSettling = listener;
    else {
      this.afterSettling = () => {
        earlier();
        listener();
      };
    }
    return this;
  }

  /** Has `signal` cancel a receive, and end the wait for anything else. @internal */
  abortOn(signal: AbortSignal | undefined): this {
    if (signal === undefined || this.done) return this;
    const abort = (): void => {
      if (!this.withdraw(signal.reason)) this.settle(Outcome.cancelled, signal.reason);
    };
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    return this.whenDone(() => signal.removeEventListener('abort', abort));
  }

  /** Whether `reopen` may be called, after which the outcome is another run's. @internal */
  protected get reopens(): boolean {
    return false;
  }

  /** Makes the request pending again. @internal */
  protected reopen(): void {
    this.awaiter = undefined;
    this.reported = false;
    this.outcome = Outcome.pending;
  }

  /** Blocks until the request has ended. @internal */
  protected block(): void {
    while (this.outcome === Outcome.pending) poll();
  }

  /** Makes progress once. @internal */
  protected check(): void {
    poll();
  }

  /** Cancels with `reason` unless a message would be lost. Returns false if this is no receive. @internal */
  withdraw(_reason: unknown): boolean {
    return false;
  }
}
