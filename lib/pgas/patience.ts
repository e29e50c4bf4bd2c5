import { memory } from '../binding/memory.js';
import { poll } from '../runtime/progress.js';

/** A poll costs as much as a hundred reads of shared memory, and delays the read that would succeed. */
const READS_PER_POLL = 512;
/** A rank that has read this often may be keeping the writer from a core. */
const READS_PER_YIELD = 8 * READS_PER_POLL;
const POLLS_PER_YIELD = 64;

let reads = 0;

/** Call on every read of memory that another rank may be about to write. Now and then it lets that happen. */
export function noteRead(): void {
  reads = (reads + 1) & (READS_PER_YIELD - 1);
  if ((reads & (READS_PER_POLL - 1)) !== 0) return;
  poll();
  if (reads === 0) memory.yieldCore();
}

/** The same for a wait on a write that may come as a message, which only polls let in. */
export function noteReadOfMessage(): void {
  poll();
  reads = (reads + 1) & (POLLS_PER_YIELD - 1);
  if (reads === 0) memory.yieldCore();
}

/** Call when a wait begins: most end before a poll would be of any use. */
export function beginWait(): void {
  reads = 0;
}
