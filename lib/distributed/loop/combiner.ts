import { identityOf, Op } from '../../datatype/op.js';
import { invalid } from '../../runtime/arguments.js';
import { type ElementType, isBigInt, isInteger, isNumeric, typeKey, typeName } from '../elements.js';
import { type AnyFunction, type Callback, callback } from './callback.js';
import { fit } from './fragments.js';

type Template = (a: string, b: string, isBig: boolean) => string;

const truth = (test: string, isBig: boolean) => (isBig ? `${test} ? 1n : 0n` : `${test} ? 1 : 0`);

const BUILT_IN = {
  sum: (a, b) => `${a} + ${b}`,
  prod: (a, b) => `${a} * ${b}`,
  min: (a, b, isBig) => (isBig ? `${b} < ${a} ? ${b} : ${a}` : `Math.min(${a}, ${b})`),
  max: (a, b, isBig) => (isBig ? `${b} > ${a} ? ${b} : ${a}` : `Math.max(${a}, ${b})`),
  land: (a, b, isBig) => truth(`${a} != 0 && ${b} != 0`, isBig),
  lor: (a, b, isBig) => truth(`${a} != 0 || ${b} != 0`, isBig),
  lxor: (a, b, isBig) => truth(`(${a} != 0) !== (${b} != 0)`, isBig),
  band: (a, b) => `${a} & ${b}`,
  bor: (a, b) => `${a} | ${b}`,
  bxor: (a, b) => `${a} ^ ${b}`,
} satisfies Record<string, Template>;

/** How two elements of type `T` become one: a built-in op's name, an associative function, or an `Op`. */
export type ElementOp<T> = keyof typeof BUILT_IN | ((a: T, b: T) => T) | Op<T>;

/** An op as source for compiled loops, which must have `combine` (holding `fn`) and `convert` in scope. */
export class Combiner {
  /** Set for a built-in op. */
  readonly name: keyof typeof BUILT_IN | undefined;
  readonly callback: Callback | undefined;

  /** `operandType` is what the op has to be defined for; results are checked to fit `type`. */
  constructor(
    op: unknown,
    readonly type: ElementType,
    entry: AnyFunction,
    elementsPerRank: number,
    operandType = type,
  ) {
    if (typeof op === 'function' || op instanceof Op) {
      this.callback = callback(op instanceof Op ? op.fn : (op as AnyFunction), entry, elementsPerRank);
    } else if (typeof op !== 'string' || !Object.hasOwn(BUILT_IN, op)) {
      throw invalid('op', `a function or one of ${Object.keys(BUILT_IN).join(', ')}`, op);
    } else if (!isNumeric(operandType) || (op[0] === 'b' && !isInteger(operandType))) {
      throw invalid('op', `an op that is defined for ${typeName(operandType)} elements`, op);
    } else {
      this.name = op as keyof typeof BUILT_IN;
    }
  }

  get fn(): AnyFunction | undefined {
    return this.callback?.fn;
  }

  get key(): string {
    return `${this.name ?? this.callback?.key} ${typeKey(this.type)}`;
  }

  /** An expression that combines `a` and `b`, which may not fit the type. */
  expression(a: string, b: string): string {
    if (!this.name) return `combine(${a}, ${b})`;
    const result = BUILT_IN[this.name](a, b, isBigInt(this.type));
    return this.name[0] === 'b' && typeKey(this.type) === 'uint32' ? `(${result}) >>> 0` : result;
  }

  /** Statements that combine `next` into the variable `total`. */
  source(total: string, next: string): string {
    return `${total} = ${this.expression(total, next)}; ${fit(this.type, total)}`;
  }

  /** The value that a built-in op leaves any other unchanged by. */
  get identity(): number | bigint | undefined {
    const { name, type } = this;
    if (!name || !isNumeric(type)) return undefined;
    const element = type.array(1);
    element[0] = identityOf(name, type) as never;
    return element[0];
  }
}
