import { isDeepStrictEqual } from 'node:util';
import { checkFunction } from '../../runtime/arguments.js';
import { isNumeric } from '../elements.js';
import type { Callback } from '../loop/callback.js';
import { Evaluation, type Source, sumOverRanks } from '../loop/evaluation.js';
import { rawCall } from '../loop/expression.js';
import type { Sink } from '../loop/kernel.js';

const IGNORE: Sink = { key: 'ignore', each: () => '' };

const counting = (key: string, test: (values: readonly string[]) => string): Sink => ({
  key,
  before: 'let found = 0;',
  each: ({ values }) => `found = found + (${test(values)}) | 0;`,
  after: 'state.found += found;',
});

const COUNT_TRUTHY = counting('count', ([value]) => `!!${value}`);
// Loose equality compares a number with a bigint by value.
const COUNT_UNEQUAL = counting('unequal', ([a, b]) => `${a} != ${b}`);
const COUNT_UNEQUAL_RECORDS = counting('unequal records', ([a, b]) => `!state.areEqual(${a}, ${b})`);

/** Like `===` on each field. */
function areEqual(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;
  const [left, right] = [a, b] as Record<string, unknown>[];
  const keys = Object.keys(left);
  return isDeepStrictEqual(keys, Object.keys(right)) && keys.every((key) => areEqual(left[key], right[key]));
}

function countWith(sink: Sink, evaluation: Evaluation): number {
  const state = { found: 0, areEqual };
  evaluation.run(sink, state);
  return state.found;
}

function calling(view: Source, callback: Callback, name: string): Evaluation {
  checkFunction(callback.fn, name);
  return new Evaluation(view.team, view.length, [rawCall(callback, [view.expression])]);
}

export function forEach(view: Source, callback: Callback): void {
  const evaluation = view.team.enter('forEach', () => calling(view, callback, 'fn')).fetch();
  view.team.leave(() => evaluation.run(IGNORE));
}

export function count(view: Source, predicate: Callback): number {
  const check = () => calling(view, predicate, 'predicate');
  return sumOverRanks(view.team, 'count', check, (evaluation) => countWith(COUNT_TRUTHY, evaluation));
}

export function equals(view: Source, checkOther: () => Source): boolean {
  const { team, length, expression } = view;
  const check = () => {
    const other = checkOther();
    const isComparable =
      other.length === length &&
      isNumeric(other.expression.type) === isNumeric(expression.type) &&
      (!view.shape || !other.shape || isDeepStrictEqual(view.shape, other.shape));
    return new Evaluation(team, length, isComparable ? [expression, other.expression] : [expression]);
  };
  const sink = isNumeric(expression.type) ? COUNT_UNEQUAL : COUNT_UNEQUAL_RECORDS;
  return (
    sumOverRanks(team, 'equals', check, (pairs) => (pairs.roots.length < 2 ? 1 : countWith(sink, pairs))) ===
    0
  );
}
