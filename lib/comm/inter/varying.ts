// Plans the v-collectives between two groups. Each is one round, as a rank hears only the other side.
import { Collective } from '../../binding/collectives.js';
import { ROOT } from '../../binding/constants.js';
import { NO_REGION, regionOf, writableRegionOf } from '../../datatype/region.js';
import type { Steps, Work } from '../../runtime/steps.js';
import {
  announcement,
  type BlockArguments,
  checkBlocks,
  gathered,
  NAMES,
  RECV_NAMES,
  SEND_NAMES,
  withAnyCounts,
} from '../collectives/counts.js';
import { withBlocks } from '../collectives/large.js';
import { apartFrom, nothing, Plan, received } from '../collectives/plan.js';
import type { Context } from '../context.js';
import { alltoall, gather } from './plans.js';

function* inTurn(first: Plan<unknown>, second: Plan<unknown>): Steps<unknown> {
  yield first;
  return yield second;
}

/** Plans a gatherv, or without a root an allgatherv. */
export function gatherv(context: Context, buf: unknown, given: BlockArguments, root?: number): Work<unknown> {
  const kind = root === undefined ? Collective.allgatherv : Collective.gatherv;
  const input = regionOf(buf, 'buf');
  const counting = (): Plan<unknown> => gather(context, announcement(input, [input.count]), undefined, root);
  if (root !== undefined && root !== ROOT) {
    const sending = new Plan<unknown>(context, kind, input, NO_REGION, root, nothing);
    return given.counts === undefined ? inTurn(counting(), sending) : sending;
  }
  return withAnyCounts(context.peers, input, given, NAMES, counting, (layout, into) =>
    withBlocks(
      new Plan<unknown>(context, kind, apartFrom(into, input), into, root ?? 0, gathered(layout)),
      undefined,
      layout,
    ),
  );
}

/** Plans a scatterv. Only the root needs counts. */
export function scatterv(context: Context, buf: unknown, given: BlockArguments, root: number): Work<unknown> {
  const kind = Collective.scatterv;
  if (root >= 0)
    return new Plan(context, kind, NO_REGION, writableRegionOf(given.out, 'out'), root, received);
  if (root !== ROOT) return new Plan(context, kind, NO_REGION, NO_REGION, root, nothing);
  const [input, layout] = checkBlocks(buf, given, NAMES, context.peers);
  return withBlocks(new Plan<unknown>(context, kind, input, NO_REGION, root, nothing), layout, undefined);
}

/** Plans an alltoallv. */
export function alltoallv(
  context: Context,
  buf: unknown,
  send: BlockArguments,
  recv: BlockArguments,
): Work<unknown> {
  const [input, sending] = checkBlocks(buf, send, SEND_NAMES, context.peers);
  const counting = (): Plan<unknown> => alltoall(context, announcement(input, sending.list), undefined);
  return withAnyCounts(context.peers, input, recv, RECV_NAMES, counting, (layout, into) =>
    withBlocks(
      new Plan<unknown>(context, Collective.alltoallv, apartFrom(into, input), into, 0, gathered(layout)),
      sending,
      layout,
    ),
  );
}
