import { performance } from 'node:perf_hooks';
import { load, poll } from './progress.js';

/** Polls in a row on an event-loop turn: Open MPI looks at its sockets only on some of them. */
export const BURST = 16;
/** A poll that takes this much longer than the quickest of its burst has probably copied data. */
const WORKING_POLL_MS = 0.0008;
/** The most that one poll counts for, as it may only have lost its core. */
const LONGEST_POLL_MS = 0.05;
const LONGEST_BURST_MS = 1;

const durations = new Float64Array(BURST);

function contextSwitches(): number {
  const usage = process.resourceUsage();
  return usage.voluntaryContextSwitches + usage.involuntaryContextSwitches;
}

/**
 * Polls, and returns the time that went into copying data. A large transfer completes nothing for a long
 * while, yet moves only during polls, and MPI has no other sign of it.
 */
export function burst(wantsPoll: () => boolean): number {
  let polls = 0;
  const earlier = contextSwitches();
  let quickest = Number.POSITIVE_INFINITY;
  let before = performance.now();
  for (const end = before + LONGEST_BURST_MS; polls < BURST && before < end && wantsPoll(); polls++) {
    poll();
    const after = performance.now();
    durations[polls] = after - before;
    quickest = Math.min(quickest, after - before);
    before = after;
  }
  // Idle polls are slow too when many requests are pending, but never as slow as this.
  const idle = Math.min(2 * quickest, 0.002 + 0.00002 * (load.limit + 10 * load.drivers)) + WORKING_POLL_MS;
  let working = 0;
  let slow = 0;
  for (let i = 0; i < polls; i++) {
    if (durations[i] <= idle) continue;
    working += Math.min(durations[i], LONGEST_POLL_MS);
    slow++;
  }
  if (slow === 0) return 0;
  // With more ranks than cores an idle poll gives its core away, and idle ranks would keep each other awake.
  return contextSwitches() - earlier >= slow / 2 ? 0 : working;
}
