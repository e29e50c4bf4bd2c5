// Makes a failure on one rank a failure on all.
import { Collective } from '../binding/collectives.js';
import { reducerFor } from '../datatype/op.js';
import { locate, regionOf } from '../datatype/region.js';
import { errorNamed } from '../runtime/errors.js';
import type { Operation } from '../runtime/native-request.js';
import { type Steps, step } from '../runtime/steps.js';
import { nothing, Plan } from './collectives/plan.js';
import { reduction } from './collectives/reductions.js';
import type { Communicator } from './communicator.js';
import type { Context } from './context.js';
import { encode } from './objects/codec.js';
import { bcastObject } from './objects/spreading.js';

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

/**
 * `agree` as a step, for calls that have a nonblocking form. Its one message also combines a few numbers over all
 * ranks. It serves any number of rounds, one after the other.
 */
export class Tally {
  /** This rank's numbers, and after a round those of all. */
  readonly numbers: Float64Array;
  private readonly plan: Plan<undefined>;
  /** Where a failure is noted. */
  private readonly last: number;
  private failure: Failure = undefined;

  constructor(context: Context, op: 'max' | 'sum', length: number) {
    this.numbers = new Float64Array(new ArrayBuffer(8 * (length + 1)));
    this.last = length;
    const region = locate(regionOf(this.numbers, 'numbers'));
    this.plan = new Plan(context, Collective.allreduce, region, region, 0, nothing).reducing(
      reducerFor(op, region.type),
    );
  }

  /** The operation of a round. `attempt` sets this rank's numbers, which start as zeros. */
  round(attempt: (numbers: Float64Array) => void): Operation<undefined> {
    const { numbers, last } = this;
    for (let i = 0; i <= last; i++) numbers[i] = 0;
    this.failure = undefined;
    try {
      attempt(numbers);
    } catch (error) {
      this.failure = { error };
      numbers[last] = 1;
    }
    return this.plan;
  }

  /** Whether the last round's attempt threw on any rank. Then all must `raise`. */
  get failed(): boolean {
    return this.numbers[this.last] !== 0;
  }

  /** Collective. Throws what `agree` would. */
  *raise(): Steps<never> {
    const { failure } = this;
    const { context } = this.plan;
    const root = yield* combine(context, failure ? context.rank : context.size, 'min');
    return yield* spread(context, failure, root);
  }
}
