// Tells the receivers of a v-collective how much will come, where the caller has not.
import type { Collective } from '../../binding/collectives.js';
import { basicTypes } from '../../datatype/basic.js';
import { type Region, temporaryRegion } from '../../datatype/region.js';
import type { Steps } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { largest, roundsFor, withBlocks } from './large.js';
import { nothing, Plan } from './plan.js';

/** The numbers that announce one block: its bytes, and the rounds that its sender needs. */
export const PER_BLOCK = 2;

/** What a rank tells those it sends `counts` elements of `input` to. */
export function announcement(input: Region, counts: readonly number[]): Region {
  const rounds = roundsFor(largest(counts));
  const region = temporaryRegion(basicTypes.float64, PER_BLOCK * counts.length);
  const pairs = region.view as Float64Array;
  for (let i = 0; i < counts.length; i++) {
    pairs[PER_BLOCK * i] = counts[i] * input.type.size;
    pairs[PER_BLOCK * i + 1] = rounds;
  }
  return region;
}

/** Room for the announcements of `blocks` blocks. One that never comes, from PROC_NULL, stands for an empty block. */
export function roomToListen(blocks: number): Region {
  const region = temporaryRegion(basicTypes.float64, PER_BLOCK * blocks);
  const pairs = region.view as Float64Array;
  for (let i = 0; i < region.count; i++) pairs[i] = 0;
  return region;
}

/** Plans the gather or alltoall that delivers `told`, and brings this rank the announcements of `blocks` blocks. */
export function countingBy(
  context: Context,
  kind: Collective,
  told: Region,
  blocks: number,
  root = 0,
): Plan<unknown> {
  return new Plan<unknown>(context, kind, told, roomToListen(blocks), root, nothing).perRank(PER_BLOCK);
}

/** The most rounds that were announced in `heard`. */
export function roundsIn(heard: Region): number {
  const pairs = heard.view as Float64Array;
  let rounds = 1;
  for (let i = 1; i < heard.count; i += PER_BLOCK) rounds = Math.max(rounds, pairs[i]);
  return rounds;
}

/** The length of each block that was announced in `heard`, in the elements of `like`. */
export function countsIn(heard: Region, { type }: Region): number[] {
  const counts = new Array<number>(heard.count / PER_BLOCK);
  for (let i = 0; i < counts.length; i++) {
    const bytes = (heard.view as Float64Array)[PER_BLOCK * i];
    const count = bytes && bytes / type.size;
    if (!Number.isInteger(count))
      throw new RangeError(`Expected whole ${type.name} elements for block ${i} but received ${bytes} bytes`);
    // An array that has once held a double holds only doubles, which slows the caller's loops.
    counts[i] = (count | 0) === count ? count | 0 : count;
  }
  return counts;
}

/** Sends to a root once `counting` has told it the counts. */
export function* afterCounting(counting: Plan<unknown>, sending: Plan<unknown>): Steps<unknown> {
  yield counting;
  const work = withBlocks(sending, undefined, undefined, roundsIn(counting.recv));
  return work instanceof Plan ? yield work : yield* work as Steps<unknown>;
}
