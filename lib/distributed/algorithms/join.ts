// Joins parts whose lengths only their own ranks know.
import type { Elements, ElementType } from '../elements.js';
import { Distribution } from '../layout/distribution.js';
import { Region } from '../layout/region.js';
import { VectorLayout } from '../layout/vector-layout.js';
import { leaf } from '../loop/expression.js';
import { Store } from '../store.js';
import { SHARED_NUMBERS, type Team } from '../team.js';
import { discard } from '../temporary.js';
import { deliver } from './assign.js';

/** The distribution in which this rank has `count` elements. Collective. */
export function gatherCounts(team: Team, count: number): { distribution: Distribution; length: number } {
  const counts = team.share(count).filter((_, i) => i % SHARED_NUMBERS === 0);
  return { distribution: Distribution.counts(counts), length: counts.reduce((a, b) => a + b) };
}

/** A block-distributed store of all ranks' temporaries, joined in rank order. Ends a collective call. */
export function balanced(team: Team, type: ElementType, part: Elements): Store {
  const { distribution, length } = gatherCounts(team, part.length);
  return new Store(team, type, new VectorLayout(team, length), true).initialized((result) => {
    deliver(part, new Region(distribution.partition(length, team.size), team.rank), leaf(result));
    discard(part);
    team.synchronize();
  });
}
