import { addon } from './addon.js';

/** Running JavaScript inside a blocking call. Without a hook in the library, the callback never runs. */
export const stalls = addon as {
  /** `callback` returns the seconds until it wants to run again. */
  onStall(callback: () => number): void;
  /** Has the callback run once MPI has waited for `seconds`. 0 stops that. */
  watchStalls(seconds: number): void;
};
