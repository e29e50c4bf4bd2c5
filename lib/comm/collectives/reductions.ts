// reduce, allreduce, scan, exscan and reduceScatter.
import { Collective } from '../../binding/collectives.js';
import type { BasicType } from '../../datatype/basic.js';
import { identityOf, reducerFor, scalarReducerFor } from '../../datatype/op.js';
import { NO_REGION, regionOf } from '../../datatype/region.js';
import { closeCell, isScalar, openCell, type Scalar } from '../../datatype/scalar.js';
import { invalid } from '../../runtime/arguments.js';
import { blockBounds } from '../block-range.js';
import type { Context } from '../context.js';
import { BlockLayout, checkCounts } from './blocks.js';
import { assertLength, nothing, outputLike, outputOf, Plan, received } from './plan.js';

type Finish = (plan: Plan<unknown>) => unknown;

const scalarResult: Finish = (plan) => closeCell(plan.recv);

const sentScalar: Finish = (plan) => void closeCell(plan.send);

/** MPI leaves the first rank's exscan undefined. A function has no known identity. */
function withIdentity(finish: Finish): Finish {
  return (plan) => {
    const { name } = plan.reducer;
    if (name === undefined) return undefined;
    (plan.recv.view as Float64Array).fill(identityOf(name, plan.recv.type as BasicType) as number);
    return finish(plan);
  };
}

const scalarIdentity = withIdentity(scalarResult);
const bufferIdentity = withIdentity(received);

function scalarReduction(
  context: Context,
  kind: Collective,
  x: Scalar,
  op: unknown,
  root: number,
): Plan<unknown> {
  const cell = openCell(x, 'x');
  const reducer = scalarReducerFor(op, x, cell.type);
  if (kind === Collective.reduce && context.rank !== root) {
    return new Plan(context, kind, cell, NO_REGION, root, sentScalar).reducing(reducer);
  }
  const finish = kind === Collective.exscan && context.rank === 0 ? scalarIdentity : scalarResult;
  return new Plan(context, kind, cell, cell, root, finish).reducing(reducer);
}

/** Plans a reduce, allreduce, scan or exscan of a scalar or a buffer. */
export function reduction(
  context: Context,
  kind: Collective,
  x: unknown,
  op: unknown,
  out: unknown,
  root = 0,
): Plan<unknown> {
  if (isScalar(x)) {
    if (out !== undefined) throw invalid('out', 'nothing, as x is a scalar,', out);
    return scalarReduction(context, kind, x, op, root);
  }
  const input = regionOf(x, 'x');
  const reducer = reducerFor(op, input.type);
  if (kind === Collective.reduce && context.rank !== root) {
    return new Plan<unknown>(context, kind, input, NO_REGION, root, nothing).reducing(reducer);
  }
  const finish = kind === Collective.exscan && context.rank === 0 ? bufferIdentity : received;
  const output = outputOf(input, out, input.count);
  // MPICH 4.0 crashes when it reduces in place to a root other than 0.
  const operand = output === input && root !== 0 ? input.clone() : input;
  return new Plan(context, kind, operand, output, root, finish).reducing(reducer);
}

function balancedCounts(length: number, ranks: number): number[] {
  return Array.from({ length: ranks }, (_, rank) => {
    const { start, end } = blockBounds(length, rank, ranks);
    return end - start;
  });
}

/** Plans a reduceScatter. Without counts, the shares are balanced. */
export function reduceScatter(
  context: Context,
  buf: unknown,
  op: unknown,
  counts: unknown,
  out: unknown,
): Plan<unknown> {
  const { rank, size } = context;
  const given = counts === undefined ? undefined : checkCounts(counts, 'counts', size);
  const input = regionOf(buf, 'buf');
  const reducer = reducerFor(op, input.type);
  const layout = new BlockLayout(given ?? balancedCounts(input.count, size));
  assertLength(input, layout.end, 'buf');
  const share = layout.list[rank];
  const output = out === buf ? outputLike(input, out) : outputOf(input, out, share);
  const kind =
    given === undefined && input.count % size === 0
      ? Collective.reduceScatterBlock
      : Collective.reduceScatter;
  return new Plan(context, kind, input, output, 0, received)
    .perRank(share)
    .blocks(undefined, layout)
    .reducing(reducer);
}
