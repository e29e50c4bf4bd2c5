import { groups } from '../binding/groups.js';
import { scratchInts } from '../datatype/allocation.js';
import { checkIntegers, invalid, outOfRange } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { runsMpi4node } from '../runtime/programs.js';
import { state } from '../runtime/state.js';
import type { Context } from './context.js';

/** Copies a list of any length of ranks below `size`. */
export function checkRanks(ranks: unknown, name: string, size: number): number[] {
  return checkIntegers(ranks, name, (ranks as ArrayLike<unknown> | undefined)?.length as number, size - 1);
}

const wholeGroups = new WeakMap<Context, Group>();

/** An ordered set of processes. It holds no MPI resource, so `free()` is optional. No method is collective. */
export class Group extends Handle {
  /** How many processes the group has. */
  readonly size: number;
  /** This process's position in the group; undefined if it is not a member. */
  readonly rank: number | undefined;
  /** The rank of each process number, in rank order. */
  readonly #ranks = new Map<number, number>();

  /** @internal */
  constructor(processes: Iterable<number>) {
    super();
    for (const process of processes)
      if (!this.#ranks.has(process)) this.#ranks.set(process, this.#ranks.size);
    this.size = this.#ranks.size;
    this.rank = this.#ranks.get(state.rank);
  }

  /** A new handle of a communicator's own ranks. @internal */
  static of(context: Context): Group {
    return new Group(Group.#whole(context).#processes());
  }

  static #whole(context: Context): Group {
    let group = wholeGroups.get(context);
    if (group === undefined) {
      group = new Group(groups.commMembers(context.id, false));
      wholeGroups.set(context, group);
    }
    return group;
  }

  /** @internal */
  protected release(): void {}

  #processes(): number[] {
    this.assertLive();
    return [...this.#ranks.keys()];
  }

  #select(ranks: unknown): number[] {
    const processes = this.#processes();
    const seen = new Set<number>();
    return checkRanks(ranks, 'ranks', this.size).map((rank, i) => {
      if (seen.has(rank)) throw outOfRange(`ranks[${i}]`, 'a rank that is not yet in the list', rank);
      seen.add(rank);
      return processes[rank];
    });
  }

  /** The group of these ranks, in this order. */
  include(ranks: ArrayLike<number>): Group {
    return new Group(this.#select(ranks));
  }

  /** The group of all other ranks. */
  exclude(ranks: ArrayLike<number>): Group {
    return this.difference(this.include(ranks));
  }

  /** This group's processes, then the further ones of `other`. */
  union(other: Group): Group {
    return new Group([...this.#processes(), ...checkGroup(other, 'other').#processes()]);
  }

  /** This group's processes that are in `other` too. */
  intersection(other: Group): Group {
    const theirs = checkGroup(other, 'other').#ranks;
    return new Group(this.#processes().filter((process) => theirs.has(process)));
  }

  /** This group's processes that are not in `other`. */
  difference(other: Group): Group {
    const theirs = checkGroup(other, 'other').#ranks;
    return new Group(this.#processes().filter((process) => !theirs.has(process)));
  }

  /** The ranks in `other` of these ranks of this group; undefined for a process that is not there. */
  translateRanks(ranks: ArrayLike<number>, other: Group): (number | undefined)[] {
    const theirs = checkGroup(other, 'other').#ranks;
    const processes = this.#processes();
    return checkRanks(ranks, 'ranks', this.size).map((rank) => theirs.get(processes[rank]));
  }

  /** Whether the groups have the same processes in the same order, in another order, or different ones. */
  compare(other: Group): 'identical' | 'similar' | 'unequal' {
    const theirs = checkGroup(other, 'other').#ranks;
    const ranks = this.#processes().map((process) => theirs.get(process));
    if (this.size !== other.size || ranks.includes(undefined)) return 'unequal';
    return ranks.every((rank, i) => rank === i) ? 'identical' : 'similar';
  }

  /** Whether all members are in one world and known to run mpi4node. Alike on all of them. @internal */
  isAllOurs(): boolean {
    const members = this.#processes();
    return members.every((member) => member < state.size) && members.every(runsMpi4node);
  }

  /** The members' ranks in a communicator. Throws if one is not there. @internal */
  ranksIn(context: Context): number[] {
    const theirs = Group.#whole(context).#ranks;
    return this.#processes().map((process, position) => {
      const rank = theirs.get(process);
      if (rank !== undefined) return rank;
      throw new RangeError(
        `Expected processes of the communicator for group but its rank ${position} is not one`,
      );
    });
  }

  /** Calls `use` with the id of an `MPI_Group` that lasts until it returns. Checks as `ranksIn` does. @internal */
  withNative<T>(context: Context, use: (id: number) => T): T {
    const id = groups.groupOfRanks(context.id, scratchInts(this.ranksIn(context)));
    try {
      return use(id);
    } finally {
      groups.groupFree(id);
    }
  }
}

/** Returns `group` if it is a live group. */
export function checkGroup(group: unknown, name = 'group'): Group {
  if (!(group instanceof Group)) throw invalid(name, 'a Group', group);
  group.assertLive();
  return group;
}
