import type { BasicType } from '../../datatype/basic.js';
import type { Joined } from '../../pgas/chunk.js';
import { outOfRange } from '../../runtime/arguments.js';
import { type Elements, isNumeric, toElements } from '../elements.js';
import { isWithinReach } from '../exchange/direct.js';
import { IndexList } from '../exchange/indexed.js';
import { checkIndices, type Indices, locator, offsetType } from '../exchange/locate.js';
import { Offsets } from '../exchange/selection.js';
import type { Storage } from '../layout/region.js';
import type { AnyFunction } from '../loop/callback.js';
import { Combiner } from '../loop/combiner.js';
import type { Source } from '../loop/evaluation.js';
import type { Leaf } from '../loop/expression.js';
import { borrow, unfilled } from '../temporary.js';

function listOf({ team, length, expression: { store, start } }: Source<Leaf>, indices: Indices): IndexList {
  store.claim(start, length);
  return new IndexList(team, indices, store.layout, start, length, borrow);
}

export function gatherAt(view: Source<Leaf>, indices: Indices): Elements {
  const { team, length } = view;
  const { store, start, type } = view.expression;
  const { values, joined, list } = team.enter('gatherAt', () => {
    const joined = isNumeric(type) && isWithinReach(store) ? store.memory.joined() : undefined;
    if (joined) store.claim(start, length);
    const list = joined ? undefined : listOf(view, indices);
    return { values: unfilled(type, checkIndices(indices)), joined, list };
  });
  list?.plan().runOnce(type, store.array, values);
  list?.discard();
  team.leave(() => joined && gatherDirectly(view, indices, joined, values));
  return values;
}

/** Where each rank's elements lie in an array that spans all ranks. */
class JoinedStorage implements Storage {
  constructor(
    private readonly own: Storage,
    private readonly starts: readonly number[],
  ) {}

  offsetOf(rank: number, position: number): number {
    return this.starts[rank] + this.own.offsetOf(rank, position);
  }

  adjacentFrom(rank: number, position: number): number {
    return this.own.adjacentFrom(rank, position);
  }
}

/** The offsets of this many indices stay in the cache until they are used. */
const BLOCK = 8192;

/** On one host, every rank reads the elements itself. */
function gatherDirectly(
  view: Source<Leaf>,
  indices: Indices,
  { buffer, starts }: Joined,
  values: Elements,
): void {
  const { store, start } = view.expression;
  const type = store.type as BasicType;
  const all = new type.ArrayType(buffer, 0, Math.floor(buffer.byteLength / type.size));
  const storage = new JoinedStorage(
    store.storage,
    starts.map((byte) => byte / type.size),
  );
  const space = { partition: store.layout.partition, storage, start, length: view.length };
  const offsetsType = offsetType(space, view.team.size);
  const locate = locator(indices, space, view.team.size, offsetsType);
  const offsets = offsetsType.array(Math.min(BLOCK, values.length));
  for (let first = 0; first < values.length; first += BLOCK) {
    const count = Math.min(BLOCK, values.length - first);
    locate(first, count, offsets);
    new Offsets(offsets.subarray(0, count)).gather(type, all, values.subarray(first, first + count));
  }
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
  const exchange = list.plan().reversed().openOnce(type).pack(elements).post(store.array, combiner).wait();
  team.leave(() => exchange.unpack());
  list.discard();
}
