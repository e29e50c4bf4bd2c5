// A closure that is made afresh for each call has V8 check its identity at every element, which takes up to half
// of a light loop's time. The same closure every time is checked once.
import { BoundedCache } from '../../codegen/bounded-cache.js';
import type { Store } from '../store.js';
import type { AnyFunction, Callback } from './callback.js';
import { isSelfContained } from './callback-text.js';

/** A kept closure keeps its scope alive as long as the store is, so only one in steady use is kept. */
const WORTH_KEEPING = 2 ** 23;
const SHORT_LOOP = 2 ** 12;

interface Use {
  elements: number;
  /** Null if each closure of this text has to run itself. */
  kept?: AnyFunction | null;
}

const uses = new WeakMap<Store, BoundedCache<string, Use>>();
const unused = (): Use => ({ elements: 0 });

/** The function to call for `callback` in a loop over `elements` of `store`: an earlier one, if it does the same. */
export function standInFor({ fn, key }: Callback, store: Store, elements: number): AnyFunction {
  if (elements < SHORT_LOOP) return fn;
  if (!uses.has(store)) uses.set(store, new BoundedCache(16));
  const use = (uses.get(store) as BoundedCache<string, Use>).obtain(key, unused);
  if (use.kept === undefined && use.elements >= WORTH_KEEPING) use.kept = isSelfContained(fn) ? fn : null;
  use.elements += elements;
  return use.kept ?? fn;
}
