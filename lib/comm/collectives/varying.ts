// The collectives in which ranks have different numbers of elements.
import { Collective } from '../../binding/collectives.js';
import { groupByBucket } from '../../datatype/permute.js';
import { type MpiBuffer, NO_REGION, type Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { badNumber, invalid, outOfRange } from '../../runtime/arguments.js';
import { type Steps, step, type Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { BlockLayout, checkCounts, checkDisplacements, receiveLayout } from './blocks.js';
import { apartFrom, assertLength, assertSameElements, nothing, outputLike, Plan, received } from './plan.js';
import { alltoall, gather } from './regular.js';

/** What a v-collective received: the elements, and how many came from each rank. */
export interface Gathered<B extends MpiBuffer> {
  data: B;
  counts: number[];
}

/** The unchecked arguments that describe one side of a v-collective. */
export interface BlockArguments {
  counts?: unknown;
  displacements?: unknown;
  out?: unknown;
}

/** Plans the call, given where its blocks go. */
export type PlanFor = (layout: BlockLayout, output: Region) => Plan<unknown>;

const gathered = (plan: Plan<unknown>): Gathered<MpiBuffer> => ({
  data: plan.recv.source,
  counts: (plan.recvBlocks as BlockLayout).list,
});

/** Checks `out`. Never in place: a buffer that is its own output is copied first. */
export function separateOutput(input: Region, out: unknown): Region | undefined {
  if (out === undefined) return undefined;
  const output = writableRegionOf(out, 'out');
  assertSameElements(output, input, 'out');
  return output;
}

/** Plans a v-collective whose receive counts are known. */
export function withCounts(
  input: Region,
  output: Region | undefined,
  counts: number[],
  displacements: number[] | undefined,
  planFor: PlanFor,
): Plan<unknown> {
  const layout = receiveLayout(counts, displacements);
  if (output !== undefined) layout.assertFits(output.count, 'out');
  return planFor(layout, output ?? input.allocate(layout.end));
}

/** Learns the counts from `counting`, then moves the data. */
export function* withExchangedCounts(
  counting: Plan<unknown>,
  input: Region,
  output: Region | undefined,
  displacements: number[] | undefined,
  planFor: PlanFor,
): Steps<unknown> {
  const counts = Array.from((yield* step(counting)) as Float64Array);
  let plan: Plan<unknown>;
  try {
    plan = withCounts(input, output, counts, displacements, planFor);
  } catch (error) {
    // The other ranks are past the point of no return. Taking part keeps the communicator in step.
    yield withCounts(input, undefined, counts, undefined, planFor);
    throw error;
  }
  return yield plan;
}

function* inTurn(first: Plan<unknown>, second: Plan<unknown>): Steps<unknown> {
  yield first;
  return yield second;
}

/** Plans a gatherv, or without a root an allgatherv. */
export function gatherv(context: Context, buf: unknown, given: BlockArguments, root?: number): Work<unknown> {
  const { rank, size } = context;
  const { out } = given;
  const kind = root === undefined ? Collective.allgatherv : Collective.gatherv;
  const counts = given.counts === undefined ? undefined : checkCounts(given.counts, 'counts', size);
  const displacements = checkDisplacements(given.displacements, 'displacements', size);
  let input = regionOf(buf, 'buf');
  const inPlace = out === buf && counts !== undefined;
  if (inPlace) {
    const layout = receiveLayout(counts, displacements).assertFits(input.count, 'buf');
    if (root !== undefined && rank !== root)
      input = input.slice(counts[rank] && layout.displacements[rank], counts[rank]);
  } else if (counts !== undefined) {
    assertLength(input, counts[rank], `buf, as counts[${rank}] says,`);
  }
  const counting = (): Plan<unknown> => gather(context, input.count, undefined, root);
  if (root !== undefined && rank !== root) {
    const sending = new Plan<unknown>(context, kind, input, NO_REGION, root, nothing);
    return counts === undefined ? inTurn(counting(), sending) : sending;
  }
  const output = inPlace ? outputLike(input, out) : separateOutput(input, out);
  const planFor: PlanFor = (layout, into) =>
    new Plan<unknown>(
      context,
      kind,
      inPlace ? input : apartFrom(into, input),
      into,
      root ?? 0,
      gathered,
    ).blocks(undefined, layout);
  if (counts === undefined) return withExchangedCounts(counting(), input, output, displacements, planFor);
  return withCounts(input, output, counts, displacements, planFor);
}

/** Plans a scatterv. Only the root needs counts. */
export function scatterv(context: Context, buf: unknown, given: BlockArguments, root: number): Plan<unknown> {
  const { rank, size } = context;
  if (rank !== root) {
    const share = given.counts == null ? undefined : checkCounts(given.counts, 'counts', size)[rank];
    return scatterInto(context, NO_REGION, undefined, given.out, share, root);
  }
  const counts = checkCounts(given.counts, 'counts', size);
  const layout = new BlockLayout(counts, checkDisplacements(given.displacements, 'displacements', size));
  const input = regionOf(buf, 'buf');
  return scatterInto(context, input, layout.assertFits(input.count, 'buf'), given.out, counts[rank], root);
}

function scatterInto(
  context: Context,
  input: Region,
  layout: BlockLayout | undefined,
  out: unknown,
  share: number | undefined,
  root: number,
): Plan<unknown> {
  const output = writableRegionOf(out, 'out');
  if (layout !== undefined) assertSameElements(output, input, 'out');
  if (share !== undefined && output.count < share) {
    throw outOfRange(
      'the length of out',
      `at least ${share}, as counts[${context.rank}] says,`,
      output.count,
    );
  }
  return new Plan(context, Collective.scatterv, apartFrom(output, input), output, root, received)
    .perRank(share ?? output.count)
    .blocks(layout, undefined);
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
  const planFor: PlanFor = (layout, into) =>
    new Plan<unknown>(context, Collective.alltoallv, apartFrom(into, input), into, 0, gathered).blocks(
      sending,
      layout,
    );
  if (counts === undefined) {
    const counting = alltoall(context, Float64Array.from(sending.list), undefined);
    return withExchangedCounts(counting, input, output, displacements, planFor);
  }
  if (counts[rank] !== sending.list[rank]) {
    throw outOfRange(
      `recvCounts[${rank}]`,
      `${sending.list[rank]}, which this rank sends itself,`,
      counts[rank],
    );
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
  const counts = checkCounts(send.counts, 'sendCounts', context.size);
  const layout = new BlockLayout(
    counts,
    checkDisplacements(send.displacements, 'sendDisplacements', context.size),
  );
  const input = regionOf(buf, 'buf');
  return allToAllBlocks(context, input, layout.assertFits(input.count, 'buf'), recv);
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
  const ranks = new Int32Array(input.count);
  const counts = new Array<number>(size).fill(0);
  for (let i = 0; i < ranks.length; i++) {
    const rank = list[i];
    if (typeof rank !== 'number' || (rank | 0) !== rank || rank < 0 || rank >= size) {
      throw badNumber(`destinations[${i}]`, `a rank from 0 to ${size - 1}`, rank);
    }
    ranks[i] = rank;
    counts[rank]++;
  }
  const layout = new BlockLayout(counts);
  return allToAllBlocks(context, groupByBucket(input, ranks, layout.displacements), layout, {});
}
