import { addon } from './addon.js';
import { frame, Slot } from './frame.js';

/** Making and freeing communicators. Those that make one return its id, or -1 for none. */
export const communicators = addon as {
  commRank(comm: number): number;
  commSize(comm: number): number;
  commDup(comm: number): number;
  commIdup(comm: number): number;
  /** The communicator that a completed `startDuplicate` made. */
  commIdupResult(ticket: number): number;
  /** A negative color leaves this rank out. */
  commSplit(comm: number, color: number, key: number): number;
  commSplitShared(comm: number, key: number): number;
  commCreate(comm: number, group: number): number;
  commCreateGroup(comm: number, group: number, tag: number, allAreOurs: boolean): number;
  commName(comm: number): string;
  commSetName(comm: number, name: string): void;
  commInfo(comm: number): number;
  commSetInfo(comm: number, info: number): void;
  commToFortran(comm: number): number;
  /** Gives an id to a Fortran handle of other code's. -1 if it is no communicator, or has an id already. */
  commBorrow(handle: number): number;
  /** Undoes `commBorrow`. */
  commForget(comm: number): void;
  commFree(comm: number): void;
};

/** Starts to duplicate a communicator, and returns the ticket for `commIdupResult`. */
export function startDuplicate(request: number, comm: number): number {
  frame[Slot.request] = request;
  return communicators.commIdup(comm);
}
