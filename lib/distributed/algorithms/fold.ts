import { compile } from '../../codegen/compile.js';
import { checkInteger } from '../../runtime/arguments.js';
import {
  accumulatorType,
  convertScalar,
  type ElementType,
  isBigInt,
  isInteger,
  isNumeric,
  typeName,
} from '../elements.js';
import { EXCHANGE_TAG } from '../exchange/plan.js';
import type { AnyFunction } from '../loop/callback.js';
import { Combiner } from '../loop/combiner.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import { convert, fit } from '../loop/fragments.js';
import type { Sink } from '../loop/kernel.js';
import { FEW_RANKS, SHARED_NUMBERS, type Team } from '../team.js';
import { localSum } from './sum.js';

const TOTALS = { tag: EXCHANGE_TAG + 0x102 };
/** Up to here, the bytes of an allgather of numbers take less time than the rounds of a scan. */
const MOST_NUMBERS_GATHERED = 1024;

/** Combines a view's elements from left to right: first each rank's, then the ranks' totals. */
export class Fold {
  readonly combiner: Combiner;
  /** Whether the totals are sums or products of integers, which must stay exact. */
  readonly #isIntegral: boolean;

  constructor({ team, length, expression: { type } }: Source, op: unknown, entry: AnyFunction) {
    const grows = op === 'sum' || op === 'prod';
    const widens = isNumeric(type) && (grows || typeof op !== 'string');
    this.combiner = new Combiner(op, widens ? accumulatorType(type) : type, entry, length / team.size, type);
    this.#isIntegral = grows && isInteger(type);
    team.expectAlike(this.combiner.name ?? 'function');
  }

  /** The type of the totals. */
  get type(): ElementType {
    return this.combiner.type;
  }

  get key(): string {
    return `${this.combiner.key} ${this.#isIntegral}`;
  }

  checkInitial(initial: unknown): unknown {
    if (initial === undefined || !isNumeric(this.type)) return initial;
    const value = convertScalar(this.type, initial, 'initial');
    // A fraction could bring a capped product back into range.
    if (this.#isCapped && typeof value === 'number')
      checkInteger(value, 'initial', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
    return value;
  }

  get #isCapped(): boolean {
    return this.#isIntegral && this.combiner.name === 'prod';
  }

  /** Returns what `combineAll` made of all ranks' totals, unless it is a capped product. */
  checkResult(total: unknown): unknown {
    if (!this.#isCapped || !isNumeric(this.type)) return total;
    if (typeof total === 'number') return Number.isSafeInteger(total) ? total + 0 : overflow();
    if (this.type.array(1).fill(total as never)[0] === total) return total;
    throw new RangeError(`A product of integers went past the range of ${typeName(this.type)}`);
  }

  /** Has `step` combine `value` into a sink's total. A function has no identity, so its first value starts the total. */
  accumulate(value: string, step = this.step('total', value)): string {
    return this.combiner.name ? step : `if (isFirst) { total = ${value}; isFirst = false; } else { ${step} }`;
  }

  /** Statements that combine `next` into `total`, and throw if the result cannot be exact. */
  step(total: string, next: string): string {
    return `${total} = ${this.combiner.expression(total, next)}; ${this.#check(total)}`;
  }

  /** Statements that `use` the total and then combine `next` into it. A total that is never used may be out of range. */
  stepAfter(use: string, total: string, next: string): string {
    if (!this.#isIntegral) return `${use} ${this.step(total, next)}`;
    return `${this.#check(total)} ${use} ${total} = ${this.combiner.expression(total, next)};`;
  }

  #check(total: string): string {
    if (!this.#isIntegral || isBigInt(this.type)) return fit(this.type, total);
    return `if (Math.abs(${total}) > ${Number.MAX_SAFE_INTEGER}) state.overflow();`;
  }

  /**
   * The same for one rank's share, which may be out of range although no prefix of the whole is. A product
   * is capped beyond that range, so that a zero still cancels it.
   */
  #partialStep(total: string, next: string): string {
    if (!this.#isIntegral || (this.combiner.name === 'sum' && !isBigInt(this.type)))
      return this.step(total, next);
    const cap = isBigInt(this.type) ? `${2n ** 64n}n` : `${2 ** 53}`;
    const capped = this.#isCapped ? `if (${total} > ${cap} || ${total} < -${cap}) ${total} = ${cap};` : '';
    return `${total} = ${this.combiner.expression(total, next)}; ${capped}`;
  }

  /** A sink whose `each` sees the running `total` and `isFirst`, which says that there is none yet. */
  sink(name: string, each: Sink['each']): Sink {
    const isNumber = isNumeric(this.type) && !isBigInt(this.type);
    return {
      key: `${name} ${this.key}`,
      callback: this.combiner.callback,
      before: `const { combine } = state; let total = ${isNumber ? '+' : ''}state.total, { isFirst } = state;`,
      each,
      after: 'state.total = total; state.isFirst = false;',
    };
  }

  /** The state of such a sink, which continues from `total` unless that is undefined. */
  state(total: unknown) {
    // Only -0 leaves every number as it is in a sum.
    const start = total ?? (this.combiner.name === 'sum' && !this.#isIntegral ? -0 : this.combiner.identity);
    return { total: start ?? 0, isFirst: total === undefined, combine: this.combiner.fn, overflow };
  }

  /** The total of this rank's elements, or undefined if it has none. */
  localTotal(evaluation: Evaluation): unknown {
    if (evaluation.frame.count === 0) return undefined;
    if (this.combiner.name === 'sum' && !this.#isIntegral) return localSum(evaluation, 'float').sum;
    if (this.combiner.name === 'sum' && isBigInt(this.type)) return localSum(evaluation, 'bigint').spill;
    const state = this.state(undefined);
    const each: Sink['each'] = ({ values: [value] }) =>
      this.accumulate(value, this.#partialStep('total', value));
    evaluation.run(this.sink('fold', each), state);
    return state.total;
  }

  /** Values that combine, in order, to the `localTotal`s of the ranks below this one. Collective. */
  totalsBelow(team: Team, mine: unknown): unknown[] {
    return this.#gatherTotals(team, mine)?.slice(0, team.rank) ?? this.#scanTotals(team, mine);
  }

  /** Values that combine, in order, to every rank's `localTotal`. Collective. */
  allTotals(team: Team, mine: unknown): unknown[] {
    return (
      this.#gatherTotals(team, mine) ??
      (team.comm.objects.bcast([...this.#scanTotals(team, mine), mine], { root: team.size - 1 }) as unknown[])
    );
  }

  /** Every rank's total, unless there are so many ranks that `#scanTotals` is quicker. */
  #gatherTotals(team: Team, mine: unknown): unknown[] | undefined {
    if (!isNumeric(this.type) || isBigInt(this.type))
      return team.size <= FEW_RANKS ? team.comm.objects.allgather(mine) : undefined;
    if (team.size > MOST_NUMBERS_GATHERED) return undefined;
    const all = team.share(mine === undefined ? 0 : 1, mine as number);
    const totals: unknown[] = [];
    for (let at = 0; at < all.length; at += SHARED_NUMBERS) totals.push(all[at] ? all[at + 1] : undefined);
    return totals;
  }

  /** In each round a rank learns the total of twice as many ranks below it, so that it ends with log P values. */
  #scanTotals(team: Team, mine: unknown): unknown[] {
    const { comm, rank, size } = team;
    const below: unknown[] = [];
    let running = mine;
    for (let reach = 1; reach < size; reach *= 2) {
      if (rank + reach < size) comm.objects.send(running, rank + reach, TOTALS);
      if (rank < reach) continue;
      below.unshift(comm.objects.recv(rank - reach, TOTALS));
      if (rank + 2 * reach < size) running = team.attempt(() => this.combineAll([below[0], running]));
    }
    return below;
  }

  /** Combines those of `values` that are defined. Local. */
  combineAll(values: unknown[]): unknown {
    const defined = values.filter((value) => value !== undefined);
    if (defined.length < 2) return defined[0];
    const combineAll = compile<(values: unknown[], state: unknown, slowPath: unknown) => unknown>(
      `combine all ${this.key}`,
      () => `function (values, state, convert) {
        const { combine } = state;
        let total = values[0];
        for (let i = 1; i < values.length; i++) { const value = values[i]; ${this.#partialStep('total', 'value')} }
        return total;
      }`,
    );
    return combineAll(defined, { combine: this.combiner.fn, overflow }, convert);
  }
}

function overflow(): never {
  throw new RangeError(
    'A sum or product of integers went past 2^53, where numbers are no longer exact: use 64-bit integers',
  );
}

export function reduce(view: Source, op: unknown, initial: unknown, entry: AnyFunction): unknown {
  const { team } = view;
  const { fold, first, evaluation } = team.enter('reduce', () => {
    if (view.length === 0 && initial === undefined) {
      throw new RangeError(
        'Expected at least one element or an initial value for reduce but received neither',
      );
    }
    const fold = new Fold(view, op, entry);
    return { fold, first: fold.checkInitial(initial), evaluation: Evaluation.of(view).inRankOrder() };
  });
  evaluation.fetch();
  const totals = fold.allTotals(
    team,
    team.attempt(() => fold.localTotal(evaluation)),
  );
  return team.agreeOn(() => fold.checkResult(fold.combineAll([first, ...totals])));
}
