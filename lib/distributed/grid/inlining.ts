// A stencil is fast only if V8 inlines its callback and every `at` in it. Otherwise it takes ten times as long.
import { setFlagsFromString } from 'node:v8';
import type { AnyFunction } from '../loop/callback.js';
import { textOf } from '../loop/callback-text.js';

/** V8's limits in bytes of bytecode: for one inlined function, and for all that one function inlines. */
const limits = { 'max-inlined-bytecode-size': 460, 'max-inlined-bytecode-size-cumulative': 920 };
/** The limits hold for the whole process, and larger ones slow all compiling, so they rise only as needed. */
const MOST = 4600;

function raise(name: keyof typeof limits, bytes: number): void {
  if (bytes <= limits[name]) return;
  limits[name] = Math.ceil(bytes);
  if (process.execArgv.some((argument) => argument.replaceAll('_', '-').startsWith(`--${name}=`))) return;
  try {
    setFlagsFromString(`--${name}=${limits[name]}`);
  } catch {
    // A runtime without V8 has no such limit.
  }
}

/** How often the text of `fn` calls its first `readers` parameters; undefined if it calls anything else. */
function readsIn(text: string, readers: number): number | undefined {
  const start = text.search(/=>|\{/);
  const head = text.slice(0, start);
  const names: string[] = (head.slice(head.indexOf('(') + 1).match(/[\w$]+/g) ?? []).slice(0, readers);
  const callees = (text.slice(start).match(/[\w$.\]]+(?=\()/g) ?? []).filter(
    (callee) => !/^(Math\.\w+|Number|if|for|while|return)$/.test(callee),
  );
  return callees.every((callee) => names.includes(callee)) ? callees.length : undefined;
}

/**
 * Makes room for a loop that calls `fn` with `readers` readers of `axes` offsets, and returns how many cells
 * one turn of it can compute. Unrolling halves a light loop's time.
 */
export function reserveInlining(
  fn: AnyFunction,
  readers: number,
  axes: number,
  unrolls: boolean,
  extraPerRead = 0,
): number {
  const text = textOf(fn);
  const reads = readsIn(text, readers);
  if (readers === 0 && reads === undefined) return 1;
  const own = reads === undefined ? MOST / 4 : 2 * text.replace(/\s+/g, '').length;
  const cost = reads === undefined ? MOST : own + reads * (32 + 25 * axes + extraPerRead);
  const lanes = (unrolls && [4, 2].find((n) => (n + 1) * cost <= MOST)) || 1;
  raise('max-inlined-bytecode-size', Math.min(own, MOST / 4));
  raise('max-inlined-bytecode-size-cumulative', Math.min(lanes > 1 ? (lanes + 1) * cost : 1.2 * cost, MOST));
  return lanes;
}
