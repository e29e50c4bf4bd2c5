// The collectives in which ranks have different numbers of elements.
import { Collective } from '../../binding/collectives.js';
import { NO_REGION, type Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { checkIntegers, outOfRange } from '../../runtime/arguments.js';
import type { Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import {
  type BlockArguments,
  BlockCall,
  inputFor,
  NAMES,
  RECV_NAMES,
  SEND_NAMES,
  type Sides,
  sendLayout,
} from './block-call.js';
import { type BlockLayout, optionalList, receiveLayout } from './blocks.js';
import { apartFrom, assertSameElements, countIn } from './buffers.js';
import { afterCounting, announcement, countingBy } from './counts.js';
import { outgrowsCall, withBlocks } from './large.js';
import { nothing, Plan, received } from './plan.js';

/** Every rank hears every count, as one large block changes the steps of all. */
const gatherCounts = (context: Context, input: Region): Plan<unknown> =>
  countingBy(context, Collective.allgather, announcement(input, [input.count]), context.size);

/** Throws unless `input` is as long as `counts`, which are in the elements of `like`, say for this rank. */
function assertOwnCount({ rank }: Context, input: Region, like: Region, counts: number[]): void {
  const count = countIn(input, like, counts[rank], 'buf');
  if (input.count !== count)
    throw outOfRange(`the length of buf, as counts[${rank}] says,`, `${count}`, input.count);
}

/** Plans a gatherv, or without a root an allgatherv. */
export function gatherv(context: Context, buf: unknown, given: BlockArguments, root?: number): Work<unknown> {
  if (root !== undefined && root !== context.rank) return contribute(context, buf, given, root);
  const kind = root === undefined ? Collective.allgatherv : Collective.gatherv;
  const input = regionOf(buf, 'buf');
  const call = new BlockCall(context, kind, input, given, NAMES, context.size);
  call.root = root ?? 0;
  const { counts } = call;
  if (counts === undefined) return call.afterCounting(gatherCounts(context, input));
  if (given.out === buf) {
    receiveLayout(counts, call.displacements).assertFits(input.count, 'buf');
    call.inPlace();
  } else assertOwnCount(context, input, call.output ?? input, counts);
  return call.withCounts(counts, outgrowsCall(counts));
}

/** A gatherv off its root. */
function contribute(context: Context, buf: unknown, given: BlockArguments, root: number): Work<unknown> {
  const { rank, size } = context;
  const counts = optionalList(given.counts, 'counts', size);
  const displacements = optionalList(given.displacements, 'displacements', size);
  let input = regionOf(buf, 'buf');
  if (counts !== undefined && given.out === buf) {
    const layout = receiveLayout(counts, displacements).assertFits(input.count, 'buf');
    input = input.slice(counts[rank] && layout.starts()[rank], counts[rank]);
  } else if (counts !== undefined) assertOwnCount(context, input, input, counts);
  const sending = new Plan<unknown>(context, Collective.gatherv, input, NO_REGION, root, nothing);
  if (counts === undefined) return afterCounting(gatherCounts(context, input), sending);
  return withBlocks(sending, undefined, undefined, outgrowsCall(counts));
}

/** Plans a scatterv. Only the root needs counts. */
export function scatterv(context: Context, buf: unknown, given: BlockArguments, root: number): Work<unknown> {
  const { rank, size } = context;
  if (rank !== root) {
    const share = given.counts == null ? undefined : checkIntegers(given.counts, 'counts', size)[rank];
    return scatterInto(context, NO_REGION, undefined, given.out, share, root);
  }
  const layout = sendLayout(given, NAMES, size);
  return scatterInto(context, inputFor(layout, buf), layout, given.out, layout.counts[rank], root);
}

function scatterInto(
  context: Context,
  input: Region,
  layout: BlockLayout | undefined,
  out: unknown,
  count: number | undefined,
  root: number,
): Work<unknown> {
  const output = writableRegionOf(out, 'out');
  if (layout !== undefined) assertSameElements(output, input, 'out');
  const share = count === undefined ? undefined : countIn(output, layout ? input : output, count, 'out');
  if (share !== undefined && output.count < share) {
    throw outOfRange(
      'the length of out',
      `at least ${share}, as counts[${context.rank}] says,`,
      output.count,
    );
  }
  const plan = new Plan(context, Collective.scatterv, apartFrom(output, input), output, root, received);
  return withBlocks(plan.perRank(0, share ?? output.count), layout, undefined);
}

/** Plans the step that tells each rank how much of `input` it will get. */
export function exchangeCounts(context: Context, input: Region, sending: BlockLayout): Plan<unknown> {
  return countingBy(context, Collective.alltoall, announcement(input, sending.counts), context.peers);
}

/** Plans an alltoallv, within one group or between two. */
export function alltoallv(context: Context, buf: unknown, { send, recv }: Sides): Work<unknown> {
  const { rank, peers } = context;
  const sending = sendLayout(send, SEND_NAMES, peers);
  const input = inputFor(sending, buf);
  const call = new BlockCall(context, Collective.alltoallv, input, recv, RECV_NAMES, peers);
  call.sending = sending;
  const { counts } = call;
  if (counts === undefined) return call.afterCounting(exchangeCounts(context, input, sending));
  if (!context.isInter) {
    const own = countIn(call.output ?? input, input, sending.counts[rank], 'out');
    if (counts[rank] !== own)
      throw outOfRange(`recvCounts[${rank}]`, `${own}, which this rank sends itself,`, counts[rank]);
  }
  return call.withCounts(counts);
}
