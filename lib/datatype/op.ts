import { OP_IDS } from '../binding/ops.js';
import { checkBoolean, checkFunction, invalid, outOfRange } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { checkOptions } from '../runtime/options.js';
import { BasicType, basicTypes } from './basic.js';
import type { Datatype } from './datatype.js';
import { isComplex, isPair } from './types.js';

/** MPI's own reductions. */
export type BuiltInOp =
  'sum' | 'prod' | 'min' | 'max' | 'land' | 'lor' | 'lxor' | 'band' | 'bor' | 'bxor' | 'minloc' | 'maxloc';

/** An associative function. `a` comes from lower ranks than `b`. It may not call MPI; if it throws, the job ends. */
export type Combiner<T> = (a: T, b: T) => T;

/** Anything that a reduction takes as its op. */
export type ReduceOp<T> = BuiltInOp | Combiner<T> | Op<T>;

/** A reduction function, with what MPI may assume of it. */
export class Op<T = number> extends Handle {
  /** The function that combines two elements. */
  readonly fn: Combiner<T>;
  /** Whether MPI may combine ranks in any order. */
  readonly commutative: boolean;

  private constructor(fn: Combiner<T>, commutative: boolean) {
    super();
    this.fn = fn;
    this.commutative = commutative;
  }

  /** Makes an op. A commutative one can be faster. Works before `init()`. Not collective. */
  static create<T = number>(fn: Combiner<T>, options?: { commutative?: boolean }): Op<T> {
    const { commutative = false } = checkOptions(options, 'commutative');
    return new Op(checkFunction(fn, 'fn'), checkBoolean(commutative, 'commutative'));
  }

  /** @internal */
  protected release(): void {}
}

/** A checked op, as a reduction passes it to MPI. */
export interface Reducer {
  readonly id: number;
  /** The name of a built-in op. */
  readonly name: string | undefined;
  /** The function of a user's op. */
  readonly fn: Combiner<unknown> | undefined;
}

const reducer = (id: number, name?: string, fn?: Combiner<unknown>): Reducer => ({ id, name, fn });

type Operands = 'numbers' | 'integers' | 'pairs';

function group(
  operands: Operands,
  ...names: BuiltInOp[]
): [string, { reducer: Reducer; operands: Operands }][] {
  return names.map((name) => [name, { reducer: reducer(OP_IDS[name], name), operands }]);
}

const BUILT_IN = new Map([
  ...group('numbers', 'sum', 'prod', 'min', 'max'),
  ...group('integers', 'land', 'lor', 'lxor', 'band', 'bor', 'bxor'),
  ...group('pairs', 'minloc', 'maxloc'),
]);

/** For calls that take no op. */
export const NO_REDUCER: Reducer = reducer(OP_IDS.noOp, 'noOp');

/** Checks one of MPI's own ops against the elements that it will combine. */
export function builtInReducer(op: unknown, type: Datatype, alternatives = 'a function'): Reducer {
  const entry = BUILT_IN.get(op as string);
  if (entry === undefined) {
    const expected = `one of ${[...BUILT_IN.keys()].join(', ')}, or ${alternatives}`;
    throw (typeof op === 'string' ? outOfRange : invalid)('op', expected, op);
  }
  const kind = type instanceof BasicType ? type.kind : 'opaque';
  const { operands } = entry;
  if (
    operands === 'pairs'
      ? isPair(type) && type.isMpiPredefined
      : kind === 'opaque' && isComplex(type) && (op === 'sum' || op === 'prod')
  ) {
    return entry.reducer;
  }
  if (kind === 'opaque' || operands === 'pairs' || (operands === 'integers' && kind === 'float')) {
    const expected = operands === 'pairs' && isPair(type) ? 'pairs whose index is an int32' : operands;
    throw new TypeError(`Expected ${expected} for op '${op}' but received elements of type ${type.name}`);
  }
  return entry.reducer;
}

type Pair = { value: number; index: number };

/** minloc and maxloc, for the pairs that C's MPI lacks. */
const LOCATORS: Record<string, Combiner<Pair>> = {
  minloc: (a, b) => (a.value < b.value || (a.value === b.value && a.index < b.index) ? a : b),
  maxloc: (a, b) => (a.value > b.value || (a.value === b.value && a.index < b.index) ? a : b),
};

/** Checks any op for an array of `type`, which is a number or record type. */
export function reducerFor(op: unknown, type: Datatype): Reducer {
  if (typeof op === 'function') return reducer(OP_IDS.user, undefined, op as Combiner<unknown>);
  if (!(op instanceof Op)) {
    if ((op === 'minloc' || op === 'maxloc') && !type.isMpiPredefined && isPair(type)) {
      return reducer(OP_IDS.commutativeUser, op, LOCATORS[op] as Combiner<unknown>);
    }
    return builtInReducer(op, type);
  }
  op.assertLive();
  return reducer(op.commutative ? OP_IDS.commutativeUser : OP_IDS.user, undefined, op.fn);
}

const SUM = reducer(OP_IDS.sum, 'sum');
const MIN_WITH_NAN = reducer(OP_IDS.minWithNaN, 'min');
const MAX_WITH_NAN = reducer(OP_IDS.maxWithNaN, 'max');

const CHECKED_SUM = reducer(OP_IDS.checkedSum, 'sum');
const CHECKED_PROD = reducer(OP_IDS.checkedProd, 'prod');
/** What those two give in place of a result that wraps. */
const OVERFLOW = -(2n ** 63n);

/** Returns the `result` of a scalar reduction, unless it stands for an overflow. */
export function checkScalarResult<T>(result: T, op: Reducer): T {
  if ((op !== CHECKED_SUM && op !== CHECKED_PROD) || result !== OVERFLOW) return result;
  throw new RangeError(
    `Expected the ${op.name} of x, and each partial one, to lie within ±(2^63 - 1). For larger bigints, use objects.allreduce`,
  );
}

/** Checks an op for a scalar `x` of `type`. Unlike MPI's, its min and max propagate NaN, and no bigint wraps. */
export function scalarReducerFor(op: unknown, x: unknown, type: Datatype): Reducer {
  if (typeof x === 'number') {
    if (op === 'sum') return SUM;
    if (op === 'min') return MIN_WITH_NAN;
    if (op === 'max') return MAX_WITH_NAN;
  }
  const checked = reducerFor(op, type);
  if (typeof x === 'number') return checked;
  const { id, name, fn } = checked;
  if (typeof x === 'bigint') {
    if (fn) return reducer(id, name, (a, b) => basicTypes.int64.checkScalar(fn(a, b), "the op's result"));
    return name === 'sum' ? CHECKED_SUM : name === 'prod' ? CHECKED_PROD : checked;
  }
  if (fn) return reducer(id, name, (a, b) => (fn(a !== 0, b !== 0) ? 1 : 0));
  if (name === 'land' || name === 'lor' || name === 'lxor') return checked;
  throw invalid('op', 'land, lor or lxor, as x is a boolean,', op);
}

/** The value that a built-in op leaves any element of `type` unchanged by. */
export function identityOf(name: string, type: BasicType): number | bigint {
  if (name === 'min') return type.range[1];
  if (name === 'max') return type.range[0];
  const identity = name === 'prod' || name === 'land' ? 1 : name === 'band' ? -1 : 0;
  return type.isBigInt ? BigInt(identity) : identity;
}
