import { checkFunction } from '../../runtime/arguments.js';
import { isNumeric } from '../elements.js';
import type { Callback } from '../loop/callback.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import { rawCall } from '../loop/expression.js';
import { store } from '../loop/fragments.js';
import type { Sink } from '../loop/kernel.js';
import type { Store } from '../store.js';
import { borrow, temporary } from '../temporary.js';
import { balanced } from './join.js';

export function filter(view: Source, predicate: Callback): Store {
  const { team, length, expression } = view;
  const { type } = expression;
  const evaluation = team.enter('filter', () => {
    checkFunction(predicate.fn, 'predicate');
    return new Evaluation(team, length, [expression, rawCall(predicate, [expression])]).inRankOrder();
  });
  evaluation.fetch();
  const sink: Sink = {
    key: 'filter',
    before: 'const { kept } = state; let size = state.size;',
    // Storing every number, and moving on only past those that are kept, leaves no branch to mispredict.
    each: ({ values: [value, keep] }) =>
      isNumeric(type)
        ? `kept[size] = ${value}; size += !!${keep} | 0;`
        : `if (${keep}) { ${store(type, 'kept', 'size++', value)} }`,
    after: 'state.size = size;',
  };
  const kept = team.agreeOn(() => {
    // Storing a record leaves its padding as it was.
    const allocate = isNumeric(type) ? borrow : temporary;
    const state = { kept: allocate(type, evaluation.frame.count), size: 0 };
    evaluation.run(sink, state);
    return state.kept.subarray(0, state.size);
  });
  return balanced(team, type, kept);
}
