// Far from zero, so that `rank - 1` on rank 0 is an error and not a wildcard.

/** As a source: receive from whichever rank sends first. */
export const ANY_SOURCE = -1000001;
/** As a tag: receive a message with any tag. */
export const ANY_TAG = -1000002;
/** As a source or destination: no rank. The call does nothing and returns at once. */
export const PROC_NULL = -1000003;
/** As the root of an intercommunicator's collective: this rank is it. */
export const ROOT = -1000004;

/** The ids of the predefined communicators. */
export const WORLD = 0;
export const SELF = 1;

/** The largest count, displacement or tag that MPI's `int` holds. */
export const INT_MAX = 2 ** 31 - 1;

/** The form in which an operation is issued. */
export enum Mode {
  blocking,
  nonblocking,
  persistent,
  /** Only for sends: nonblocking, and tested in the same native call. */
  tested,
}
