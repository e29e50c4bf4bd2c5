import { addon } from './addon.js';
import { frame, Slot } from './frame.js';

const native = addon as Record<
  'wait' | 'test' | 'peek' | 'testSome' | 'start' | 'cancel' | 'requestFree' | 'progress',
  () => void
> & { useOutcomes(outcomes: Float64Array, rows: number): void };

/** What `testSome` completed, a row each: id, source, tag, bytes, error. */
let outcomes = new Float64Array(0);
const ROW = 5;

/** The MPI error code of the request that last completed; 0 for success. */
export const completionError = (): number => frame[Slot.statusError] | 0;

/** Whether the send just issued in the tested mode has completed. */
export const completedAtOnce = (): boolean => frame[Slot.result] !== 0;

/** Blocks until the request completes. A receive leaves its status in the frame. */
export function wait(id: number, isReceive: boolean): void {
  frame[Slot.request] = id;
  frame[Slot.kind] = isReceive ? 1 : 0;
  native.wait();
}

/** Whether the request has completed. A receive leaves its status in the frame. */
export function test(id: number, isReceive: boolean): boolean {
  frame[Slot.request] = id;
  frame[Slot.kind] = isReceive ? 1 : 0;
  native.test();
  return frame[Slot.result] !== 0;
}

/** A `test` after which the request must still be completed. It serves layers that watch the addon. */
export function peek(id: number, isReceive: boolean): void {
  frame[Slot.request] = id;
  frame[Slot.kind] = isReceive ? 1 : 0;
  native.peek();
}

/** Tests every request with an id below `limit`, and returns how many completed. */
export function testSome(limit: number): number {
  if (outcomes.length < ROW * limit) {
    outcomes = new Float64Array(2 * ROW * limit);
    native.useOutcomes(outcomes, 2 * limit);
  }
  frame[Slot.request] = limit;
  native.testSome();
  return frame[Slot.result] | 0;
}

/** The id of one request that `testSome` completed. Its status is in the frame. */
export function readCompleted(position: number): number {
  const at = ROW * position;
  frame[Slot.statusSource] = outcomes[at + 1];
  frame[Slot.statusTag] = outcomes[at + 2];
  frame[Slot.statusBytes] = outcomes[at + 3];
  frame[Slot.statusError] = outcomes[at + 4];
  return outcomes[at] | 0;
}

/** Starts a persistent request. */
export function start(id: number): void {
  frame[Slot.request] = id;
  native.start();
}

/** Asks MPI to cancel a receive, which must still be completed. */
export function cancel(id: number): void {
  frame[Slot.request] = id;
  native.cancel();
}

/** Frees what is left of a request. */
export function free(id: number): void {
  frame[Slot.request] = id;
  native.requestFree();
}

/** Lets MPI make progress when there is no request to test. */
export function progress(): void {
  native.progress();
}
