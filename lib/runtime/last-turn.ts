// On its way out, Node waits for V8's compiler threads. One of those may in turn wait for the main thread to collect
// garbage, and then the rank never exits, nor does the job. After a full collection, none has to.
import { getHeapStatistics } from 'node:v8';
import { environment } from '../binding/environment.js';
import { findCollector } from './collector.js';

/** A full collection leaves V8 at least twice this much room. */
const HARMLESS_GROWTH = 2 ** 20;

const { node, bun, deno } = process.versions;
const isNode = !bun && !deno;
/** Later versions wait only in `process.exit()`. */
const waitsWhenLoopEnds = isNode && Number.parseInt(node, 10) < 24;

let collectedTo = 0;

function memoryInUse(): number {
  const heap = getHeapStatistics();
  return heap.used_heap_size + heap.external_memory;
}

function collectIfGrown(): void {
  // A 'beforeExit' listener can make the loop end any number of times.
  if (memoryInUse() < collectedTo + HARMLESS_GROWTH) return;
  findCollector()();
  collectedTo = memoryInUse();
}

/** Has garbage collected whenever the event loop is about to end. The wait comes before 'beforeExit'. */
export function guardLastTurn(): void {
  if (waitsWhenLoopEnds) environment.onLastTurn(collectIfGrown);
}

/** Call after the last exit listener. `isForced` says that `process.exit()` was called. */
export function guardExit(isForced: boolean): void {
  if (isForced ? isNode : waitsWhenLoopEnds) collectIfGrown();
}
