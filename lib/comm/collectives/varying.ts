// The collectives in which ranks have different numbers of elements.
import { Collective } from '../../binding/collectives.js';
import { scratchArray } from '../../datatype/allocation.js';
import { groupByBucket } from '../../datatype/permute.js';
import { NO_REGION, type Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { checkRank, invalid, isRank, outOfRange } from '../../runtime/arguments.js';
import type { Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { BlockLayout, checkCounts, checkDisplacements, receiveLayout } from './blocks.js';
import {
  afterCounting,
  announcement,
  type BlockArguments,
  checkBlocks,
  gathered,
  NAMES,
  type PlanFor,
  SEND_NAMES,
  separateOutput,
  withCounts,
  withExchangedCounts,
} from './counts.js';
import { largest, roundsFor, withBlocks } from './large.js';
import {
  apartFrom,
  assertLength,
  assertSameElements,
  countIn,
  nothing,
  outputLike,
  Plan,
  received,
} from './plan.js';
import { alltoall, gather } from './regular.js';
/** Plans a gatherv, or without a root an allgatherv. */
export function gatherv(context: Context, buf: unknown, given: BlockArguments, root?: number): Work<unknown> {
  const { rank, size } = context;
  const { out } = given;
  const kind = root === undefined ? Collective.allgatherv : Collective.gatherv;
  const counts = given.counts === undefined ? undefined : checkCounts(given.counts, 'counts', size);
  const displacements = checkDisplacements(given.displacements, 'displacements', size);
  let input = regionOf(buf, 'buf');
  const inPlace = out === buf && counts !== undefined;
  const receives = root === undefined || rank === root;
  const output = !receives ? undefined : inPlace ? outputLike(input, out) : separateOutput(input, out);
  if (inPlace) {
    const layout = receiveLayout(counts, displacements).assertFits(input.count, 'buf');
    if (!receives) input = input.slice(counts[rank] && layout.starts[rank], counts[rank]);
  } else if (counts !== undefined) {
    assertLength(
      input,
      countIn(input, output ?? input, counts[rank], 'buf'),
      `buf, as counts[${rank}] says,`,
    );
  }
  // Every rank hears every count, as one large block changes the steps of all.
  const counting = (): Plan<unknown> => gather(context, announcement(input, [input.count]), undefined);
  const rounds = counts === undefined ? 1 : roundsFor(largest(counts));
  if (!receives) {
    const sending = new Plan<unknown>(context, kind, input, NO_REGION, root, nothing);
    return counts === undefined
      ? afterCounting(counting(), sending)
      : withBlocks(sending, undefined, undefined, rounds);
  }
  const planFor: PlanFor = (layout, into, rounds) =>
    withBlocks(
      new Plan<unknown>(
        context,
        kind,
        inPlace ? input : apartFrom(into, input),
        into,
        root ?? 0,
        gathered(layout),
      ),
      undefined,
      layout,
      rounds,
    );
  if (counts === undefined) return withExchangedCounts(counting(), input, output, displacements, planFor);
  return withCounts(input, output, counts, displacements, planFor, rounds);
}

/** Plans a scatterv. Only the root needs counts. */
export function scatterv(context: Context, buf: unknown, given: BlockArguments, root: number): Work<unknown> {
  const { rank, size } = context;
  if (rank !== root) {
    const share = given.counts == null ? undefined : checkCounts(given.counts, 'counts', size)[rank];
    return scatterInto(context, NO_REGION, undefined, given.out, share, root);
  }
  const [input, layout] = checkBlocks(buf, given, NAMES, size);
  return scatterInto(context, input, layout, given.out, layout.list[rank], root);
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

function allToAllBlocks(
  context: Context,
  input: Region,
  sending: BlockLayout,
  given: BlockArguments,
): Work<unknown> {
  const { rank, size } = context;
  const counts = given.counts === undefined ? undefined : checkCounts(given.counts, 'recvCounts', size);
  const displacements = checkDisplacements(given.displacements, 'recvDisplacements', size);
  const output = separateOutput(input, given.out);
  const planFor: PlanFor = (layout, into, rounds) =>
    withBlocks(
      new Plan<unknown>(context, Collective.alltoallv, apartFrom(into, input), into, 0, gathered(layout)),
      sending,
      layout,
      rounds,
    );
  if (counts === undefined) {
    const counting = alltoall(context, announcement(input, sending.list), undefined);
    return withExchangedCounts(counting, input, output, displacements, planFor);
  }
  const own = countIn(output ?? input, input, sending.list[rank], 'out');
  if (counts[rank] !== own) {
    throw outOfRange(`recvCounts[${rank}]`, `${own}, which this rank sends itself,`, counts[rank]);
  }
  return withCounts(input, output, counts, displacements, planFor);
}

/** Plans an alltoallv. */
export function alltoallv(
  context: Context,
  buf: unknown,
  send: BlockArguments,
  recv: BlockArguments,
): Work<unknown> {
  return allToAllBlocks(context, ...checkBlocks(buf, send, SEND_NAMES, context.size), recv);
}

/** Plans an exchange: a stable sort by destination, then an alltoallv. */
export function exchange(context: Context, buf: unknown, destinations: unknown): Work<unknown> {
  const input = regionOf(buf, 'buf');
  if (!Array.isArray(destinations) && !ArrayBuffer.isView(destinations)) {
    throw invalid('destinations', 'an array of ranks', destinations);
  }
  const list = destinations as ArrayLike<unknown>;
  if (list.length !== input.count)
    throw outOfRange('the length of destinations', `${input.count}`, list.length);
  const { size } = context;
  const ranks = scratchArray(Int32Array, input.count);
  const counts = new Array<number>(size).fill(0);
  for (let i = 0; i < ranks.length; i++) {
    const given = list[i];
    const rank = isRank(given, size) ? (given as number) : checkRank(given, `destinations[${i}]`, size);
    ranks[i] = rank;
    counts[rank]++;
  }
  const layout = new BlockLayout(counts);
  return allToAllBlocks(context, groupByBucket(input, ranks, layout.starts), layout, {});
}
