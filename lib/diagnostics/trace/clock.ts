// The trace's clock: rank 0's, in microseconds since the trace began.
import { hostname } from 'node:os';
import { performance } from 'node:perf_hooks';
import { state } from '../internals.js';
import { next, post } from '../side.js';

const ROUND_TRIPS = 16;

let offset = 0;

/** The common time. */
export const now = (): number => performance.now() * 1000 + offset;

const monotonic = (): number => Number(process.hrtime.bigint()) / 1000;

/**
 * Collective. A reading of rank 0's clock falls between the question and the answer, which bounds the difference
 * of the two clocks from both sides. Ranks on rank 0's host share its clock, and need no estimate.
 */
export function setClock(): void {
  const skew = monotonic() - performance.now() * 1000;
  if (state.rank === 0) {
    const [host, origin] = [hostname(), monotonic()];
    offset = skew - origin;
    for (let rank = 1; rank < state.size; rank++) {
      post(rank, 'clock', { host, origin });
      while (next('time?')) post(rank, 'time', monotonic());
    }
    return;
  }
  const { host, origin } = next<{ host: string; origin: number }>('clock');
  let [least, most] = [-Infinity, Infinity];
  const isShared = (): boolean => host === hostname() && least <= 0 && most >= 0;
  for (let trip = 0; trip === 0 || (trip < ROUND_TRIPS && !isShared()); trip++) {
    const asked = monotonic();
    post(0, 'time?', true);
    const theirs = next<number>('time');
    least = Math.max(least, theirs - monotonic());
    most = Math.min(most, theirs - asked);
  }
  post(0, 'time?', false);
  offset = skew - origin + (isShared() ? 0 : (least + most) / 2);
}
