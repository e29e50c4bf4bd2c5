// Makes a failure on one rank a failure on all.
import { Collective } from '../binding/collectives.js';
import { basicTypes } from '../datatype/basic.js';
import { reducerFor } from '../datatype/op.js';
import { temporaryRegion } from '../datatype/region.js';
import { errorNamed } from '../runtime/errors.js';
import { type Steps, step } from '../runtime/steps.js';
import { nothing, Plan } from './collectives/plan.js';
import { reduction } from './collectives/reductions.js';
import type { Communicator } from './communicator.js';
import type { Context } from './context.js';
import { encode } from './objects/codec.js';
import { bcastObject } from './objects/object-collectives.js';

type Failure = { error: unknown } | undefined;

/** What other ranks need to throw the same error. */
interface Report {
  name: string;
  message: string;
  code: unknown;
}

function reportOf(error: unknown): Report {
  if (!(error instanceof Error)) return { name: 'Error', message: String(error), code: undefined };
  const { code } = error as { code?: unknown };
  return { name: error.name, message: error.message, code: typeof code === 'string' ? code : undefined };
}

function errorFrom({ name, message, code }: Report, rank: number): Error {
  const error = errorNamed(name, `${message} (on rank ${rank})`, code);
  return code === undefined ? error : Object.assign(error, { code });
}

/** Throws on every rank, once all know that `root` is the lowest that failed. */
function* spread(context: Context, failure: Failure, root: number): Steps<never> {
  const own = context.rank === root ? encode(reportOf(failure?.error)) : undefined;
  const report = (yield* bcastObject(context, own, root)) as Report;
  throw failure ? failure.error : errorFrom(report, root);
}

/**
 * Collective. Runs `attempt` on each rank. If it throws on any, every rank throws: its own error, or else
 * that of the lowest rank that failed.
 */
export function agree<T>(comm: Communicator, attempt: () => T): T {
  let result: T | undefined;
  let failure: Failure;
  try {
    result = attempt();
  } catch (error) {
    failure = { error };
  }
  const root = comm.allreduce(failure ? comm.rank : comm.size, 'min');
  return root === comm.size ? (result as T) : comm.perform(spread(comm.context, failure, root));
}

/** As a step, combines one number, or an array of them, over all ranks. */
export function combine<T>(context: Context, x: T, op: string, kind = Collective.allreduce): Steps<T> {
  return step(reduction(context, kind, x, op, undefined)) as Steps<T>;
}

/** Steps that only run `call`. */
// biome-ignore lint/correctness/useYield: there is nothing to wait for
export function* locally<T>(call: () => T): Steps<T> {
  return call();
}

/** `agree` as steps, for calls that have a nonblocking form. */
export function* allOrNone<T>(context: Context, attempt: Steps<T>): Steps<T> {
  let result: T | undefined;
  let failure: Failure;
  try {
    result = yield* attempt;
  } catch (error) {
    failure = { error };
  }
  const root = yield* combine(context, failure ? context.rank : context.size, 'min');
  return root === context.size ? (result as T) : yield* spread(context, failure, root);
}

/**
 * An `allOrNone` whose one message also combines `length` numbers over all ranks. `attempt` gives this rank's.
 */
export function* tally(
  context: Context,
  op: 'max' | 'sum',
  length: number,
  attempt: Steps<readonly number[]>,
): Steps<Float64Array> {
  const region = temporaryRegion(basicTypes.float64, length + 1);
  const numbers = region.view as Float64Array;
  let failure: Failure;
  try {
    const own = yield* attempt;
    for (let i = 0; i < length; i++) numbers[i] = own[i];
  } catch (error) {
    failure = { error };
    numbers.fill(0);
  }
  numbers[length] = failure ? 1 : 0;
  yield new Plan(context, Collective.allreduce, region, region, 0, nothing).reducing(
    reducerFor(op, region.type),
  );
  if (numbers[length] === 0) return numbers;
  return yield* spread(
    context,
    failure,
    yield* combine(context, failure ? context.rank : context.size, 'min'),
  );
}

/** Steps that throw `error`. */
export const failing = (error: unknown): Steps<never> =>
  locally(() => {
    throw error;
  });
