// Collectives whose counts or displacements do not fit MPI's `int`.
import { Blocks } from '../../binding/blocks.js';
import { hasLargeCollectives } from '../../binding/collectives.js';
import { INT_MAX } from '../../binding/constants.js';
import { CHUNK } from '../../datatype/committed.js';
import { OPERANDS_PER_CALL } from '../../datatype/operands.js';
import { NO_REGION, Region } from '../../datatype/region.js';
import type { Steps, Work } from '../../runtime/steps.js';
import type { BlockLayout } from './blocks.js';
import type { Plan } from './plan.js';

/** How many calls it takes to move a block of `count` elements. */
export const roundsFor = (count: number): number => (count <= INT_MAX ? 1 : Math.ceil(count / CHUNK));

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

/**
 * The same blocks in terms that fit an `int`: displacements count from inside the buffer, in both directions,
 * and if need be in larger units. Other ranks cannot tell.
 */
function narrowed(region: Region, counts: number[], starts: number[]): [Region, Blocks] {
  const { first, last, unit } = measure(counts, starts);
  if (unit === undefined) {
    throw new RangeError(
      `Expected blocks of at most ${INT_MAX} elements that start within ${2 * INT_MAX} of each other, or that are multiples of a larger unit, but received a block of ${largest(counts)} and starts ${last - first} apart. Use alltoallw, which has no such limit`,
    );
  }
  const base = Math.max(first, last - unit * INT_MAX);
  const rest = region.slice(base, region.count - base);
  const blocks = new Blocks(
    counts.map((count) => count / unit),
    starts.map((start) => (start - base) / unit),
  );
  if (unit === 1) return [rest, blocks];
  // Only its address and type are used; `inRounds` watches the memory.
  return [new Region(rest.view, 0, rest.type.times(unit), rest.buffer), blocks];
}

/** One round's share of a buffer that has blocks, or else is one block of `count` elements. */
function shareOf(
  region: Region,
  layout: BlockLayout | undefined,
  count: number,
  round: number,
  rounds: number,
): [Region, Blocks | undefined, number] {
  const done = round * CHUNK;
  const share = (whole: number): number =>
    rounds === 1 ? whole : Math.max(0, Math.min(CHUNK, whole - done));
  if (layout === undefined) {
    const mine = share(Math.min(count, region.count));
    return [region.slice(mine === 0 ? 0 : done, mine), undefined, mine];
  }
  const starts = layout.starts().map((start) => start + done);
  return [...narrowed(region, layout.counts.map(share), starts), 0];
}

function* inRounds<T>(plan: Plan<T>, parts: Plan<unknown>[]): Steps<T> {
  for (const part of parts) yield Object.assign(part, { intact: () => plan.intact() });
  return plan.result();
}

/** Gives `plan` its blocks, of any size. All ranks pass the same `rounds`; one round is MPI's own call. */
export function withBlocks<T>(
  plan: Plan<T>,
  sending: BlockLayout | undefined,
  receiving: BlockLayout | undefined,
  rounds = 1,
): Work<T> {
  if (rounds === 1 && !sending?.isWide && !receiving?.isWide) return plan.blocks(sending, receiving);
  return withLargeBlocks(plan, sending, receiving, rounds);
}

function withLargeBlocks<T>(
  plan: Plan<T>,
  sending: BlockLayout | undefined,
  receiving: BlockLayout | undefined,
  rounds: number,
): Steps<T> {
  if (rounds === 1 && hasLargeCollectives() && (fitsNoUnit(sending) || fitsNoUnit(receiving)))
    return inRounds(plan, [plan.part({ sendBlocks: widened(sending), recvBlocks: widened(receiving) })]);
  if (rounds > 1 && plan.send.size > 0 && plan.recv.size > 0 && plan.send.type.size !== plan.recv.type.size) {
    throw new TypeError(`Expected elements of one size on both sides, as a block has more than ${INT_MAX}`);
  }
  const parts = Array.from({ length: rounds }, (_, round) => {
    const [recv, recvBlocks, recvCount] = shareOf(plan.recv, receiving, plan.recvCount, round, rounds);
    const [send, sendBlocks, sendCount] =
      plan.send === plan.recv
        ? [recv, undefined, 0]
        : shareOf(plan.send, sending, plan.sendCount, round, rounds);
    return plan.part({ send, sendBlocks, sendCount, recv, recvBlocks, recvCount });
  });
  return inRounds(plan, parts);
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
