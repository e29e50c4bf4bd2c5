import { CyclicPartition } from '../layout/partition.js';
import type { Region, Storage } from '../layout/region.js';
import type { Team } from '../team.js';
import { ExchangePlan } from './plan.js';
import { RunsByRank, type Transfer } from './selection.js';

/** A region, and where this rank keeps its part of it. */
export interface Placed {
  readonly region: Region;
  readonly storage: Storage;
}

/**
 * The plan that moves each element of `from` to the same index of `to`, a region of equal length. Local.
 * With `skipOwn`, elements that would stay on their rank are left out.
 */
export function realignPlan(team: Team, from: Placed, to: Placed, skipOwn = false): ExchangePlan {
  return new ExchangePlan(team, byOwnerIn(to.region, from, skipOwn), byOwnerIn(from.region, to, skipOwn));
}

/** This rank's elements of `mine`, grouped by the rank that holds the same index of `other`. */
function byOwnerIn(other: Region, mine: Placed, skipOwn: boolean): Transfer[] {
  const { partition, rank, first, count, start } = mine.region;
  const runs = new RunsByRank();
  const theirs = other.partition;
  const shift = other.start - start;
  const add = (index: number, offset: number, length: number, repeats = 1, stride = 0) => {
    const owner = theirs.owner(index + shift);
    if (!skipOwn || owner !== rank) runs.add(owner, offset, length, repeats, stride);
  };
  for (let position = first, end = first + count; position < end; ) {
    const index = partition.globalIndex(rank, position);
    const offset = mine.storage.offsetOf(rank, position);
    const adjacent = Math.min(end - position, mine.storage.adjacentFrom(rank, position));
    const run = theirs.runLength(index + shift);
    const period =
      theirs instanceof CyclicPartition && run === theirs.blockSize ? run * theirs.ranks : Infinity;
    const rounds = Math.floor(Math.min(adjacent, partition.runLength(index)) / period);
    if (rounds > 0) {
      // Whole rounds of cyclic blocks are described at once, or small blocks would take longer than their data.
      for (let at = 0; at < period; at += run) add(index + at, offset + at, run, rounds, period);
      position += rounds * period;
    } else {
      const length = Math.min(
        adjacent,
        partition.countBelow(rank, Math.min(index + run, partition.length)) - position,
      );
      add(index, offset, length);
      position += length;
    }
  }
  return runs.transfers();
}
