import { BoundedCache } from './bounded-cache.js';

type AnyFunction = (...args: never[]) => unknown;

const GENERATION_SIZE = 1024;

const compiled = new BoundedCache<string, unknown>(GENERATION_SIZE);
const callbackKeys = new BoundedCache<string, string>(GENERATION_SIZE);
let compilations = 0;
let callbacksSeen = 0;

/**
 * The function that `source()` spells, compiled once per `key`. A loop shared by many callbacks or array
 * types runs tens of times slower than a loop of its own, so each use gets a copy.
 *
 * `source()` returns a function expression made only of numbers and fixed fragments. Whatever comes from the
 * user, callbacks included, is passed to that function as a value.
 */
export function compile<F>(key: string, source: () => string): F {
  return compiled.obtain(key, () => instantiate(source())) as F;
}

/** Like `compile`, with no cache. */
export function instantiate<F>(source: string): F {
  // V8 shares type feedback between functions of equal text, which the serial number prevents.
  return new Function(`'use strict'; return (${source}); // ${++compilations}`)();
}

/**
 * A short cache key that is equal for callbacks of equal text, so that a closure made afresh on each call
 * finds the loop compiled for the previous one.
 */
export function callbackKey(fn: AnyFunction): string {
  const text = Function.prototype.toString.call(fn);
  // Bound functions all have the same text.
  const identity = text.endsWith('[native code] }') ? fn.name + text : text;
  return callbackKeys.obtain(identity, () => `#${++callbacksSeen}`);
}
