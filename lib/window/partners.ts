import { groups } from '../binding/groups.js';
import type { Context } from '../comm/context.js';
import type { Group } from '../comm/group.js';

/** A loop names one group to `post` and one to `start`, or a few in turn. */
const MOST_KEPT = 8;

/** A group as MPI knows it, and its members' ranks in a window. */
interface Partner {
  readonly id: number;
  readonly ranks: readonly number[];
}

/** The groups of a window's latest `post` and `start` calls. Making one takes longer than an epoch. */
export class Partners {
  readonly #known = new Map<Group, Partner>();

  /** Throws unless every member of `group` is in `context`. Pass the id to MPI at once. */
  of(group: Group, context: Context): Partner {
    let partner = this.#known.get(group);
    if (partner === undefined) {
      const ranks = group.ranksIn(context);
      if (this.#known.size === MOST_KEPT) this.clear();
      partner = { id: groups.groupOfRanks(context.id, Int32Array.from(ranks)), ranks };
      this.#known.set(group, partner);
    }
    return partner;
  }

  /** MPI keeps a freed group for the epochs that are using it. */
  clear(): void {
    for (const { id } of this.#known.values()) groups.groupFree(id);
    this.#known.clear();
  }
}
