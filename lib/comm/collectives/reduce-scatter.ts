import { Collective } from '../../binding/collectives.js';
import { INT_MAX } from '../../binding/constants.js';
import type { Datatype } from '../../datatype/datatype.js';
import type { Reducer } from '../../datatype/op.js';
import { NO_REGION, type Region, regionOf } from '../../datatype/region.js';
import { type Steps, step, type Work } from '../../runtime/steps.js';
import { blockBounds } from '../block-range.js';
import type { Context } from '../context.js';
import { BlockLayout, optionalList } from './blocks.js';
import { assertLength, outputLike, outputOf } from './buffers.js';
import { inParts } from './large.js';
import { Plan, received } from './plan.js';
import { arrayReduction, asOperands, checkedOp, isPlain } from './reductions.js';

function balancedCounts(length: number, ranks: number): number[] {
  const counts: number[] = [];
  for (let rank = 0; rank < ranks; rank++) {
    const { start, end } = blockBounds(length, rank, ranks);
    counts.push(end - start);
  }
  return counts;
}

/** A reduceScatter whose total is too large for MPI, as a reduce to each rank. */
function* blockByBlock(
  context: Context,
  input: Region,
  output: Region,
  layout: BlockLayout,
  reducer: Reducer,
): Steps<unknown> {
  const mine = output === input ? input.allocate(layout.counts[context.rank]) : output;
  const starts = layout.starts();
  for (const [root, count] of layout.counts.entries()) {
    const block = input.slice(starts[root], count);
    yield* step(
      inParts(block, root === context.rank ? mine : NO_REGION, (from, to) =>
        arrayReduction(context, Collective.reduce, from, to, reducer, root),
      ),
    );
  }
  if (mine !== output) mine.copyTo(output);
  return output.result();
}

/** One call on arrays of operands. Without `shares`, all are equal. */
function scatteredReduction(
  context: Context,
  input: Region,
  output: Region,
  shares: number[] | undefined,
  reducer: Reducer,
): Plan<unknown> {
  const kind = shares === undefined ? Collective.reduceScatterBlock : Collective.reduceScatter;
  return new Plan(context, kind, input, output, 0, received)
    .perRank(shares?.[context.rank] ?? input.count / context.size)
    .blocks(undefined, shares && new BlockLayout(shares))
    .reducing(reducer);
}

function rearrangedScatter(
  context: Context,
  input: Region,
  output: Region,
  shares: number[] | undefined,
  reducer: Reducer,
  operand: Datatype,
): Steps<unknown> {
  const operands = shares?.map((count) => (count * input.type.size) / operand.size);
  return asOperands(operand, input, output, (from, to) =>
    from.count > INT_MAX
      ? blockByBlock(
          context,
          from,
          to,
          new BlockLayout(operands ?? balancedCounts(from.count, context.size)),
          reducer,
        )
      : scatteredReduction(context, from, to, operands, reducer),
  );
}

/** Plans a reduceScatter. Without counts, the shares are balanced. */
export function reduceScatter(
  context: Context,
  buf: unknown,
  op: unknown,
  counts: unknown,
  out: unknown,
): Work<unknown> {
  const { rank, size } = context;
  const given = optionalList(counts, 'counts', size);
  const input = regionOf(buf, 'buf');
  const { operand, reducer } = checkedOp(op, input.type);
  if (given !== undefined) assertLength(input, new BlockLayout(given).end, 'buf');
  const shares = given ?? (input.count % size === 0 ? undefined : balancedCounts(input.count, size));
  const output =
    out === buf ? outputLike(input, out) : outputOf(input, out, shares?.[rank] ?? input.count / size);
  if (isPlain(input, operand) && isPlain(output, operand))
    return scatteredReduction(context, input, output, shares, reducer);
  return rearrangedScatter(context, input, output, shares, reducer, operand);
}
