import { types } from '../datatype/index.js';
import { checkFunction, checkInteger, invalid } from '../runtime/arguments.js';
import { checkPairable } from './algorithms/assign.js';
import {
  type AnyElements,
  checkElementType,
  checkNumeric,
  type ElementOf,
  type Elements,
  type ElementType,
  type ResultOf,
} from './elements.js';
import { type AnyFunction, callback } from './loop/callback.js';
import { call, type Expression, type Operator, operation, scalar, shifted } from './loop/expression.js';
import { checkNamed } from './options.js';
import type { Arithmetic, Totals } from './result-types.js';
import type { Team } from './team.js';
import type { View } from './view.js';

/** The other side of an arithmetic operation. */
export type ArithmeticOperand = View<AnyElements> | number | bigint;

/** Marks the types of grids and their views. Without `strictNullChecks`, `shape` would not tell them from vectors. */
export declare const ofGrid: unique symbol;

/** A view that is computed from `Source`, and has its shape. */
export type Derived<Source, B extends Elements> = View<B> &
  Pick<Source, ('shape' | typeof ofGrid) & keyof Source>;

/** The half of a view that builds other views. Calls are local, and compute nothing. */
export abstract class LazyView<A extends Elements> {
  /** @internal */
  readonly team: Team;
  /** @internal */
  readonly expression: Expression;
  readonly #length: number;
  readonly #shape: readonly number[] | undefined;

  /** @internal */
  constructor(team: Team, length: number, expression: Expression, shape?: readonly number[]) {
    this.team = team;
    this.expression = expression;
    this.#length = length;
    this.#shape = shape;
  }

  /** The number of elements on all ranks together. */
  get length(): number {
    return this.#length;
  }

  /** The extents of the grid that the view is made of, if any. */
  get shape(): readonly number[] | undefined {
    return this.#shape;
  }

  /** The type of the elements. */
  get type(): ElementType<A> {
    return this.expression.type as ElementType<A>;
  }

  /** @internal */
  abstract derive<B extends Elements>(
    length: number,
    expression: Expression,
    shape?: readonly number[],
  ): View<B>;

  /** The results of `fn`, as elements of `type`. `fn` runs on the rank that needs a result, whenever it does. */
  map<B extends Elements = Float64Array>(
    fn: (x: ElementOf<A>, index: number) => ResultOf<B>,
    options?: { type?: ElementType<B> },
  ): Derived<this, B> {
    return mapTogether([this], fn, options, LazyView.prototype.map) as Derived<this, B>;
  }

  /** The elements from `start` up to but not including `end`. Negative bounds count from the end. */
  slice(start?: number, end?: number): View<A> {
    const [from, to] = checkRange(start, end, this.length);
    return this.derive(to - from, shifted(this.expression, from));
  }

  /** Element-wise sum. */
  add<Other extends ArithmeticOperand>(other: Other): Derived<this, Arithmetic<A, Other>> {
    return this.#binary('add', other);
  }

  /** Element-wise difference. */
  sub<Other extends ArithmeticOperand>(other: Other): Derived<this, Arithmetic<A, Other>> {
    return this.#binary('sub', other);
  }

  /** Element-wise product. */
  mul<Other extends ArithmeticOperand>(other: Other): Derived<this, Arithmetic<A, Other>> {
    return this.#binary('mul', other);
  }

  /** Element-wise quotient, never truncated. */
  div(other: ArithmeticOperand): Derived<this, Float64Array> {
    return this.#binary('div', other);
  }

  /** Each element to the power of `other`. */
  pow(other: ArithmeticOperand): Derived<this, Float64Array> {
    return this.#binary('pow', other);
  }

  /** The lesser of each pair. NaN propagates. */
  minimum<Other extends ArithmeticOperand>(other: Other): Derived<this, Arithmetic<A, Other>> {
    return this.#binary('minimum', other);
  }

  /** The greater of each pair. NaN propagates. */
  maximum<Other extends ArithmeticOperand>(other: Other): Derived<this, Arithmetic<A, Other>> {
    return this.#binary('maximum', other);
  }

  /** Each element negated. */
  neg(): Derived<this, Totals<A>> {
    return this.#unary('neg');
  }

  /** Absolute values. */
  abs(): Derived<this, Totals<A>> {
    return this.#unary('abs');
  }

  /** Square roots. */
  sqrt(): Derived<this, Float64Array> {
    return this.#unary('sqrt');
  }

  /** e to the power of each element. */
  exp(): Derived<this, Float64Array> {
    return this.#unary('exp');
  }

  /** Natural logarithms. */
  log(): Derived<this, Float64Array> {
    return this.#unary('log');
  }

  /** Sines. */
  sin(): Derived<this, Float64Array> {
    return this.#unary('sin');
  }

  /** Cosines. */
  cos(): Derived<this, Float64Array> {
    return this.#unary('cos');
  }

  /** Tangents. */
  tan(): Derived<this, Float64Array> {
    return this.#unary('tan');
  }

  /** Hyperbolic tangents. */
  tanh(): Derived<this, Float64Array> {
    return this.#unary('tanh');
  }

  /** Each element rounded down. */
  floor(): Derived<this, Float64Array> {
    return this.#unary('floor');
  }

  /** Each element rounded up. */
  ceil(): Derived<this, Float64Array> {
    return this.#unary('ceil');
  }

  /** Each element rounded as by `Math.round`. */
  round(): Derived<this, Float64Array> {
    return this.#unary('round');
  }

  /** Each element's sign, as by `Math.sign`. */
  sign(): Derived<this, Float64Array> {
    return this.#unary('sign');
  }

  #unary<B extends Elements>(operator: Operator): Derived<this, B> {
    checkNumeric(this.expression.type, operator);
    return this.derive(this.length, operation(operator, [this.expression]), this.shape) as Derived<this, B>;
  }

  #binary<B extends Elements>(operator: Operator, other: unknown): Derived<this, B> {
    checkNumeric(this.expression.type, operator);
    if (!(other instanceof LazyView)) {
      return this.derive(
        this.length,
        operation(operator, [this.expression, scalarOperand(other, this.expression.type)]),
        this.shape,
      ) as Derived<this, B>;
    }
    checkPairable(this, other, 'other');
    checkNumeric(other.expression.type, operator);
    return this.derive(
      this.length,
      operation(operator, [this.expression, other.expression]),
      this.shape ?? other.shape,
    ) as Derived<this, B>;
  }
}

function scalarOperand(value: unknown, partner: ElementType): Expression {
  if (typeof value === 'number') return scalar(types.float64, value);

  if (typeof value === 'bigint') return scalar(partner === types.uint64 ? partner : types.int64, value);
  throw invalid('other', 'a view, a number or a bigint', value);
}

export function checkView(value: unknown, name: string): LazyView<Elements> {
  if (value instanceof LazyView) return value;
  throw invalid(name, 'a distributed vector or view', value);
}

/** Bounds within `length`; negative ones count from the end. */
export function checkRange(
  start: number | undefined,
  end: number | undefined,
  length: number,
): [number, number] {
  const resolve = (bound: number, name: string) =>
    checkInteger(bound, name, -length, length) < 0 ? bound + length : bound + 0;
  const from = start === undefined ? 0 : resolve(start, 'start');
  const to = end === undefined ? length : resolve(end, 'end');
  return [from, checkInteger(to, 'end', from, length)];
}

/** The view of `fn` applied to one element of each of `views`, which have been checked to pair up. */
export function mapTogether<B extends Elements>(
  views: readonly LazyView<Elements>[],
  fn: AnyFunction,
  options: { type?: unknown } | undefined,
  entry: AnyFunction,
): View<B> {
  const [{ length, team }] = views;
  const { type } = checkNamed(options, 'type');
  const expression = call(
    callback(checkFunction(fn, 'fn'), entry, length / team.size),
    views.map((view) => view.expression),
    type === undefined ? undefined : checkElementType(type),
  );
  return views[0].derive(length, expression, views.find((view) => view.shape)?.shape);
}
