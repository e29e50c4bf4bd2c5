import { invalid } from './arguments.js';
import { load, poll } from './progress.js';
import { MpiRequest, Outcome } from './request.js';
import { assertRunning } from './state.js';

const POLL_LIMIT = 512;

type Results<R extends readonly unknown[]> = { -readonly [K in keyof R]: Awaited<R[K]> };

/** Copies a list of requests, after checking it. */
export function checkRequests<R>(requests: Iterable<R>): R[] {
  if (typeof requests?.[Symbol.iterator] !== 'function') throw invalid('requests', 'an array', requests);
  // Room that is made at once is quicker than room that grows.
  const list = new Array<R>(Array.isArray(requests) ? Math.min(requests.length, POLL_LIMIT) : 0);
  let count = 0;
  for (const request of requests) {
    if (!(request instanceof MpiRequest)) throw invalid(`requests[${count}]`, 'an MpiRequest', request);
    list[count++] = request;
  }
  if (count < list.length) list.length = count;
  return list;
}

/**
 * Blocks until every request is done, and returns their results in order. If some fail, it still waits
 * for all, so that every buffer is free again, and then throws the first error. Not collective.
 */
export function waitAll<const R extends readonly MpiRequest<unknown>[]>(requests: R): Results<R> {
  const results: unknown[] = checkRequests(requests);
  // One poll completes many requests, but it visits every pending one.
  const pollLimit = Math.min(POLL_LIMIT, 4 * results.length);
  let failure: { error: unknown } | undefined;
  for (let i = 0; i < results.length; i++) {
    try {
      const request = results[i] as MpiRequest<unknown>;
      while (request.outcome === Outcome.pending && load.limit <= pollLimit) {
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

/** A request that is done: its position in the list, and its result. */
export interface Completion<T> {
  index: number;
  value: T;
}

/** A checked copy of requests whose results may differ in type. */
function checkAlike<R extends MpiRequest<unknown>>(requests: readonly R[]): MpiRequest<Awaited<R>>[] {
  return checkRequests<unknown>(requests) as MpiRequest<Awaited<R>>[];
}

const isNews = (request: MpiRequest<unknown>): boolean => request.done && !request.reported;

function report<T>(list: MpiRequest<T>[], index: number): Completion<T> {
  list[index].reported = true;
  return { index, value: list[index].wait() };
}

function takeOne<T>(list: MpiRequest<T>[]): Completion<T> | undefined {
  const index = list.findIndex(isNews);
  return index < 0 ? undefined : report(list, index);
}

/** A failure is thrown by a call of its own, so that no result is lost with it. */
function takeSome<T>(list: MpiRequest<T>[]): Completion<T>[] {
  const failed = list.findIndex((request) => isNews(request) && request.outcome !== Outcome.fulfilled);
  if (failed >= 0) report(list, failed);
  const completions: Completion<T>[] = [];
  for (let index = 0; index < list.length; index++)
    if (isNews(list[index])) completions.push(report(list, index));
  return completions;
}

/** Makes progress once, if any of the requests needs it. */
function advance(list: MpiRequest<unknown>[]): void {
  if (list.every((request) => request.done)) return;
  assertRunning();
  poll();
}

/**
 * Blocks until one request is done, and returns its position and result. As in MPI, each completion is
 * returned once, so the same list can be passed again until all have been. Not collective.
 */
export function waitAny<R extends MpiRequest<unknown>>(requests: readonly R[]): Completion<Awaited<R>> {
  const list = checkAlike(requests);
  if (list.every((request) => request.reported)) {
    throw new RangeError(
      'Expected a request that waitAny has not yet returned for requests but received none',
    );
  }
  for (;;) {
    const completion = takeOne(list);
    if (completion !== undefined) return completion;
    advance(list);
  }
}

/**
 * Like `waitAny`, but returns every new completion; none once all have been returned. A failed request throws,
 * and leaves the others to the next call. Not collective.
 */
export function waitSome<R extends MpiRequest<unknown>>(requests: readonly R[]): Completion<Awaited<R>>[] {
  const list = checkAlike(requests);
  do advance(list);
  while (!list.some(isNews) && list.some((request) => !request.done));
  return takeSome(list);
}

/** What `waitAll` gives if every request is done now, else undefined. Not collective. */
export function testAll<const R extends readonly MpiRequest<unknown>[]>(requests: R): Results<R> | undefined {
  const list = checkRequests(requests);
  advance(list);
  return list.every((request) => request.done) ? (waitAll(list) as Results<R>) : undefined;
}

/** What `waitAny` gives if there is a new completion now, else undefined. Not collective. */
export function testAny<R extends MpiRequest<unknown>>(
  requests: readonly R[],
): Completion<Awaited<R>> | undefined {
  const list = checkAlike(requests);
  advance(list);
  return takeOne(list);
}

/** Like `waitSome`, but returns at once, perhaps with none. Not collective. */
export function testSome<R extends MpiRequest<unknown>>(requests: readonly R[]): Completion<Awaited<R>>[] {
  const list = checkAlike(requests);
  advance(list);
  return takeSome(list);
}
