/** Whether `await` would wait for `value`. */
export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/** Runs `fn`, then `close`: once it has returned or thrown, or once the promise that it returned has settled. */
export function holdDuring<T>(fn: () => T, close: (failed: boolean) => unknown): T {
  const fail = (error: unknown): never => {
    try {
      close(true);
    } catch {
      // The first error is the cause, and this one would hide it.
    }
    throw error;
  };
  const succeed = <V>(value: V): V => {
    close(false);
    return value;
  };
  let result: T;
  try {
    result = fn();
  } catch (error) {
    return fail(error);
  }
  return isThenable(result) ? (result.then(succeed, fail) as T) : succeed(result);
}
