import { scratchArray } from '../../datatype/allocation.js';
import { basicTypes } from '../../datatype/basic.js';
import {
  arrayRegion,
  type MpiBuffer,
  type Region,
  regionOf,
  writableRegionOf,
} from '../../datatype/region.js';
import { type Steps, step, type Work } from '../../runtime/steps.js';
import { BlockLayout, checkCounts, checkDisplacements, receiveLayout } from './blocks.js';
import { largest, roundsFor, withBlocks } from './large.js';
import { assertSameElements, type Plan } from './plan.js';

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
export function withCounts(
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
export function* withExchangedCounts(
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

/** Sends to a root once `counting` has told it the counts. */
export function* afterCounting(counting: Plan<unknown>, sending: Plan<unknown>): Steps<unknown> {
  const { rounds } = yield* listen(counting);
  return yield* step(withBlocks(sending, undefined, undefined, rounds));
}
