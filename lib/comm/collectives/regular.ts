// The collectives in which every rank has as many elements.
import { Collective } from '../../binding/collectives.js';
import { NO_REGION, regionOf, writableRegionOf } from '../../datatype/region.js';
import { isScalar } from '../../datatype/scalar.js';
import type { Context } from '../context.js';
import {
  apartFrom,
  assertLength,
  assertSameElements,
  countIn,
  equalShare,
  inputOf,
  outputLike,
  outputOf,
} from './buffers.js';
import { nothing, Plan, received, receivedForScalar, sentScalar } from './plan.js';

/** Plans a barrier. */
export function barrier(context: Context): Plan<undefined> {
  return new Plan(context, Collective.barrier, NO_REGION, NO_REGION, 0, nothing);
}

/** Plans a bcast. */
export function bcast(context: Context, buf: unknown, root: number): Plan<unknown> {
  const data = (context.rank === root ? regionOf : writableRegionOf)(buf, 'buf');
  return new Plan(context, Collective.bcast, data, data, root, received);
}

/** Plans a gather, or without a root an allgather. In place, `x` has room for all and holds its own block. */
export function gather(context: Context, x: unknown, out: unknown, root?: number): Plan<unknown> {
  const kind = root === undefined ? Collective.allgather : Collective.gather;
  const { rank, size } = context;
  const input = inputOf(x);
  const inPlace = out === x && !isScalar(x);
  const share = inPlace ? equalShare(context, input, 'x') : input.count;
  if (root !== undefined && rank !== root) {
    const block = inPlace ? input.slice(rank * share, share) : input;
    return new Plan<unknown>(context, kind, block, NO_REGION, root, isScalar(x) ? sentScalar : nothing);
  }
  const output = inPlace ? outputLike(input, out) : outputOf(input, out, share * size);
  return new Plan(
    context,
    kind,
    input,
    output,
    root ?? 0,
    isScalar(x) ? receivedForScalar : received,
  ).perRank(share, countIn(output, input, share, 'out'));
}

/** Plans a scatter. */
export function scatter(context: Context, buf: unknown, out: unknown, root: number): Plan<unknown> {
  const output = writableRegionOf(out, 'out');
  let input = NO_REGION;
  let share = 0;
  if (context.rank === root) {
    input = regionOf(buf, 'buf');
    assertSameElements(output, input, 'out');
    share = countIn(input, output, output.count, 'buf');
    assertLength(input, share * context.size, 'buf');
  }
  return new Plan(context, Collective.scatter, apartFrom(output, input), output, root, received).perRank(
    share,
    output.count,
  );
}

/** Plans an alltoall. */
export function alltoall(context: Context, buf: unknown, out: unknown): Plan<unknown> {
  const input = regionOf(buf, 'buf');
  const share = equalShare(context, input, 'buf');
  const output = outputOf(input, out, input.count);
  return new Plan(context, Collective.alltoall, input, output, 0, received).perRank(
    share,
    countIn(output, input, share, 'out'),
  );
}
