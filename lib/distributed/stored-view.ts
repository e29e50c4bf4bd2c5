import { assign, checkPairable } from './algorithms/assign.js';
import { type AnyElements, type ElementOf, type Elements, elementAt, singleton } from './elements.js';
import { checkView } from './lazy-view.js';
import { type Leaf, leaf, scalar } from './loop/expression.js';
import type { Store } from './store.js';
import { View } from './view.js';

/** A view of elements that are in memory, and so can be overwritten: what vectors, slices and grids share. */
export class StoredView<A extends Elements = Float64Array> extends View<A> {
  /** @internal */
  declare readonly expression: Leaf;

  /** @internal */
  constructor(store: Store, start = 0, length = store.length, shape?: readonly number[]) {
    super(store.team, length, leaf(store, start), shape);
  }

  /** @internal */
  get store(): Store {
    return this.expression.store;
  }

  /** Overwrites the elements with those of `view`, which may read them. Collective. */
  assign(view: View<AnyElements>): this {
    assign('assign', this, () => {
      checkPairable(this, checkView(view, 'view'), 'view');
      return view.expression;
    });
    return this;
  }

  /** Sets every element to `value`. Collective. */
  fill(value: ElementOf<A>): this {
    const { type } = this.expression;
    assign('fill', this, () => scalar(type, elementAt(singleton(type, value, 'value'), 0)));
    return this;
  }
}
