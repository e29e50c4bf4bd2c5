// The collectives in which ranks have different numbers of elements.
import { Collective } from '../../binding/collectives.js';
import { scratchArray } from '../../datatype/allocation.js';
import { basicTypes } from '../../datatype/basic.js';
import { groupByBucket } from '../../datatype/permute.js';
import {
  arrayRegion,
  type MpiBuffer,
  NO_REGION,
  type Region,
  regionOf,
  writableRegionOf,
} from '../../datatype/region.js';
import { checkRank, invalid, isRank, outOfRange } from '../../runtime/arguments.js';
import { type Steps, step, type Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { BlockLayout, checkCounts, checkDisplacements, receiveLayout } from './blocks.js';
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
/** What a v-collective received: the elements, and how many came from each rank. */
export interface Gathered<B> {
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
export type PlanFor = (layout: BlockLayout, output: Region, rounds: number) => Work<unknown>;

/** What a call names its lists of counts and displacements. */
type ListNames = readonly [string, string];
export const NAMES: ListNames = ['counts', 'displacements'];
export const SEND_NAMES: ListNames = ['sendCounts', 'sendDisplacements'];
export const RECV_NAMES: ListNames = ['recvCounts', 'recvDisplacements'];

/** The result of a plan that receives the blocks of `layout`. */
export const gathered =
  (layout: BlockLayout) =>
  (plan: Plan<unknown>): Gathered<MpiBuffer> => ({ data: plan.recv.result(), counts: layout.list });

/** Checks a buffer from which `blocks` blocks are sent. */
export function checkBlocks(
  buf: unknown,
  given: BlockArguments,
  names: ListNames,
  blocks: number,
): [Region, BlockLayout] {
  const layout = new BlockLayout(
    checkCounts(given.counts, names[0], blocks),
    checkDisplacements(given.displacements, names[1], blocks),
  );
  const input = regionOf(buf, 'buf');
  return [input, layout.assertFits(input.count, 'buf')];
}

/** Checks `out`. Never in place: a buffer that is its own output is copied first. */
export function separateOutput(input: Region, out: unknown): Region | undefined {
  if (out === undefined) return undefined;
  const output = writableRegionOf(out, 'out');
  assertSameElements(output, input, 'out');
  return output;
}

/** Plans a v-collective whose receive counts are known. */
function withCounts(
  input: Region,
  output: Region | undefined,
  counts: number[],
  displacements: number[] | undefined,
  planFor: PlanFor,
  rounds = 1,
): Work<unknown> {
  const layout = receiveLayout(counts, displacements);
  if (output !== undefined) layout.assertFits(output.count, 'out');
  return planFor(layout, output ?? input.allocateResult(layout.end), rounds);
}

/** What a rank tells those it sends `counts` elements of `input` to: for each, the bytes and the rounds that it needs. */
export function announcement(input: Region, counts: number[]): Float64Array {
  const rounds = roundsFor(largest(counts));
  const pairs = scratchArray(Float64Array, 2 * counts.length);
  counts.forEach((count, i) => {
    pairs[2 * i] = count * input.type.size;
    pairs[2 * i + 1] = rounds;
  });
  return pairs;
}

function* listen(counting: Plan<unknown>): Steps<{ sizes: number[]; rounds: number }> {
  const pairs = (yield* step(counting)) as Float64Array;
  const sizes: number[] = [];
  let rounds = 1;
  for (let i = 0; i < pairs.length; i += 2) {
    sizes.push(pairs[i]);
    rounds = Math.max(rounds, pairs[i + 1]);
  }
  return { sizes, rounds };
}

function countsOf(sizes: number[], { type }: Region): number[] {
  return sizes.map((bytes, i) => {
    const count = bytes && bytes / type.size;
    if (Number.isInteger(count)) return count;
    throw new RangeError(`Expected whole ${type.name} elements for block ${i} but received ${bytes} bytes`);
  });
}

/** Learns the counts from `counting`, which collects each sender's `announcement`, then moves the data. */
function* withExchangedCounts(
  counting: Plan<unknown>,
  input: Region,
  output: Region | undefined,
  displacements: number[] | undefined,
  planFor: PlanFor,
): Steps<unknown> {
  const { sizes, rounds } = yield* listen(counting);
  let work: Work<unknown>;
  try {
    work = withCounts(input, output, countsOf(sizes, output ?? input), displacements, planFor, rounds);
  } catch (error) {
    // The other ranks are past the point of no return. Taking part keeps the communicator in step.
    const like = sizes.every((bytes) => bytes % input.type.size === 0)
      ? input
      : arrayRegion(basicTypes.byte, 0);
    yield* step(withCounts(like, undefined, countsOf(sizes, like), undefined, planFor, rounds));
    throw error;
  }
  return yield* step(work);
}

/** Plans a call that receives `blocks` blocks, whose counts are given, or else learnt from `counting`. */
export function withAnyCounts(
  blocks: number,
  input: Region,
  given: BlockArguments,
  names: ListNames,
  counting: () => Plan<unknown>,
  planFor: PlanFor,
): Work<unknown> {
  const counts = given.counts === undefined ? undefined : checkCounts(given.counts, names[0], blocks);
  const displacements = checkDisplacements(given.displacements, names[1], blocks);
  const output = separateOutput(input, given.out);
  if (counts === undefined) return withExchangedCounts(counting(), input, output, displacements, planFor);
  return withCounts(input, output, counts, displacements, planFor);
}

function* afterCounting(counting: Plan<unknown>, sending: Plan<unknown>): Steps<unknown> {
  const { rounds } = yield* listen(counting);
  return yield* step(withBlocks(sending, undefined, undefined, rounds));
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
