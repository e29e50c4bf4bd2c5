import { invalid } from '../../runtime/arguments.js';
import type { AnyElements } from '../elements.js';
import type { Team } from '../team.js';
import type { DistributedVector } from '../vector.js';
import { View } from '../view.js';
import { isResultSince } from './operands.js';
import type { SplitRows } from './split-rows.js';

/**
 * A matrix given by what it does. It writes its product with `x` into `out`, or returns it as a view, and leaves
 * `x` as it is. All ranks call it together, so it may make collective calls.
 */
// biome-ignore lint/suspicious/noConfusingVoidType: a function that fills `out` returns nothing
export type LinearOperator = (x: DistributedVector, out: DistributedVector) => View<AnyElements> | void;

/** Sets `out` to the product with `x`, and returns x·out. Collective. */
export type Product = (x: DistributedVector, out: DistributedVector) => number;

export function productOfRows(team: Team, rows: SplitRows): Product {
  return ({ local }, out) => team.meet(rows.multiply(local, out.local, local));
}

export function productOfFunction(team: Team, operator: LinearOperator): Product {
  return (x, out) => {
    // The function may read other ranks' elements, which they have just written.
    x.sync();
    const serial = team.nextSerial();
    const result: unknown = operator(x, out);
    if (result instanceof Promise) throw invalid('A', 'a synchronous function', result);
    // An array would be ignored, and the product taken for zero. `out.local.fill(…)` and the like are harmless.
    if (Array.isArray(result) || (ArrayBuffer.isView(result) && result.buffer !== out.local.buffer))
      throw invalid('the result of A', 'a distributed view, or nothing once out is filled,', result);
    if (result instanceof View && result !== out) {
      try {
        out.assign(result);
      } finally {
        // No one else can free the vector that `(x) => A.multiply(x)` makes at each step.
        if (isResultSince(result, serial)) result.free();
      }
    }
    return x.dot(out) as number;
  };
}
