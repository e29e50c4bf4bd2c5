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
  for (let position = first, end = first + count; position < end; ) {
    const index = partition.globalIndex(rank, position);
    const otherIndex = index - start + other.start;
    const length = Math.min(
      end - position,
      partition.runLength(index),
      other.partition.runLength(otherIndex),
      mine.storage.adjacentFrom(rank, position),
    );
    const owner = other.partition.owner(otherIndex);
    if (!skipOwn || owner !== rank) runs.add(owner, mine.storage.offsetOf(rank, position), length);
    position += length;
  }
  return runs.transfers();
}
