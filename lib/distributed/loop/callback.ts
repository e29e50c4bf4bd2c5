import { BoundedCache } from '../../codegen/bounded-cache.js';
import { callSite } from '../../codegen/call-site.js';
import { callbackKey } from '../../codegen/compile.js';

// biome-ignore lint/suspicious/noExplicitAny: callbacks take elements of any type
export type AnyFunction = (...args: any[]) => unknown;

/** Below this many elements a rank, finding the call site costs more than a shared loop can. */
const WORTH_A_CALL_SITE = 2048;

/** While a text is known from one place only, the elements between two looks for another grow to about this many. */
const LONGEST_GAP = 2 ** 23;

class Sightings {
  site: string | undefined;
  isShared = false;
  #looks = 0;
  #untilLook = 0;

  /** Alike on all ranks, or some rank would be late for every call. The gaps vary, as places may take turns. */
  isLookDue(elements: number): boolean {
    this.#untilLook -= elements;
    if (this.#untilLook > 0 && !this.isShared) return false;
    const looks = ++this.#looks;
    this.#untilLook = Math.min(LONGEST_GAP, WORTH_A_CALL_SITE * 1.5 ** looks) * ((looks * Math.SQRT2) % 1);
    return true;
  }
}

const sightings = new BoundedCache<string, Sightings>(1024);
const unseen = () => new Sightings();

/** A user's function, with the key of the loops that may be shared with it. */
export interface Callback {
  readonly fn: AnyFunction;
  readonly key: string;
}

/** `entry` is the public function that received `fn`, and is still running. */
export function callback(fn: AnyFunction, entry: AnyFunction, elementsPerRank: number): Callback {
  if (typeof fn !== 'function') return { fn, key: '' };
  const key = callbackKey(fn);
  if (elementsPerRank < WORTH_A_CALL_SITE) return { fn, key };
  const seen = sightings.obtain(key, unseen);
  if (!seen.isLookDue(elementsPerRank)) return { fn, key };
  const site = callSite(entry);
  seen.site ??= site;
  seen.isShared ||= site !== seen.site;
  return { fn, key: seen.isShared ? `${key}@${site}` : key };
}
