import { type Elements, wordsOf, wordsPerElement } from '../elements.js';
import { CyclicPartition } from '../layout/partition.js';
import type { Region } from '../layout/region.js';
import type { Store } from '../store.js';

/** Shorter runs are copied faster by the compiled loops of an exchange. */
const SHORTEST_RUN = 128;

/**
 * Whether the ranks may read each other's elements of `store` once they have met, with no message. Alike on all
 * ranks. In a batch the owners may be several calls ahead or behind, so they have to send their elements.
 */
export const isWithinReach = (store: Store): boolean => store.memory.isAllDirect && !store.team.inBatch;

/** Whether `store` is a vector whose runs of consecutive indices are worth a copy each. Alike on all ranks. */
export function hasLongRuns({ layout: { partition, distribution } }: Store): boolean {
  return (
    distribution !== undefined &&
    !(partition instanceof CyclicPartition && partition.blockSize < SHORTEST_RUN)
  );
}

/** Copies `count` elements from `offset` on in the array of `rank`, which must be within reach, to `at` in `to`. */
export function copyFromRank(
  store: Store,
  rank: number,
  offset: number,
  count: number,
  to: Elements,
  at: number,
): void {
  const { type } = store;
  const from = (store.memory.direct(rank) as Elements).subarray(offset, offset + count);
  wordsOf(type, to).set(wordsOf(type, from) as never, at * wordsPerElement(type));
}

/**
 * Copies this rank's part of `frame` to `at` in `to`, from the vector `store`, in which it starts at `start`.
 * With `first` and `end`, only those of its elements are copied, each to the same place.
 */
export function pull(
  store: Store,
  start: number,
  frame: Region,
  to: Elements,
  at: number,
  first = 0,
  end = frame.count,
): void {
  const { partition, storage } = store.layout;
  for (let nth = first, count = 0; nth < end; nth += count) {
    const index = frame.indexOf(nth);
    const owner = partition.owner(start + index);
    count = Math.min(
      end - nth,
      partition.runLength(start + index),
      frame.partition.runLength(frame.start + index),
    );
    const offset = storage.offsetOf(owner, partition.countBelow(owner, start + index));
    copyFromRank(store, owner, offset, count, to, at + nth);
  }
}
