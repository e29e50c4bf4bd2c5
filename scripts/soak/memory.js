// Whether a rank's memory is flat.
import { setImmediate } from 'node:timers/promises';

/** JavaScript's live memory is exact, so it is held to less. Only the resident size sees MPI and the addon. */
export const GAUGES = [
  { name: 'live', allowance: 2 * 2 ** 20 },
  { name: 'resident', allowance: 16 * 2 ** 20 },
];

/** Each gauge's bytes, after a full collection. */
export async function sampleMemory() {
  // Finalizers run between the two, and the second waits until the first has freed its buffers.
  globalThis.gc();
  await setImmediate();
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  return { live: heapUsed + external, resident: rss };
}

/**
 * How far the lowest reading of the last third lies above that of the middle third. A leak raises the floor and a
 * peak does not. The first third is left to the compiler, caches and MPI's free lists.
 */
export function growthOf(readings) {
  const third = Math.floor(readings.length / 3);
  return Math.min(...readings.slice(-third)) - Math.min(...readings.slice(-2 * third, -third));
}
