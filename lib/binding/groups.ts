import { addon } from './addon.js';

/** Groups. A process has one number in all of them: its rank in the world, or a higher one if it is not there. */
export const groups = addon as {
  /** The process numbers of a communicator's local or remote ranks. */
  commMembers(comm: number, remote: boolean): Int32Array;
  groupOfRanks(comm: number, ranks: Int32Array): number;
  groupFree(group: number): void;
};
