import { invalid } from './arguments.js';
import { load, poll } from './progress.js';
import { MpiRequest } from './request.js';
import { assertRunning } from './state.js';

const POLL_LIMIT = 512;

type Results<R extends readonly unknown[]> = { -readonly [K in keyof R]: Awaited<R[K]> };

/** Copies a list of requests, after checking it. */
export function checkRequests<R>(requests: Iterable<R>): R[] {
  if (typeof requests?.[Symbol.iterator] !== 'function') throw invalid('requests', 'an array', requests);
  const list = [...requests];
  for (let i = 0; i < list.length; i++) {
    if (!(list[i] instanceof MpiRequest)) throw invalid(`requests[${i}]`, 'an MpiRequest', list[i]);
  }
  return list;
}

/**
 * Blocks until every request is done, and returns their results in order. If some fail, it still waits
 * for all, so that every buffer is free again, and then throws the first error. Not collective.
 */
export function waitAll<const R extends readonly MpiRequest<unknown>[]>(requests: R): Results<R> {
  const results: unknown[] = checkRequests(requests);
  let failure: { error: unknown } | undefined;
  for (let i = 0; i < results.length; i++) {
    try {
      const request = results[i] as MpiRequest<unknown>;
      // One poll completes many requests, but it visits every pending one.
      while (!request.done && load.limit <= Math.min(POLL_LIMIT, 4 * results.length)) {
        assertRunning();
        poll();
      }
      results[i] = request.wait();
    } catch (error) {
      failure ??= { error };
    }
  }
  if (failure) throw failure.error;
  return results as Results<R>;
}

/**
 * Blocks until one request is done, and returns its position and result. As in MPI, each completion is
 * returned once, so the same list can be passed again until all have been. Not collective.
 */
export function waitAny<T>(requests: readonly MpiRequest<T>[]): { index: number; value: T } {
  const list = checkRequests(requests);
  if (list.every((request) => request.reported)) {
    throw new RangeError(
      'Expected a request that waitAny has not yet returned for requests but received none',
    );
  }
  for (;;) {
    const index = list.findIndex((request) => request.done && !request.reported);
    if (index >= 0) {
      list[index].reported = true;
      return { index, value: list[index].wait() };
    }
    assertRunning();
    poll();
  }
}
