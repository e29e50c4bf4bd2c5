// Plans the v-collectives between two groups. Each moves its data in MPI's own call, as a rank hears only the other side.
import { Collective } from '../../binding/collectives.js';
import { ROOT } from '../../binding/constants.js';
import { NO_REGION, regionOf, writableRegionOf } from '../../datatype/region.js';
import type { Steps, Work } from '../../runtime/steps.js';
import { type BlockArguments, BlockCall, inputFor, NAMES, sendLayout } from '../collectives/block-call.js';
import { announcement, countingBy } from '../collectives/counts.js';
import { withBlocks } from '../collectives/large.js';
import { nothing, Plan, received } from '../collectives/plan.js';
import type { Context } from '../context.js';

function* inTurn(first: Plan<unknown>, second: Plan<unknown>): Steps<unknown> {
  yield first;
  return yield second;
}

/** Plans a gatherv, or without a root an allgatherv. */
export function gatherv(context: Context, buf: unknown, given: BlockArguments, root?: number): Work<unknown> {
  const kind = root === undefined ? Collective.allgatherv : Collective.gatherv;
  const countedBy = root === undefined ? Collective.allgather : Collective.gather;
  const input = regionOf(buf, 'buf');
  const counting = (blocks: number): Plan<unknown> =>
    countingBy(context, countedBy, announcement(input, [input.count]), blocks, root);
  if (root !== undefined && root !== ROOT) {
    const sending = new Plan<unknown>(context, kind, input, NO_REGION, root, nothing);
    return given.counts === undefined ? inTurn(counting(0), sending) : sending;
  }
  const call = new BlockCall(context, kind, input, given, NAMES, context.peers);
  call.root = root ?? 0;
  return call.counts === undefined
    ? call.afterCounting(counting(context.peers))
    : call.withCounts(call.counts);
}

/** Plans a scatterv. Only the root needs counts. */
export function scatterv(context: Context, buf: unknown, given: BlockArguments, root: number): Work<unknown> {
  const kind = Collective.scatterv;
  if (root >= 0)
    return new Plan(context, kind, NO_REGION, writableRegionOf(given.out, 'out'), root, received);
  if (root !== ROOT) return new Plan(context, kind, NO_REGION, NO_REGION, root, nothing);
  const layout = sendLayout(given, NAMES, context.peers);
  const input = inputFor(layout, buf);
  return withBlocks(new Plan<unknown>(context, kind, input, NO_REGION, root, nothing), layout, undefined);
}
