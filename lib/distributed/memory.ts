import { type Elements, type ElementType, wordsOf } from './elements.js';
import type { Team } from './team.js';
import { temporary } from './temporary.js';

/** One rank's share of a distributed object's memory, and its access to the other ranks' shares. */
export interface Memory {
  readonly local: Elements;
  readonly isAllDirect: boolean;
  /** The array of `rank`, if this rank can address it. */
  direct(rank: number): Elements | undefined;
  get(into: Elements, rank: number, offset: number): void;
  put(from: Elements, rank: number, offset: number): void;
  /** Hands the memory over between local and one-sided access. No barrier. */
  sync(): void;
  free(): void;
}

/** Collective. The lengths may differ by rank. */
export function allocateMemory(team: Team, type: ElementType, length: number): Memory {
  const local = team.agreeOn(() => temporary(type, length));
  const part = (rank: number, offset: number, count: number) => {
    if (rank !== team.rank)
      throw new Error("One-sided access to another rank's elements is not available yet");
    return wordsOf(type, local.subarray(offset, offset + count));
  };
  return {
    local,
    isAllDirect: team.size === 1,
    direct: (rank) => (rank === team.rank ? local : undefined),
    get: (into, rank, offset) => wordsOf(type, into).set(part(rank, offset, into.length) as never),
    put: (from, rank, offset) => part(rank, offset, from.length).set(wordsOf(type, from) as never),
    sync() {},
    free() {},
  };
}
