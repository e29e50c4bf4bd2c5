import { checkFunction } from '../../runtime/arguments.js';
import type { Elements, ElementType } from '../elements.js';
import { isNumeric } from '../elements.js';
import { Distribution } from '../layout/distribution.js';
import { Region } from '../layout/region.js';
import { VectorLayout } from '../layout/vector-layout.js';
import type { Callback } from '../loop/callback.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import { leaf, rawCall } from '../loop/expression.js';
import { store } from '../loop/fragments.js';
import type { Sink } from '../loop/kernel.js';
import { Store } from '../store.js';
import { SHARED_NUMBERS, type Team } from '../team.js';
import { borrow, discard, temporary } from '../temporary.js';
import { deliver } from './assign.js';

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

/** The distribution in which this rank has `count` elements. Collective. */
export function gatherCounts(team: Team, count: number): { distribution: Distribution; length: number } {
  const counts = team.share(count).filter((_, i) => i % SHARED_NUMBERS === 0);
  return { distribution: Distribution.counts(counts), length: counts.reduce((a, b) => a + b) };
}

/** A block-distributed store of all ranks' temporaries, joined in rank order. Ends a collective call. */
export function balanced(team: Team, type: ElementType, part: Elements): Store {
  const { distribution, length } = gatherCounts(team, part.length);
  return new Store(team, type, new VectorLayout(team, length)).initialized((result) => {
    deliver(part, new Region(distribution.partition(length, team.size), team.rank), leaf(result));
    discard(part);
    team.synchronize();
  });
}
