// Transfers are written once, and run blocking for descriptors and workers, or awaited for matrices.
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers/promises';
import type { MpiRequest } from '../../runtime/request.js';
import { waitAll } from '../../runtime/wait.js';

/** Work that yields requests to wait for, and nothing where the event loop may take a turn. */
export type Course<T = void> = Generator<MpiRequest<unknown>[] | undefined, T, unknown>;

const SLICE_MS = 2;

/** Runs `course` to its end, blocking. */
export function runNow<T>(course: Course<T>): T {
  let next = course.next();
  while (!next.done) next = course.next(next.value && waitAll(next.value));
  return next.value;
}

/** Runs `course` to its end, between turns of the event loop. */
export async function runSoon<T>(course: Course<T>): Promise<T> {
  let turnDue = performance.now() + SLICE_MS;
  let next = course.next();
  while (!next.done) {
    if (performance.now() > turnDue) {
      await setImmediate();
      turnDue = performance.now() + SLICE_MS;
    }
    next = course.next(next.value && (await Promise.all(next.value)));
  }
  return next.value;
}
