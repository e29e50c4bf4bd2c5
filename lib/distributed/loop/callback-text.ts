// What a callback's text tells about it. The text only guides choices, and never enters generated code.
import type { AnyFunction } from './callback.js';

export const textOf = (fn: AnyFunction) => Function.prototype.toString.call(fn);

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

/** Whether `fn` is one expression of its parameters and numbers, so that all closures of its text do the same. */
export function isSelfContained(fn: AnyFunction): boolean {
  const [, head, body] = /^\(?([\w$\s,]*)\)?\s*=>([-\w$\s.,+*/%<>=!&|^~?:()[\]]*)$/.exec(textOf(fn)) ?? [];
  if (body === undefined || body.includes('...')) return false;
  const parameters = head.split(',').map((name) => name.trim());
  return (body.match(/(?<![\w$.])[A-Za-z_$][\w$]*/g) ?? []).every((name) => parameters.includes(name));
}
