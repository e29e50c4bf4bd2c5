const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Has `listener` called when `signal` fires, and returns a function that undoes this. Any number of calls can
 * share a signal: Node would warn of a leak past ten listeners, and search their list for each new one.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  let own = listeners.get(signal);
  if (own === undefined) {
    own = new Set();
    listeners.set(signal, own);
  }
  if (own.add(listener).size === 1) signal.addEventListener('abort', fire);
  return () => {
    if (own.delete(listener) && own.size === 0) signal.removeEventListener('abort', fire);
  };
}

function fire(this: AbortSignal): void {
  for (const listener of listeners.get(this) ?? []) listener();
}
