import { memory } from '../binding/memory.js';
import { poll } from '../runtime/progress.js';

/** A poll costs as much as a hundred reads of shared memory, and delays the read that would succeed. */
const READS_PER_POLL = 512;
/** A rank that has polled this often may be keeping the writer from a core. */
const POLLS_PER_YIELD = 8;
/** The same where every read is followed by a poll. */
const QUICK_POLLS_PER_YIELD = 64;
const READS_PER_YIELD = POLLS_PER_YIELD * READS_PER_POLL;
/** A loop that does nothing else reads this much faster. */
const WATCH_FACTOR = 16;

let reads = 0;

/** Call on every read of memory that another rank may be about to write. Now and then it lets that happen. */
export function noteRead(): void {
  reads = (reads + 1) & (READS_PER_YIELD - 1);
  if ((reads & (READS_PER_POLL - 1)) !== 0) return;
  poll();
  if (reads === 0) memory.yieldCore();
}

/** How often a wait reads between pauses. A write from another host is a message, which only a poll lets in. */
export const readsPerPause = (spansHosts: boolean): number =>
  spansHosts ? 1 : WATCH_FACTOR * READS_PER_POLL;

/** Lets the write happen that a wait has missed for the `pauses`-th time. */
export function pauseWait(pauses: number, spansHosts: boolean): void {
  poll();
  if (pauses % (spansHosts ? QUICK_POLLS_PER_YIELD : POLLS_PER_YIELD) === 0) memory.yieldCore();
}
