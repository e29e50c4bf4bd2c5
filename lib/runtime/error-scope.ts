// Error handlers. MPI itself always returns its errors, and a handler is looked at only once one is caught.
import { invalid } from './arguments.js';
import { MpiError } from './errors.js';
import { failJob } from './failure.js';
import { Phase, state } from './state.js';

/**
 * What an `MpiError` does: `'throw'`, the default; `'abort'`, which ends the job; or a function, which may
 * not call MPI. The call then throws whatever the function throws, or else the error.
 */
export type ErrorHandler<Source = unknown> = 'throw' | 'abort' | ((error: MpiError, source: Source) => void);

/** An error may pass several calls on its way out, and only the first one's handler hears of it. */
const heard = new WeakSet<MpiError>();

/** The error handler of one communicator, window or file. */
export class ErrorScope {
  handler: ErrorHandler<never> = 'throw';
  private source: unknown = undefined;

  /** Checks and sets the handler. A function is given `source`, the user's handle. */
  setHandler(handler: unknown, source: unknown): void {
    if (handler !== 'throw' && handler !== 'abort' && typeof handler !== 'function')
      throw invalid('errorHandler', "'throw', 'abort' or a function", handler);
    this.handler = handler as ErrorHandler<never>;
    this.source = source;
  }

  /** Runs the handler if `error` is an `MpiError`, and returns what to throw. */
  handle(error: unknown): unknown {
    const { handler } = this;
    if (handler === 'throw' || !(error instanceof MpiError) || heard.has(error)) return error;
    if (handler === 'abort') failJob("failed with errorHandler set to 'abort'", error);
    heard.add(error);
    // This may be inside a poll, which cannot be entered twice.
    const { phase } = state;
    state.phase = Phase.insideOp;
    try {
      handler(error, this.source as never);
      return error;
    } catch (thrown) {
      if (thrown instanceof MpiError) heard.add(thrown);
      return thrown;
    } finally {
      state.phase = phase;
    }
  }

  /** Runs `call` under the handler. A hot call saves the closure with a `catch` of its own. */
  guard<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      throw this.handle(error);
    }
  }
}

/** What to throw for `error`, once the handler of `scope`, if there is one, has run. */
export function handled(scope: ErrorScope | undefined, error: unknown): unknown {
  return scope === undefined ? error : scope.handle(error);
}
