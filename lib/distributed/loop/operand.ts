import type { Elements } from '../elements.js';
import { hasLongRuns, isWithinReach, pull } from '../exchange/direct.js';
import { realignPlan } from '../exchange/realign.js';
import type { Region, Storage } from '../layout/region.js';
import type { Store } from '../store.js';
import { unfilled } from '../temporary.js';

class ReusedStorage implements Storage {
  constructor(private readonly length: number) {}

  offsetOf(): number {
    return 0;
  }

  adjacentFrom(): number {
    return this.length;
  }
}

/**
 * Where a loop finds one operand's value for each of this rank's elements, which are counted by `nth`.
 * One stretch of them is read where it lies; what comes before and after it was fetched.
 */
export class Operand {
  /** Set by `seek`. */
  array: Elements;
  offset = 0;
  isReused = false;

  constructor(
    /** The operand's array, if a compiled loop may hold on to it. */
    readonly stored: Elements | undefined,
    private readonly own: Elements,
    private readonly storage: Storage,
    private readonly rank: number,
    /** The position of the stretch's first element. */
    private readonly position: number,
    private readonly ownStart = 0,
    private readonly ownEnd = Infinity,
    private readonly fetched = own,
  ) {
    this.array = own;
  }

  /** A region with the same elements on each rank as the loop has. */
  static inPlace({ array, storage }: Store, region: Region): Operand {
    return new Operand(array, array, storage, region.rank, region.first);
  }

  /** A private array of this rank's elements of `frame`. */
  static packed(array: Elements, frame: Region): Operand {
    return new Operand(undefined, array, frame.packed(), frame.rank, frame.first);
  }

  /** A short, lasting array that takes each piece in turn. */
  static reused(array: Elements, frame: Region): Operand {
    const operand = new Operand(array, array, new ReusedStorage(array.length), frame.rank, 0);
    operand.isReused = true;
    return operand;
  }

  /**
   * Brings `region` of `store` to the ranks that hold the same indices of `frame`. Collective. With `copy`,
   * later writes to `store` do not show. Otherwise a shifted operand moves only what changes rank, and the
   * ranks must meet again before any changes it.
   */
  static fetch(store: Store, region: Region, frame: Region, copy: boolean): Operand {
    const { team, type, array, storage } = store;
    const keepsOwn = !copy && region.partition.isContiguous && frame.partition.isContiguous;
    let ownStart = 0;
    let ownEnd = 0;
    if (keepsOwn && region.count > 0) {
      ownStart = frame.countBelow(region.indexOf(0));
      ownEnd = frame.countBelow(region.indexOf(0) + region.count);
    }
    const ownCount = ownEnd - ownStart;
    const fetched = unfilled(type, frame.count - ownCount);
    if (keepsOwn && isWithinReach(store) && hasLongRuns(store)) {
      pull(store, region.start, frame, fetched, 0, 0, ownStart);
      pull(store, region.start, frame, fetched, -ownCount, ownEnd);
    } else {
      const aroundOwn: Storage = {
        offsetOf: (_, position) =>
          position - frame.first - (position - frame.first < ownStart ? 0 : ownCount),
        adjacentFrom: () => Infinity,
      };
      const plan = realignPlan(team, { region, storage }, { region: frame, storage: aroundOwn }, keepsOwn);
      plan.run(type, array, fetched);
    }
    const position = ownCount > 0 ? region.first + region.countBelow(frame.indexOf(ownStart)) : 0;
    return new Operand(array, array, storage, team.rank, position, ownStart, ownEnd, fetched);
  }

  /** Points `array` and `offset` at the `nth` element, and returns how many follow it side by side. */
  seek(nth: number): number {
    const { ownStart, ownEnd } = this;
    if (nth >= ownStart && nth < ownEnd) {
      const position = this.position + nth - ownStart;
      this.array = this.own;
      this.offset = this.storage.offsetOf(this.rank, position);
      return Math.min(ownEnd - nth, this.storage.adjacentFrom(this.rank, position));
    }
    this.array = this.fetched;
    this.offset = nth < ownStart ? nth : nth - (ownEnd - ownStart);
    return nth < ownStart ? ownStart - nth : Infinity;
  }
}
