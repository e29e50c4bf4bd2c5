import { BoundedCache } from '../../codegen/bounded-cache.js';
import { callSite } from '../../codegen/call-site.js';
import { callbackKey } from '../../codegen/compile.js';

// biome-ignore lint/suspicious/noExplicitAny: callbacks take elements of any type
export type AnyFunction = (...args: any[]) => unknown;

/** Below this many elements a rank, finding the call site costs more than a shared loop can. */
const WORTH_A_CALL_SITE = 2048;

/** While a text is known from one place only, shorter loops look for another place just now and then. */
const ALWAYS_LOOK = 2 ** 18;

const sightings = new BoundedCache<string, { site?: string; isShared: boolean }>(1024);
const unseen = () => ({ site: undefined, isShared: false });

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
  if (seen.site !== undefined && !seen.isShared && Math.random() * ALWAYS_LOOK > elementsPerRank)
    return { fn, key };
  const site = callSite(entry);
  seen.site ??= site;
  seen.isShared ||= site !== seen.site;
  return { fn, key: seen.isShared ? `${key}@${site}` : key };
}

const textOf = (fn: AnyFunction) => Function.prototype.toString.call(fn);

/** Roughly the bytecode that inlining `fn` takes. Unknown, so infinite, if it calls anything but `Math`. */
export function inliningCost(fn: AnyFunction): number {
  const text = textOf(fn);
  const body = text.slice(text.search(/=>|\{/)).replace(/\s+|Math\.\w+\(/g, '');
  return /[\w$\])]\(|\[nativecode/.test(body) ? Infinity : body.length * 1.5 + 8;
}

/** Whether `fn` has no assignment and no call but to `Math`, and so surely leaves its arguments unchanged. */
export function onlyReads(fn: AnyFunction): boolean {
  return inliningCost(fn) < Infinity && !/[^=!<>]=[^=>]|[<>]{2}=|\+\+|--|delete|`/.test(textOf(fn));
}

/** Whether `fn` surely looks at no more than its first `count` arguments. */
export function takesAtMost(fn: AnyFunction, count: number): boolean {
  return (/^\(?([\w$\s,]*)\)?\s*=>/.exec(textOf(fn))?.[1].match(/[\w$]+/g)?.length ?? Infinity) <= count;
}
