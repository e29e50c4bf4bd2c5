// An alltoallv in which each element names its own destination.
import { Collective } from '../../binding/collectives.js';
import { basicTypes } from '../../datatype/basic.js';
import { countBuckets, groupByBucket } from '../../datatype/permute.js';
import { regionOf, temporaryRegion } from '../../datatype/region.js';
import { kindOf, lengthOf } from '../../datatype/typed-array.js';
import { badRank, checkRank, invalid, isRank, outOfRange } from '../../runtime/arguments.js';
import type { Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { type BlockArguments, BlockCall, RECV_NAMES } from './block-call.js';
import { BlockLayout } from './blocks.js';
import { exchangeCounts } from './varying.js';

const NO_LISTS: BlockArguments = { counts: undefined, displacements: undefined, out: undefined };
/** The arrays whose every number an Int32Array can hold. */
const FIT_INT32 = new Set<unknown>(['Int8Array', 'Uint8Array', 'Int16Array', 'Uint16Array', 'Int32Array']);

function copyRanks(destinations: ArrayLike<unknown>, ranks: Int32Array, size: number): void {
  for (let i = 0; i < ranks.length; i++) {
    const given = destinations[i];
    ranks[i] = isRank(given, size) ? (given as number) : checkRank(given, `destinations[${i}]`, size);
  }
}

/** Checks `destinations` into `ranks`, and returns the blocks that they make. */
function blocksFor(destinations: ArrayLike<unknown>, ranks: Int32Array, size: number): BlockLayout {
  if (FIT_INT32.has(kindOf(destinations)) && lengthOf(destinations as Int32Array) === ranks.length)
    ranks.set(destinations as Int32Array);
  else copyRanks(destinations, ranks, size);
  const blocks = new BlockLayout(countBuckets(ranks, size));
  if (blocks.end === ranks.length) return blocks;
  throw firstStray(ranks, size);
}

function firstStray(ranks: Int32Array, size: number): Error {
  const index = ranks.findIndex((rank) => !isRank(rank, size));
  return badRank(ranks[index], `destinations[${index}]`, size);
}

/** Plans an exchange: a stable sort by destination, then an alltoallv. */
export function exchange(context: Context, buf: unknown, destinations: unknown): Work<unknown> {
  const input = regionOf(buf, 'buf');
  if (!Array.isArray(destinations) && !ArrayBuffer.isView(destinations)) {
    throw invalid('destinations', 'an array of ranks', destinations);
  }
  const list = destinations as ArrayLike<unknown>;
  if (list.length !== input.count)
    throw outOfRange('the length of destinations', `${input.count}`, list.length);
  const ranks = temporaryRegion(basicTypes.int32, input.count);
  const sending = blocksFor(list, ranks.view as Int32Array, context.size);
  const grouped = groupByBucket(input, ranks.view as Int32Array, sending.starts());
  ranks.discard();
  const call = new BlockCall(context, Collective.alltoallv, input, NO_LISTS, RECV_NAMES, context.size);
  call.sending = sending;
  return call.afterCounting(exchangeCounts(context, input, sending), grouped);
}
