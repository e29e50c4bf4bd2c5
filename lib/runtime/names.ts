// The launcher's name service. It tells ranks of each other without a message that one in another language could see.
import { performance } from 'node:perf_hooks';
import { environment } from '../binding/environment.js';
import { pause } from './failure.js';

/** How much later than another a rank may leave `MPI_Init`. */
export const LATENESS_MS = 4000;

/** Pauses between questions to the launcher grow to this, as all ranks ask the same process. */
const LONGEST_PAUSE_MS = 200;

/** The first of `names` to be published, if one is before `deadline`. Calls `meanwhile` every millisecond. */
export function awaitName(names: string[], deadline: number, meanwhile?: () => void): string | undefined {
  for (let wait = 1; ; wait = Math.min(1.5 * wait, LONGEST_PAUSE_MS)) {
    const found = names.find((name) => environment.lookupName(name));
    if (found !== undefined || performance.now() > deadline) return found;
    for (const end = performance.now() + wait; performance.now() < end; pause(1)) meanwhile?.();
  }
}
