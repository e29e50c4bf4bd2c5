import { outOfRange } from '../runtime/arguments.js';
import { checkPairable } from './algorithms/assign.js';
import type { AnyElements, ElementOf, Elements, ElementType, ResultOf } from './elements.js';
import { checkView, type Derived, type LazyView, mapTogether } from './lazy-view.js';
import type { View } from './view.js';

type ElementsOf<Views> = {
  [K in keyof Views]: Views[K] extends { type: ElementType<infer A> } ? ElementOf<A> : never;
};

/** Views of equal length, side by side. `First` is the type of the first. */
export class Zip<Values extends readonly unknown[], First = View> {
  readonly #views: readonly LazyView<AnyElements>[];

  /** @internal */
  constructor(views: readonly LazyView<AnyElements>[]) {
    this.#views = views;
  }

  /** The results of `fn`, given one element of each view and their index, as elements of `type`. Local and lazy. */
  map<B extends Elements = Float64Array>(
    fn: (...args: [...Values, index: number]) => ResultOf<B>,
    options?: { type?: ElementType<B> },
  ): Derived<First, B> {
    return mapTogether(this.#views, fn, options, Zip.prototype.map) as Derived<First, B>;
  }
}

/** Pairs up views of equal length, however each is distributed. Local. */
export function zip<const Views extends readonly View<AnyElements>[]>(
  ...views: Views
): Zip<ElementsOf<Views>, Views[0]> {
  if (views.length === 0) throw outOfRange('zip', 'at least one view', 0);
  for (const view of views) checkView(view, 'each argument of zip');
  const model = views.find((view) => view.shape) ?? views[0];
  for (const view of views) checkPairable(model, view, 'each argument of zip');
  return new Zip(views);
}
