// What makes a file call collective, as steps, so that the blocking and nonblocking forms share it.
import { Collective } from '../binding/collectives.js';
import { reduction } from '../comm/collectives/reductions.js';
import type { Context } from '../comm/context.js';
import { encode } from '../comm/objects/codec.js';
import { bcastObject } from '../comm/objects/object-collectives.js';
import { MpiError } from '../runtime/errors.js';
import { type Steps, step } from '../runtime/steps.js';

/** Combines one number, or an array of them, over all ranks. */
export function combine<T>(context: Context, x: T, op: string, kind = Collective.allreduce): Steps<T> {
  return step(reduction(context, kind, x, op, undefined)) as Steps<T>;
}

/** Steps that only run `call`. */
// biome-ignore lint/correctness/useYield: there is nothing to wait for
export function* locally<T>(call: () => T): Steps<T> {
  return call();
}

/** Runs `attempt` on each rank. If it throws on any, all throw: their own error, or the lowest rank's. */
export function* allOrNone<T>(context: Context, attempt: Steps<T>): Steps<T> {
  let result: T | undefined;
  let failure: Error | undefined;
  try {
    result = yield* attempt;
  } catch (error) {
    failure = error instanceof Error ? error : new Error(String(error));
  }
  const root = yield* combine(context, failure ? context.rank : context.size, 'min');
  if (root === context.size) return result as T;
  const mine = failure && [failure.name, failure.message, (failure as MpiError).code];
  const report = yield* bcastObject(context, context.rank === root ? encode(mine) : undefined, root);
  if (failure) throw failure;
  const [name, message, code] = report as string[];
  const text = `${message} (on rank ${root})`;
  if (name === 'MpiError') throw new MpiError(code, text);
  throw new (name === 'TypeError' ? TypeError : name === 'RangeError' ? RangeError : Error)(text);
}
