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
  const isPromise = typeof (result as PromiseLike<unknown> | undefined)?.then === 'function';
  return isPromise ? ((result as PromiseLike<unknown>).then(succeed, fail) as T) : succeed(result);
}
