// A blocking collective cannot be swapped for one that polls, as other ranks make the blocking call. Yet one of them
// may first wait for a step that only this rank's JavaScript can take. So a call that stalls polls from inside MPI.
import { stalls } from '../binding/stalls.js';
import { failJob } from './failure.js';
import { load, poll } from './progress.js';

/** Most calls end sooner, and are never interrupted. */
const PATIENCE_S = 0.002;
const INTERVAL_S = 0.00005;

let registered = false;
let watching = false;

function pollInside(): number {
  try {
    poll();
  } catch (error) {
    // MPI cannot unwind a collective.
    failJob('failed while it waited in a collective', error);
  }
  return INTERVAL_S;
}

/** Makes a blocking MPI call, during which this rank's other work keeps moving. */
export function keepMovingDuring<T>(call: () => T): T {
  if (load.drivers === 0 || watching) return call();
  if (!registered) stalls.onStall(pollInside);
  registered = watching = true;
  stalls.watchStalls(PATIENCE_S);
  try {
    return call();
  } finally {
    stalls.watchStalls(0);
    watching = false;
  }
}
