import { checkInteger, invalid } from '../runtime/arguments.js';

/** The indices from `start` up to, but not including, `end`. */
export interface IndexRange {
  start: number;
  end: number;
}

/** The share of `length` items that falls to `rank` of `size`. The first ranks get the remainder. */
export function blockBounds(length: number, rank: number, size: number): IndexRange {
  const remainder = length % size;
  const share = (length - remainder) / size;
  const start = rank * share + Math.min(rank, remainder);
  return { start, end: start + share + (rank < remainder ? 1 : 0) };
}

/** This rank's share of `n` items. Shares differ by at most one, and the first ranks get more. Not collective. */
export function blockRange(n: number, comm: { readonly rank: number; readonly size: number }): IndexRange {
  if (typeof comm !== 'object' || comm === null) throw invalid('comm', 'a Communicator', comm);
  const size = checkInteger(comm.size, 'comm.size', 1);
  return blockBounds(checkInteger(n, 'n'), checkInteger(comm.rank, 'comm.rank', 0, size - 1), size);
}
