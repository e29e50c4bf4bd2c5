// Tells the receivers of a v-collective how much will come, where the caller has not.
import type { Collective } from '../../binding/collectives.js';
import { INT_MAX } from '../../binding/constants.js';
import { basicTypes } from '../../datatype/basic.js';
import { type Region, temporaryRegion } from '../../datatype/region.js';
import type { Steps } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { largest, withBlocks } from './large.js';
import { nothing, Plan } from './plan.js';

/** The numbers that announce one block: its bytes, and those of its sender's largest. */
export const PER_BLOCK = 2;

/** What a rank tells those it sends `counts` elements of `input` to. */
export function announcement(input: Region, counts: readonly number[]): Region {
  const most = largest(counts) * input.type.size;
  const region = temporaryRegion(basicTypes.float64, PER_BLOCK * counts.length);
  const pairs = region.view as Float64Array;
  for (let i = 0; i < counts.length; i++) {
    pairs[PER_BLOCK * i] = counts[i] * input.type.size;
    pairs[PER_BLOCK * i + 1] = most;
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

/** Whether some rank's blocks may be too large for one v-call. Alike on ranks that have heard from all. */
export function mayOutgrowCall(heard: Region): boolean {
  const pairs = heard.view as Float64Array;
  let most = 0;
  for (let i = 1; i < heard.count; i += PER_BLOCK) most = Math.max(most, pairs[i]);
  return most * (heard.count / PER_BLOCK) > 2 * INT_MAX;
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
  const work = withBlocks(sending, undefined, undefined, mayOutgrowCall(counting.recv));
  return work instanceof Plan ? yield work : yield* work as Steps<unknown>;
}
