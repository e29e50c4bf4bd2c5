import { checkInteger, invalid } from '../../runtime/arguments.js';
import { ExchangePlan } from '../exchange/plan.js';
import { RunsByRank } from '../exchange/selection.js';
import type { Layout } from '../store.js';
import type { Team } from '../team.js';
import { checkDistribution, Distribution } from './distribution.js';
import { forEachRun, type Partition } from './partition.js';
import { DenseStorage, type Region, type Storage } from './region.js';

/** How many neighbouring elements a rank keeps copies of on each side, and whether the ends wrap around. */
export interface Halo {
  readonly before: number;
  readonly after: number;
  readonly periodic: boolean;
}

/** A halo's width on both sides, or its parts. */
export type HaloOption = number | Partial<Halo>;

const MAX_HALO = 2 ** 31 - 1;
const NO_HALO: Halo = Object.freeze({ before: 0, after: 0, periodic: false });

function checkHalo(halo: HaloOption | undefined): Halo {
  if (halo === undefined) return NO_HALO;
  if (typeof halo === 'number') {
    checkInteger(halo, 'halo', 0, MAX_HALO);
    return checkHalo({ before: halo, after: halo });
  }
  if (typeof halo !== 'object' || halo === null || Array.isArray(halo)) {
    throw invalid('halo', 'a width or {before, after, periodic}', halo);
  }
  const { before = 0, after = 0, periodic = false, ...others } = halo;
  for (const name in others) throw invalid('the keys of halo', 'before, after and periodic', name);
  if (typeof periodic !== 'boolean') throw invalid('halo.periodic', 'a boolean', periodic);
  return Object.freeze({
    before: checkInteger(before, 'halo.before', 0, MAX_HALO),
    after: checkInteger(after, 'halo.after', 0, MAX_HALO),
    periodic,
  });
}

/** A vector's layout: each rank's elements side by side, between its two halos. */
export class VectorLayout implements Layout {
  readonly distribution: Distribution;
  readonly halo: Halo;
  readonly partition: Partition;
  readonly storage: Storage;
  /** How many elements this rank holds. */
  readonly count: number;
  readonly arrayLength: number;
  #haloPlan: ExchangePlan | undefined;

  /** Checks the user's arguments, and has the next meeting check that all ranks passed the same. */
  constructor(team: Team, length: number, distribution = Distribution.block(), halo?: HaloOption) {
    checkInteger(length, 'length', 0, Number.MAX_SAFE_INTEGER);
    this.distribution = checkDistribution(distribution);
    this.halo = checkHalo(halo);
    const { before, after, periodic } = this.halo;
    if (distribution.kind === 'blockCyclic' && before + after > 0) {
      throw new RangeError(
        'Expected a block or counts distribution for a vector with a halo but received blockCyclic',
      );
    }
    this.partition = distribution.partition(length, team.size);
    this.storage = new DenseStorage(before);
    this.count = this.partition.countBelow(team.rank, length);
    this.arrayLength = before + this.count + after;
    team.expectAlike(this.partition.key);
    for (const setting of [before, after, +periodic]) team.expectAlike(setting);
  }

  /** The layout of a new vector that lies, as far as a distribution can say, where `region` of `origin` does. */
  static like(team: Team, region: Region, origin: Layout): VectorLayout {
    const { partition, length } = region;
    const isWhole = partition === origin.partition && length === partition.length;
    if (isWhole && origin.distribution) return new VectorLayout(team, length, origin.distribution);
    if (!partition.isContiguous) return new VectorLayout(team, length);
    return new VectorLayout(team, length, Distribution.counts(region.counts(team.size)));
  }

  haloPlan(team: Team): ExchangePlan | undefined {
    if (this.arrayLength === this.count) return undefined;
    if (this.#haloPlan) return this.#haloPlan;
    const sends = new RunsByRank();
    const receives = new RunsByRank();
    for (let rank = 0; rank < team.size; rank++) {
      this.#forEachHaloRun(rank, (offset, index, length) => {
        const owner = this.partition.owner(index);
        if (rank === team.rank) receives.add(owner, offset, length);
        if (owner === team.rank)
          sends.add(rank, this.halo.before + this.partition.countBelow(owner, index), length);
      });
    }
    this.#haloPlan = new ExchangePlan(team, sends.transfers(), receives.transfers());
    return this.#haloPlan;
  }

  /** Visits the runs of `rank`'s halos that have one owner. A halo may span several ranks, or several laps. */
  #forEachHaloRun(rank: number, visit: (offset: number, index: number, length: number) => void): void {
    const { partition } = this;
    const { before, after, periodic } = this.halo;
    const start = partition.globalIndex(rank, 0);
    const end = start + partition.countBelow(rank, partition.length);
    const visitRun = (at: number, index: number, length: number) => visit(at - start + before, index, length);
    forEachRun(partition, start - before, start, periodic, visitRun);
    forEachRun(partition, end, end + after, periodic, visitRun);
  }
}
