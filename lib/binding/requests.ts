import { addon } from './addon.js';
import { frame, Slot } from './frame.js';

const native = addon as Record<
  'wait' | 'test' | 'testSome' | 'readCompleted' | 'start' | 'cancel' | 'requestFree' | 'progress',
  () => void
>;

/** The MPI error code of the request that last completed; 0 for success. */
export const completionError = (): number => frame[Slot.statusError] | 0;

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

/** Tests every request with an id below `limit`, and returns how many completed. */
export function testSome(limit: number): number {
  frame[Slot.request] = limit;
  native.testSome();
  return frame[Slot.result] | 0;
}

/** The id of one request that `testSome` completed. Its status is in the frame. */
export function readCompleted(position: number): number {
  frame[Slot.request] = position;
  native.readCompleted();
  return frame[Slot.result] | 0;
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
