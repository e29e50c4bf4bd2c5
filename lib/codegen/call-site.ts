const describeTopFrame = (_: Error, [frame]: NodeJS.CallSite[]) =>
  frame ? `${frame.getFileName()}:${frame.getLineNumber()}:${frame.getColumnNumber()}` : '';

/**
 * Where the running function `entry` was called from. Callbacks of equal text at two places are different
 * functions to V8, which stops inlining them if they share a loop. Takes several µs.
 */
export function callSite(entry: (...args: never[]) => unknown): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  // Reflect.set does not throw under --frozen-intrinsics.
  if (!Reflect.set(Error, 'stackTraceLimit', 1)) return '';
  Error.prepareStackTrace = describeTopFrame;
  try {
    const holder = { stack: '' };
    Error.captureStackTrace(holder, entry);
    return holder.stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}
