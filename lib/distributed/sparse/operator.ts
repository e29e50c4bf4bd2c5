import { types } from '../../datatype/index.js';
import { invalid } from '../../runtime/arguments.js';
import type { AnyElements } from '../elements.js';
import type { Team } from '../team.js';
import { temporary } from '../temporary.js';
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

/** This rank's parts of the vectors that a solver works in, and the product between two of them. */
export interface Workspace {
  readonly r: Float64Array;
  readonly p: Float64Array;
  readonly q: Float64Array;
  /** The inverse of the diagonal, for the Jacobi preconditioner. */
  readonly scaling: Float64Array | undefined;
  /** Sets q to the product with p, and returns p·q. Collective. */
  multiply(): number;
}

interface Arrays {
  readonly r: Float64Array;
  readonly p: Float64Array;
  readonly q: Float64Array;
  scaling?: Float64Array;
}

/** A matrix's next solve takes over the arrays of its last, unless the collector has had them. */
const lastArrays = new WeakMap<SplitRows, WeakRef<Arrays>>();

/** A zero on the diagonal is left unscaled. */
function invert(diagonal: Float64Array): Float64Array {
  for (let i = 0; i < diagonal.length; i++) diagonal[i] = diagonal[i] === 0 ? 1 : 1 / diagonal[i];
  return diagonal;
}

/** For a square matrix, of which this rank has `count` rows. Local. */
export function workspaceOfRows(team: Team, rows: SplitRows, count: number, isJacobi: boolean): Workspace {
  const array = () => temporary(types.float64, count);
  let arrays = lastArrays.get(rows)?.deref();
  if (!arrays) {
    arrays = { r: array(), p: array(), q: array() };
    lastArrays.set(rows, new WeakRef(arrays));
  }
  if (isJacobi) arrays.scaling ??= invert(rows.diagonal(array()));
  const { r, p, q, scaling } = arrays;
  return {
    r,
    p: p.fill(0),
    q: q.fill(0),
    scaling: isJacobi ? scaling : undefined,
    multiply: () => team.comm.allreduce(rows.multiply(p, q, p), 'sum'),
  };
}

/** For a function, which gets vectors from `vector`. Collective. */
export function workspaceOfFunction(
  team: Team,
  operator: LinearOperator,
  vector: () => DistributedVector,
): Workspace {
  const [r, p, q] = [vector(), vector(), vector()];
  const product = productOfFunction(team, operator);
  return { r: r.local, p: p.local, q: q.local, scaling: undefined, multiply: () => product(p, q) };
}

function productOfFunction(team: Team, operator: LinearOperator) {
  return (x: DistributedVector, out: DistributedVector): number => {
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
