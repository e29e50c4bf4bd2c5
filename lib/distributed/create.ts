import { types } from '../datatype/index.js';
import { invalid } from '../runtime/arguments.js';
import { deliver, write } from './algorithms/assign.js';
import { checkRoot, regionOn } from './algorithms/collect.js';
import { gatherCounts } from './algorithms/join.js';
import {
  checkElementType,
  type Elements,
  type ElementType,
  elementTypeOf,
  fillWith,
  NUMERIC_TYPES,
  singleton,
  toElements,
  typeName,
} from './elements.js';
import type { Distribution } from './layout/distribution.js';
import { type HaloOption, VectorLayout } from './layout/vector-layout.js';
import { Evaluation } from './loop/evaluation.js';
import { leaf } from './loop/expression.js';
import { checkNamed } from './options.js';
import { checkShare, type Layout, Store } from './store.js';
import type { Team } from './team.js';

interface Options {
  type?: unknown;
  root?: unknown;
  distribution?: Distribution;
  halo?: HaloOption;
}

function checkFill(type: ElementType, fill: unknown): Elements | undefined {
  return fill === undefined ? undefined : singleton(type, fill, 'fill');
}

/** The collective call `name`, which makes a store whose elements and halos are `fill` or zero. */
export function createFilled<Settings extends { type?: unknown; fill?: unknown }>(
  name: string,
  team: Team,
  checkSettings: () => Settings,
  layoutFor: (settings: Settings) => Layout,
): Store {
  const { type, layout, fill } = team.enter(name, () => {
    const settings = checkSettings();
    const type = checkElementType(settings.type);
    const layout = checkShare(layoutFor(settings), type);
    const fill = checkFill(type, settings.fill);
    team.expectAlike(typeName(type));
    team.expectAlike(fill ? 1 : 0);
    return { type, layout, fill };
  });
  return new Store(team, type, layout).initialized((store) => {
    if (fill) team.leave(() => fillWith(type, store.array, fill));
  });
}

/** `array` as elements of the type that the user named, or else of its own. */
function checkElements(
  array: unknown,
  givenType: unknown,
  name: string,
): { type: ElementType; elements: Elements } {
  const type = givenType === undefined ? elementTypeOf(array, name) : checkElementType(givenType);
  return { type, elements: toElements(type, array, name) };
}

export function createFromRoot(team: Team, array: unknown, options: Options | undefined): Store {
  const { root, given, settings } = team.enter('from', () => {
    const settings = { ...checkNamed(options, 'root', 'type', 'distribution', 'halo') };
    const root = checkRoot(settings.root ?? 0, team);
    return {
      root,
      settings,
      given: team.rank === root ? checkElements(array, settings.type, 'array') : undefined,
    };
  });
  const header = Float64Array.of(given?.elements.length ?? 0, NUMERIC_TYPES.indexOf(given?.type as never));
  const [length, typeIndex] = team.comm.bcast(header, { root });
  const { type, layout } = team.enter('from', () => {
    const type = given?.type ?? settings.type ?? NUMERIC_TYPES[typeIndex];
    if (!type) throw invalid('type', "the record type of the root's array", undefined);
    team.expectAlike(typeName(checkElementType(type)));
    return {
      type: type as ElementType,
      layout: new VectorLayout(team, length, settings.distribution, settings.halo),
    };
  });
  return new Store(team, type, layout, true).initialized((store) => {
    deliver(given?.elements ?? type.array(0), regionOn(root, length, team), leaf(store));
    team.synchronize();
  });
}

export function createFromParts(team: Team, part: unknown, options: Options | undefined): Store {
  const { given, halo } = team.enter('fromLocal', () => {
    const { type, halo } = checkNamed(options, 'type', 'halo');
    // An empty plain array says nothing of the type, so it takes the other ranks'.
    const isUntyped = type === undefined && Array.isArray(part) && part.length === 0;
    return { given: isUntyped ? undefined : checkElements(part, type, 'part'), halo };
  });
  const typeIndex = team.comm.allreduce(NUMERIC_TYPES.indexOf(given?.type as never), 'max');
  const type = given?.type ?? NUMERIC_TYPES[typeIndex] ?? types.float64;
  const elements = given?.elements ?? type.array(0);
  const { length, distribution } = gatherCounts(team, elements.length);
  const layout = team.enter('fromLocal', () => {
    team.expectAlike(typeName(type));
    return new VectorLayout(team, length, distribution, halo);
  });
  return new Store(team, type, layout, true).initialized((store) => {
    deliver(elements, store.region(), leaf(store));
    team.synchronize();
  });
}

/** The collective call `name`, which moves the elements of `store` into a new layout of any length. */
export function relayout(name: string, store: Store, fillOption: unknown, checkLayout: () => Layout): void {
  const { team, type } = store;
  const { layout, fill } = team.enter(name, () => {
    store.claim();
    return { layout: checkShare(checkLayout(), type), fill: checkFill(type, fillOption) };
  });
  const moved = new Store(team, type, layout, layout.partition.length <= store.length).initialized((next) => {
    if (fill) fillWith(type, next.array, fill);
    write(new Evaluation(team, Math.min(store.length, next.length), [leaf(store)], leaf(next)));
    team.synchronize();
  });
  store.replaceBy(moved);
}
