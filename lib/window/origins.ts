import type { Region } from '../datatype/region.js';
import { failForLostMemory } from '../runtime/failure.js';

/** The buffers of one-sided operations that MPI may still read or write, by target rank. */
export class Origins {
  /** How many buffers the lists hold. */
  count = 0;
  private readonly byRank: (Region[] | undefined)[] = [];
  private readonly excused = new WeakSet<Region>();
  private readonly targets: number[] = [];
  /** Most flushes complete one operation, whose buffer then needs no list. */
  private first: Region | undefined = undefined;
  private firstRank = 0;

  /** Like `hold`, if no other buffer is held this way. Says whether it did. */
  holdFirst(rank: number, region: Region): boolean {
    if (this.first !== undefined) return this.first === region && this.firstRank === rank;
    this.first = region;
    this.firstRank = rank;
    return true;
  }

  /** Keeps `region` until `release(rank)`. */
  hold(rank: number, region: Region): void {
    let regions = this.byRank[rank];
    if (regions === undefined) {
      regions = [];
      this.byRank[rank] = regions;
      this.targets.push(rank);
    }
    const { length } = regions;
    if (length > 0 && regions[length - 1] === region) return;
    regions.push(region);
    this.count++;
  }

  /** Lets go of the buffers of operations on `rank`, which have completed here. */
  release(rank: number): void {
    const { first } = this;
    if (first !== undefined && this.firstRank === rank) {
      this.first = undefined;
      if (!first.intact()) this.checkLoss(first);
    }
    if (this.count > 0) this.releaseList(this.byRank[rank] ?? []);
  }

  private releaseList(regions: Region[]): void {
    this.count -= regions.length;
    while (regions.length > 0) this.checkLoss(regions.pop() as Region);
  }

  private checkLoss(region: Region): void {
    if (this.isLost(region)) failForLostMemory('a one-sided operation');
  }

  /** Whether `region` has been detached with nobody keeping its memory. */
  isLost(region: Region): boolean {
    return !region.intact() && !this.excused.has(region);
  }

  /** Accepts the loss of any held region, or of `others`, that has just been detached. Says whether one has. */
  excuse(others: Iterable<Region>): boolean {
    const held = this.count === 0 ? [] : this.targets.flatMap((rank) => this.byRank[rank] ?? []);
    if (this.first !== undefined) held.push(this.first);
    const lost = [...held, ...others].filter((region) => this.isLost(region));
    for (const region of lost) this.excused.add(region);
    return lost.length > 0;
  }

  /** Lets go of all. */
  releaseAll(): void {
    this.release(this.firstRank);
    for (let i = 0; i < this.targets.length && this.count > 0; i++) this.release(this.targets[i]);
  }
}
