// Collectives whose counts or displacements do not fit MPI's `int`.
import { Blocks } from '../../binding/blocks.js';
import { Collective, hasLargeCollectives } from '../../binding/collectives.js';
import { INT_MAX } from '../../binding/constants.js';
import { OPERANDS_PER_CALL } from '../../datatype/operands.js';
import { NO_REGION, Region } from '../../datatype/region.js';
import type { Steps, Work } from '../../runtime/steps.js';
import { BlockwisePlan } from './alltoallw.js';
import { BlockLayout } from './blocks.js';
import type { Plan } from './plan.js';

/** The greatest of `counts`, or 0. */
export function largest(counts: readonly number[]): number {
  let most = 0;
  for (let i = 0; i < counts.length; i++) most = Math.max(most, counts[i]);
  return most;
}

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** The first and last start of a block, and a unit in which the blocks fit an `int`, if there is one. */
function measure(
  counts: number[],
  starts: number[],
): { first: number; last: number; unit: number | undefined } {
  const used = starts.filter((_, rank) => counts[rank] > 0);
  const last = largest(used);
  const first = used.reduce((a, b) => Math.min(a, b), last);
  const fits = (unit: number): boolean =>
    largest(counts) <= unit * INT_MAX && last - first <= 2 * unit * INT_MAX;
  const unit = fits(1) ? 1 : [...counts, ...used.map((start) => start - first)].reduce(gcd);
  return { first, last, unit: fits(unit) ? unit : undefined };
}

const fitsNoUnit = (layout: BlockLayout | undefined): boolean =>
  layout !== undefined && measure(layout.counts, layout.starts()).unit === undefined;

const widened = (layout: BlockLayout | undefined): Blocks | undefined =>
  layout && new Blocks(layout.counts, layout.displacements, 8);

const tooLarge = ({ counts, end }: BlockLayout): RangeError =>
  new RangeError(
    `Expected blocks of at most ${INT_MAX} elements and ${2 * INT_MAX} in all, or that are multiples of a larger unit, but received a block of ${largest(counts)} and ${end} in all. Use alltoallw, which has no such limit`,
  );

/**
 * The same blocks in terms that fit an `int`: displacements count from inside the buffer, in both directions,
 * and if need be in larger units. Other ranks cannot tell.
 */
function narrowed(region: Region, layout: BlockLayout): Side {
  const [counts, starts] = [layout.counts, layout.starts()];
  const { first, last, unit = 1 } = measure(counts, starts);
  const base = Math.max(first, last - unit * INT_MAX);
  const rest = region.slice(base, region.count - base);
  const blocks = new Blocks(
    counts.map((count) => count / unit),
    starts.map((start) => (start - base) / unit),
  );
  if (unit === 1) return { region: rest, blocks };
  // Only its address and type are used; `inPlaceOf` watches the memory.
  return { region: new Region(rest.view, 0, rest.type.times(unit), rest.buffer), blocks };
}

/** Whether a gather of these `counts`, which all its ranks know, is too large for one v-call. */
export function outgrowsCall(counts: number[]): boolean {
  const packed = new BlockLayout(counts);
  return packed.isWide && (largest(counts) > INT_MAX || (!hasLargeCollectives() && fitsNoUnit(packed)));
}

const blocksOf = (region: Region, layout: BlockLayout): Region[] =>
  layout.starts().map((start, i) => (layout.counts[i] ? region.slice(start, layout.counts[i]) : NO_REGION));

/** A gatherv, allgatherv or alltoallv within one group as an alltoallw, whose blocks can have any size and place. */
function* asAlltoallw<T>(
  plan: Plan<T>,
  sending: BlockLayout | undefined,
  receiving: BlockLayout | undefined,
): Steps<T> {
  const { context, kind, root } = plan;
  const recv = receiving ? blocksOf(plan.recv, receiving) : new Array(context.size).fill(NO_REGION);
  const isInPlace = plan.send === plan.recv;
  const own = isInPlace ? recv[context.rank] : plan.send;
  const send = sending
    ? blocksOf(plan.send, sending)
    : recv.map((_, rank) => (kind === Collective.allgatherv || rank === root ? own : NO_REGION));
  if (isInPlace) send[context.rank] = recv[context.rank] = NO_REGION;
  yield new BlockwisePlan(context, send, recv);
  return plan.result();
}

function copyBlocks(from: Region[], to: Region[]): void {
  for (let i = 0; i < from.length; i++) if (from[i].count > 0) from[i].copyTo(to[i]);
}

/** One buffer of a call and its blocks, in terms that fit an `int`. */
interface Side {
  region: Region;
  blocks?: Blocks;
  /** Puts received blocks in their places, if they arrive in a copy. */
  copyBack?: () => void;
}

/** Blocks that fit no unit where they lie may fit one in a copy without gaps. */
function sideOf(region: Region, layout: BlockLayout | undefined): Side {
  if (layout === undefined) return { region };
  if (!fitsNoUnit(layout)) return narrowed(region, layout);
  const packed = new BlockLayout(layout.counts);
  if (fitsNoUnit(packed)) throw tooLarge(packed);
  const copy = region.temporary(packed.end);
  const [places, copies] = [blocksOf(region, layout), blocksOf(copy, packed)];
  // Also for a receive, which may leave parts of its blocks as they were.
  copyBlocks(places, copies);
  return { ...narrowed(copy, packed), copyBack: () => copyBlocks(copies, places) };
}

function* inPlaceOf<T>(plan: Plan<T>, call: Plan<unknown>, afterwards?: () => void): Steps<T> {
  yield Object.assign(call, { intact: () => plan.intact() });
  afterwards?.();
  return plan.result();
}

/** Gives `plan` its blocks, of any size. All ranks pass the same `isOutgrown`; without it, this is MPI's own call. */
export function withBlocks<T>(
  plan: Plan<T>,
  sending: BlockLayout | undefined,
  receiving: BlockLayout | undefined,
  isOutgrown = false,
): Work<T> {
  if (isOutgrown) return asAlltoallw(plan, sending, receiving);
  if (!sending?.isWide && !receiving?.isWide) return plan.blocks(sending, receiving);
  return withLargeBlocks(plan, sending, receiving);
}

function withLargeBlocks<T>(
  plan: Plan<T>,
  sending: BlockLayout | undefined,
  receiving: BlockLayout | undefined,
): Steps<T> {
  if (hasLargeCollectives() && (fitsNoUnit(sending) || fitsNoUnit(receiving)))
    return inPlaceOf(plan, plan.part({ sendBlocks: widened(sending), recvBlocks: widened(receiving) }));
  const recv = sideOf(plan.recv, receiving);
  const send = plan.send === plan.recv ? { region: recv.region } : sideOf(plan.send, sending);
  const call = plan.part({
    send: send.region,
    sendBlocks: send.blocks,
    sendCount: sending || send.region === recv.region ? 0 : plan.sendCount,
    recv: recv.region,
    recvBlocks: recv.blocks,
    recvCount: receiving ? 0 : plan.recvCount,
  });
  return inPlaceOf(plan, call, recv.copyBack);
}

/**
 * A reduction of any count, with the result of its last call. MPI's ops refuse the larger types in which other
 * calls carry a count past an `int`.
 */
export function inParts(
  input: Region,
  output: Region,
  planFor: (from: Region, to: Region) => Plan<unknown>,
): Work<unknown> {
  return input.count <= INT_MAX ? planFor(input, output) : partByPart(input, output, planFor);
}

function* partByPart(
  input: Region,
  output: Region,
  planFor: (from: Region, to: Region) => Plan<unknown>,
): Steps<unknown> {
  let result: unknown;
  for (let start = 0; start < input.count; start += OPERANDS_PER_CALL) {
    const from = input.slice(start, Math.min(OPERANDS_PER_CALL, input.count - start));
    const to = output === input ? from : output === NO_REGION ? output : output.slice(start, from.count);
    result = yield planFor(from, to);
  }
  return result;
}
