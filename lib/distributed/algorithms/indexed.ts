import { outOfRange } from '../../runtime/arguments.js';
import { type Elements, toElements } from '../elements.js';
import { IndexList, type Indices } from '../exchange/indexed.js';
import type { AnyFunction } from '../loop/callback.js';
import { Combiner } from '../loop/combiner.js';
import type { Source } from '../loop/evaluation.js';
import type { Leaf } from '../loop/expression.js';

function listOf({ team, length, expression: { store, start } }: Source<Leaf>, indices: Indices): IndexList {
  store.claim(start, length);
  return new IndexList(team, indices, store.layout, start, length);
}

export function gatherAt(view: Source<Leaf>, indices: Indices): Elements {
  const { team, expression } = view;
  const list = team.enter('gatherAt', () => listOf(view, indices));
  const values = expression.type.array(list.length);
  list.plan().run(expression.type, expression.store.array, values);
  team.synchronize();
  return values;
}

export function scatterAt(
  view: Source<Leaf>,
  indices: Indices,
  values: unknown,
  opOption: () => unknown,
  entry: AnyFunction,
): void {
  const { team, expression } = view;
  const { type, store } = expression;
  const { list, elements, combiner } = team.enter('scatterAt', () => {
    const list = listOf(view, indices);
    const elements = toElements(type, values, 'values');
    if (elements.length !== list.length)
      throw outOfRange('values', `${list.length} values, one an index`, elements.length);
    const op = opOption();
    const combiner = op === 'replace' ? undefined : new Combiner(op, type, entry, list.length);
    team.expectAlike(typeof op === 'string' ? op : 'function');
    return { list, elements, combiner };
  });
  const exchange = list.plan().reversed().open(type).pack(elements).post(store.array, combiner).wait();
  team.leave(() => exchange.unpack());
}
