import { compile } from '../../codegen/compile.js';
import { outOfRange } from '../../runtime/arguments.js';
import { type Elements, toElements, typeKey, wordsOf } from '../elements.js';
import { checkIndices, IndexList, type Indices, locator, offsetType } from '../exchange/indexed.js';
import { copyElement } from '../exchange/selection.js';
import type { AnyFunction } from '../loop/callback.js';
import { Combiner } from '../loop/combiner.js';
import type { Source } from '../loop/evaluation.js';
import type { Leaf } from '../loop/expression.js';
import { temporary } from '../temporary.js';

function listOf({ team, length, expression: { store, start } }: Source<Leaf>, indices: Indices): IndexList {
  store.claim(start, length);
  return new IndexList(team, indices, store.layout, start, length);
}

export function gatherAt(view: Source<Leaf>, indices: Indices): Elements {
  const { team, expression } = view;
  if (expression.store.isOnOneHost) return gatherDirectly(view, indices);
  const list = team.enter('gatherAt', () => listOf(view, indices));
  const values = temporary(expression.type, list.length);
  list.plan().run(expression.type, expression.store.array, values);
  team.synchronize();
  return values;
}

/** Locating a block of indices first leaves a loop so short that many of its cache misses overlap. */
const BLOCK = 1024;

/** On one host, every rank reads the elements itself. */
function gatherDirectly(view: Source<Leaf>, indices: Indices): Elements {
  const { team, length } = view;
  const { store, start, type } = view.expression;
  const values = team.enter('gatherAt', () => {
    store.claim(start, length);
    return temporary(type, checkIndices(indices));
  });
  team.leave(() => {
    const { partition, storage } = store.layout;
    const space = { partition, storage, start, length };
    const offsetsType = offsetType(space, team.size);
    const locate = locator(indices, space, offsetsType);
    const read = compile<(...args: unknown[]) => void>(
      `read ${typeKey(type)} at ${typeKey(offsetsType)}`,
      () => `function read(arrays, owners, offsets, values, first, count) {
        for (let i = 0; i < count; i++) { ${copyElement(type, 'values', '(first + i)', 'arrays[owners[i]]', 'offsets[i]')} }
      }`,
    );
    const arrays = Array.from({ length: team.size }, (_, rank) =>
      wordsOf(type, store.memory.direct(rank) as Elements),
    );
    const owners = new Int32Array(Math.min(BLOCK, values.length));
    const offsets = offsetsType.array(owners.length);
    const words = wordsOf(type, values);
    for (let first = 0; first < values.length; first += BLOCK) {
      const count = Math.min(BLOCK, values.length - first);
      locate(first, count, owners, offsets);
      read(arrays, owners, offsets, words, first, count);
    }
  });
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
