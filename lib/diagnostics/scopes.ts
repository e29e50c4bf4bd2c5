// Gives each communicator, window and file a key that is the same on all of its ranks, without communicating.
import {
  type Around,
  communicators,
  groups,
  intercept,
  intercommunicators,
  SELF,
  state,
  WORLD,
} from './internals.js';

/** Ranks of the world that act together. */
export interface Scope {
  readonly key: string;
  /** The world rank of each source and destination. */
  readonly peers: Int32Array;
  /** The world ranks of all who take part in a collective, in an order that they share. */
  readonly members: Int32Array;
  /** This rank's number among the ranks of its side. */
  readonly rank: number;
  /** How many scopes have been made from this one. */
  made: number;
  /** How many of its collectives have been compared. */
  compared: number;
}

/** By the addon's ids. One that reaches another world, or that other native code made, is not here. */
export const scopes = {
  comms: new Map<number, Scope>(),
  windows: new Map<number, Scope>(),
  files: new Map<number, Scope>(),
  /** The world ranks in each group. */
  groups: new Map<number, Int32Array>(),
};

/** The addon's functions that make a communicator from the one that they are given first. */
export const COMM_MAKERS = [
  'commDup',
  'commSplit',
  'commSplitShared',
  'commCreate',
  'cartCreate',
  'cartSub',
  'graphCreate',
  'intercommMerge',
];
/** The collectives that have a root. */
export const ROOTED = new Set(['bcast', 'reduce', 'gather', 'gatherv', 'scatter', 'scatterv']);

/** The addon's functions that make a window. */
export const WINDOW_MAKERS = ['winAllocate', 'winAllocateShared', 'winCreate', 'winCreateDynamic'];

function digest(text: string): string {
  let [low, high] = [0x811c9dc5, 0x2545f491];
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ text.charCodeAt(i), 0x2c1b3c6d);
  }
  return (low >>> 0).toString(36) + (high >>> 0).toString(36);
}

const nextKey = (parent: Scope): string => digest(`${parent.key} ${parent.made++}`);

/** A new scope with the ranks of `parent`. All of them make theirs in the same order. */
export const offspring = (parent: Scope): Scope => ({
  ...parent,
  key: nextKey(parent),
  made: 0,
  compared: 0,
});

const gatherings = new Map<string, Scope>();

/** The scope of calls that these ranks make together with no communicator of their own. */
export function gatheringOf(ranks: Int32Array): Scope {
  const members = ranks.slice().sort();
  const key = digest(members.join());
  const rank = members.indexOf(state.rank);
  const scope = gatherings.get(key) ?? { key, peers: members, members, rank, made: 0, compared: 0 };
  gatherings.set(key, scope);
  return scope;
}

/** Without a key, it follows from the members. */
function describe(id: number, key?: string): Scope | undefined {
  const local = groups.commMembers(id, false);
  const peers = intercommunicators.remoteSize(id) > 0 ? groups.commMembers(id, true) : local;
  const members = peers === local ? local : Int32Array.from([...local, ...peers]).sort();
  if (members.some((member) => member >= state.size)) return undefined;
  key ??= nextKey(gatheringOf(members));
  return { key, peers, members, rank: communicators.commRank(id), made: 0, compared: 0 };
}

function enter<T>(table: Map<number, T>, id: number, entry: T | undefined): number {
  if (entry === undefined) table.delete(id);
  else table.set(id, entry);
  return id;
}

/** An object with one value under each of the names. */
export const forEachName = (names: string[], make: (name: string) => Around): Record<string, Around> =>
  Object.fromEntries(names.map((name) => [name, make(name)]));

/** Keeps `scopes` up to date from now on. */
export function trackScopes(): void {
  const { comms } = scopes;
  for (const id of [WORLD, SELF]) enter(comms, id, describe(id, `${id}`));
  const childOf = (comm: number): Scope | undefined => {
    const parent = comms.get(comm);
    return parent && offspring(parent);
  };
  const sameRanks =
    (table: Map<number, Scope>): Around =>
    ([comm], run) => {
      const child = childOf(comm);
      return enter(table, run(), child);
    };
  const otherRanks: Around = ([comm], run) => {
    const key = childOf(comm)?.key;
    const id = run();
    return id < 0 || key === undefined ? id : enter(comms, id, describe(id, key));
  };
  const byMembers: Around = (_, run) => {
    const id = run();
    return id < 0 ? id : enter(comms, id, describe(id));
  };
  const forget: Around = ([id], run) => {
    comms.delete(id);
    return run();
  };
  const duplicates = new Map<number, Scope>();
  intercept(
    {
      commIdup(call) {
        const child = childOf(call.comm);
        return enter(duplicates, call.run(), child);
      },
    },
    {
      ...forEachName(COMM_MAKERS, () => otherRanks),
      ...forEachName(WINDOW_MAKERS, () => sameRanks(scopes.windows)),
      ...forEachName(['commFree', 'commForget', 'commDisconnect'], () => forget),
      commDup: sameRanks(comms),
      commIdupResult: ([ticket], run) => enter(comms, run(), duplicates.get(ticket)),
      commCreateGroup: byMembers,
      intercommCreate: byMembers,
      fileOpen: sameRanks(scopes.files),
      groupOfRanks([comm, ranks], run) {
        const scope = comms.get(comm);
        const isPlain = scope !== undefined && scope.peers === scope.members;
        const members = isPlain ? (ranks as Int32Array).map((rank) => scope.peers[rank]) : undefined;
        return enter(scopes.groups, run(), members);
      },
    },
  );
}
