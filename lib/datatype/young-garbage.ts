// V8 lets some 64 MiB of dropped arrays pile up and then collects its whole heap, so a loop of calls that return
// new arrays writes to cold memory and pays for full collections. Scavenging early makes it up to six times as fast.
import { performance } from 'node:perf_hooks';
import { setFlagsFromString } from 'node:v8';
import { type Collect, findCollector } from '../runtime/collector.js';

const LEAST_INTERVAL = 2 ** 23;
/** A program with many young objects has slow scavenges. It gets one for so many bytes per millisecond that they take. */
const BYTES_PER_MS = 24 * 2 ** 20;

let collect: Collect | undefined;
let interval = LEAST_INTERVAL;
let bytesLeft = interval;

function startCollecting(): Collect {
  // A rank keeps its core busy, so V8's thread would free the collected arrays too late to be of use.
  setFlagsFromString('--no-concurrent-array-buffer-sweeping');
  return findCollector();
}

/** Call before making an array of `bytes` bytes that is likely to be dropped soon. */
export function makeRoomFor(bytes: number): void {
  if (bytesLeft <= 0) {
    collect ??= startCollecting();
    const started = performance.now();
    collect({ type: 'minor' });
    // One slow collection may only have finished a full one, and a long interval would bring on the next.
    const affordable = (performance.now() - started) * BYTES_PER_MS;
    interval = Math.max(LEAST_INTERVAL, Math.min(affordable, 1.25 * interval));
    bytesLeft = interval;
  }
  bytesLeft -= bytes;
}
