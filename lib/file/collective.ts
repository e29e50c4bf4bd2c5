// The steps of collective transfers, which throw on every rank or on none.
import { Collective } from '../binding/collectives.js';
import { combine } from '../comm/agree.js';
import { barrier } from '../comm/collectives/regular.js';
import type { Steps } from '../runtime/steps.js';
import type { Channel } from './channel.js';
import { withPath } from './errors.js';
import type { Transfer } from './transfer.js';

/** Room for what a file system needs besides the data. */
const SPARE_BYTES = 2 ** 24;
/** A read of up to this size is worth making before the ranks have met, although it may have to be repeated. */
const EARLY_READ_BYTES = 2 ** 20;

/** The places in `channel.sums`. */
enum Sum {
  worthMerging,
  unfinished,
  bytes,
}

function* nothing(): Steps<void> {}

/** Collective. Stands for a transfer whose arguments are bad on this rank: no rank writes, and all throw. */
export function* refused({ sums }: Channel, error: unknown): Steps<never> {
  yield sums.round(() => {
    throw error;
  });
  return yield* sums.raise();
}

/** Makes a short read in the hope that no rank has anything against it. Says whether it did. */
function readsEarly(transfer: Transfer): boolean {
  if (transfer.writes || transfer.bytes() > EARLY_READ_BYTES) return false;
  try {
    transfer.run();
    return true;
  } catch {
    // The second attempt reports it.
    return false;
  }
}

/**
 * Collective. Moves `transfer`, and gives its number of elements. `ended` gets the bytes that all ranks moved.
 * The ranks meet before and after, unless all make short reads and none has written since they last met.
 */
export function* agreed(
  channel: Channel,
  transfer: Transfer,
  ended?: (bytes: number) => void,
): Steps<number> {
  const { queue, sums, view } = channel;
  // An empty call in the queue ends after this rank's earlier independent ones.
  if (!queue.idle) yield queue.start(nothing());
  yield sums.round((numbers) => {
    if (transfer.blocks && view.hasGapWithin(transfer.offset, transfer.bytes()))
      numbers[Sum.worthMerging] = 1;
    else if (!channel.hasNews && readsEarly(transfer)) {
      numbers[Sum.bytes] = transfer.bytes(transfer.count);
      return;
    }
    numbers[Sum.unfinished] = 1;
  });
  if (!sums.failed && sums.numbers[Sum.unfinished] > 0) {
    const isMerged = sums.numbers[Sum.worthMerging] > 0 && (yield* merged(channel, transfer));
    let failure: { error: unknown } | undefined;
    try {
      if (isMerged) repeatIfCutShort(channel, transfer);
      else if (transfer.pauses) yield* transfer.runInPolls();
      else transfer.run();
    } catch (error) {
      failure = { error };
    }
    channel.hasNews = false;
    yield sums.round((numbers) => {
      if (failure) throw failure.error;
      numbers[Sum.bytes] = transfer.bytes(transfer.count);
    });
  }
  if (sums.failed) yield* sums.raise();
  ended?.(sums.numbers[Sum.bytes]);
  return transfer.count;
}

/** One past the last byte of the file that a measured transfer reaches. */
const endOf = ({ view }: Channel, transfer: Transfer): number =>
  transfer.count === 0 ? 0 : view.locate(transfer.offset + transfer.bytes(transfer.count) - 1) + 1;

/** Collective. Has MPI merge the ranks' small blocks into large ones, if that is safe. Says whether it was. */
function* merged(channel: Channel, transfer: Transfer): Steps<boolean> {
  const { maxima, comm, view } = channel;
  const { writes } = transfer;
  yield maxima.round((numbers) => {
    const room = writes && comm.rank === 0 ? channel.freeBytes || 0 : 0;
    const pieces = withPath(transfer.action, channel.path, () => transfer.measure());
    numbers.set([
      pieces,
      pieces === 0 ? -Infinity : -view.locate(transfer.offset),
      endOf(channel, transfer),
      room,
    ]);
  });
  if (maxima.failed) yield* maxima.raise();
  const [rounds, leastFirst, greatestEnd, free] = maxima.numbers;
  // A merged write that fails can leave ranks waiting, and Open MPI misses one that falls short.
  if (writes && free < greatestEnd + leastFirst + SPARE_BYTES) return false;
  for (let nth = 0; nth < rounds; nth++) {
    yield maxima.round(() => transfer.move(nth, true));
    if (maxima.failed) yield* maxima.raise();
  }
  return true;
}

/** A quota can cut a merged write short despite free space. An independent write then tells the cause. */
function repeatIfCutShort(channel: Channel, transfer: Transfer): void {
  if (transfer.writes && channel.byteLength < endOf(channel, transfer)) transfer.run();
}

/** Collective. The bytes that the lower ranks move in an ordered call, in which this rank moves `bytes`. */
export const bytesBefore = ({ comm }: Channel, bytes: number): Steps<number> =>
  combine(comm.context, bytes, 'sum', Collective.exscan);

/** Collective. The length of the views of a file that is appended to. */
export function* commonEnd(channel: Channel): Steps<number> {
  const { maxima, comm } = channel;
  // The end is known only once every rank's earlier writes are done.
  yield barrier(comm.context);
  yield maxima.round((numbers) => {
    numbers[0] = channel.view.lengthIn(channel.byteLength);
  });
  if (maxima.failed) yield* maxima.raise();
  return maxima.numbers[0];
}
