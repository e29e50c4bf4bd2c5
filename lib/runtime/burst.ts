import { performance } from 'node:perf_hooks';
import { progress } from '../binding/requests.js';
import { load, poll } from './progress.js';

/** Polls in a row on an event-loop turn: Open MPI looks at its sockets only on some of them. */
export const BURST = 16;
/** A poll that takes this much longer than the quickest of its burst has probably copied data. */
const WORKING_POLL_MS = 0.0008;
/** The most that one poll counts for, as it may only have lost its core. */
const LONGEST_POLL_MS = 0.05;
const LONGEST_BURST_MS = 1;
const CALIBRATION_PERIOD_MS = 250;

const durations = new Float64Array(BURST);
const samples = new Float64Array(5);
/** What a call into MPI takes when it finds nothing: ten times as long where it yields the core or asks a socket. */
let idleCall = Number.POSITIVE_INFINITY;
let nextCalibration = 0;

/** Times a few calls that should find nothing to do. Whatever disturbs them makes them slower, so the least stands. */
export function calibrate(): void {
  for (let i = 0; i < samples.length; i++) {
    const before = performance.now();
    progress();
    samples[i] = performance.now() - before;
  }
  idleCall = Math.min(idleCall, samples.sort()[samples.length >> 1]);
}

/** Longer than any idle poll, which makes one call and about one more for each driver. */
function idleLimit(): number {
  return 0.002 + 0.00002 * load.limit + 0.0002 * load.drivers + 1.5 * idleCall * (1 + load.drivers);
}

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
  const idle = Math.min(2 * quickest, idleLimit()) + WORKING_POLL_MS;
  let working = 0;
  for (let i = 0; i < polls; i++) {
    if (durations[i] > idle) working += Math.min(durations[i], LONGEST_POLL_MS);
  }
  // With more ranks than cores an idle poll gives its core away, and idle ranks would keep each other awake.
  if (working > 0) return Math.max(0, working - LONGEST_POLL_MS * (contextSwitches() - earlier));
  if (polls === BURST && before > nextCalibration) {
    nextCalibration = before + CALIBRATION_PERIOD_MS;
    calibrate();
  }
  return 0;
}
