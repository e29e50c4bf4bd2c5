import { kernels } from '../../binding/kernels.js';
import { type TypedArray, types } from '../../datatype/index.js';
import { checkNumeric, isBigInt, isInteger } from '../elements.js';
import { Evaluation, type Source, sumOverRanks } from '../loop/evaluation.js';
import { cast, type Expression, operation, scalar } from '../loop/expression.js';
import type { Sink } from '../loop/kernel.js';
import type { Pieces } from '../loop/pieces.js';
import type { Team } from '../team.js';
import { ExactSum, sumBigInts } from './exact-sum.js';

/** For computed values, which are quicker to add than to store for the kernel. Each lane has a sum of its own. */
const FLOAT_SUM: Sink = {
  key: 'float sum',
  stretch: 2048,
  // Starting from -0 keeps V8 from trying integer arithmetic on values that happen to be whole.
  before: 'let sum0 = -0, sum1 = -0, sum2 = -0, sum3 = -0;',
  each: ({ values, lane }) => `sum${lane % 4} += ${values.join(' * ')};`,
  after: 'state.sum += sum0 + sum1 + (sum2 + sum3);',
};

/** Below 2^52 a sum of integers and each step towards it are exact; the rest spills into a bigint. */
const INTEGER_SUM: Sink = {
  key: 'integer sum',
  before: 'let sum = +state.sum;',
  each: ({ values }) => `const next = sum + ${values.join(' * ')};
    if (Math.abs(next) < ${2 ** 52}) sum = next;
    else { state.spill += BigInt(sum) + ${values.map((value) => `BigInt(${value})`).join(' * ')}; sum = 0; }`,
  after: 'state.sum = sum;',
};

const BIGINT_SUM: Sink = {
  key: 'bigint sum',
  before: 'let sum = 0n;',
  each: ({ values }) => `sum += ${values.map((value) => `BigInt(${value})`).join(' * ')};`,
  after: 'state.spill += sum;',
};

/** The sum of the products of the expressions that `check` returns: one for a sum, two for a dot product. */
export function sumOfProducts(
  name: string,
  { team, length }: Source,
  check: () => { factors: Expression[]; exact: boolean },
): number | bigint {
  let kind = 'float' as 'float' | 'exact' | 'integer' | 'bigint';
  const prepare = () => {
    let { factors, exact } = check();
    for (const factor of factors) checkNumeric(factor.type, name);
    if (factors.every((factor) => isInteger(factor.type))) {
      kind = factors.some((factor) => isBigInt(factor.type)) ? 'bigint' : 'integer';
    } else {
      if (exact) kind = 'exact';
      factors = factors.map((factor) => (isBigInt(factor.type) ? cast(factor, types.float64) : factor));
    }
    team.expectAlike(+exact);
    return new Evaluation(team, length, factors);
  };

  let exactSum: ExactSum | undefined;
  let whole = 0n;
  // A rank whose part cannot ride on the meeting sends NaN, and all go on to a wider sum.
  const total = sumOverRanks(team, name, prepare, (evaluation) => {
    if (kind === 'exact') {
      exactSum = new ExactSum(evaluation);
      return exactSum.notFinite;
    }
    const { sum, spill } = localSum(evaluation, kind);
    if (kind === 'float') return sum;
    whole = spill + BigInt(sum);
    return Math.abs(Number(whole)) < 2 ** 52 / team.size ? Number(whole) : Number.NaN;
  });
  if (kind === 'float') return total;
  if (exactSum) return total === 0 ? exactSum.overRanks(team) : total;
  return finishIntegerSum(name, team, total, whole, kind === 'bigint');
}

const halves = new Float64Array(new ArrayBuffer(16));

/** This rank's sum of the product of the roots, as `sum + spill`. */
export function localSum(
  evaluation: Evaluation,
  kind: 'float' | 'integer' | 'bigint',
): { sum: number; spill: bigint } {
  const state = { sum: 0, spill: 0n };
  const add = (count: number, a: TypedArray, offset: number, b?: TypedArray, offsetInB?: number) => {
    if (b) kernels.sumRange(count, halves, a, offset, b, offsetInB);
    else kernels.sumRange(count, halves, a, offset);
    if (kind === 'float') state.sum += halves[1];
    else state.spill += (BigInt(halves[0]) << 32n) + BigInt(halves[1]);
  };
  const isDot = evaluation.roots.length > 1;
  const pieces = isDot && kind === 'bigint' ? undefined : evaluation.plainPieces();
  if (pieces) {
    while (pieces.next()) {
      const { count, arrays, offsets } = pieces as Pieces & { arrays: TypedArray[] };
      const last = arrays.length - 1;
      add(count, arrays[0], offsets[0], isDot ? arrays[last] : undefined, offsets[last]);
    }
  } else if (kind === 'float') evaluation.run(FLOAT_SUM, state);
  else if (isDot) evaluation.run(kind === 'integer' ? INTEGER_SUM : BIGINT_SUM, state);
  else evaluation.forEachBlock((array, offset, count) => add(count, array, offset));
  return state;
}

/** Enough for 2^53 products of two 64-bit integers. */
const WIDEST_INTEGER_SUM_BITS = 192;

function finishIntegerSum(name: string, team: Team, total: number, mine: bigint, asBigInt: boolean) {
  if (!Number.isNaN(total)) return asBigInt ? BigInt(total) : total;
  const sum = sumBigInts(team, mine, WIDEST_INTEGER_SUM_BITS);
  if (asBigInt) return sum;
  if (Number.isSafeInteger(Number(sum))) return Number(sum);
  throw new RangeError(
    `The ${name} ${sum} is past 2^53, where numbers are no longer exact: use 64-bit integers`,
  );
}

/** The Euclidean norm, also where the squares would overflow or vanish. */
export function norm(view: Source, largestMagnitude: () => number): number {
  const squares = (expression: () => Expression) =>
    sumOfProducts('norm', view, () => {
      checkNumeric(view.expression.type, 'norm');
      const factor = cast(expression(), types.float64);
      return { factors: [factor, factor], exact: false };
    }) as number;
  const plain = squares(() => view.expression);
  if (Number.isNaN(plain) || view.length === 0 || (plain > 1e-280 && plain < Infinity))
    return Math.sqrt(plain);
  const scale = largestMagnitude();
  if (scale === 0 || scale === Infinity) return scale;
  return scale * Math.sqrt(squares(() => operation('div', [view.expression, scalar(types.float64, scale)])));
}
