import { addon } from './addon.js';

/** Texts between the ranks of the world, and a board of integers on each. */
export const sideChannel = addon as {
  /** Collective. `boardWords` is a multiple of four. */
  sideOpen(boardWords: number): void;
  /** Never waits. */
  sideSend(dest: number, text: string): void;
  sideReceive(): string | undefined;
  /** Makes progress once, as a blocking collective would. */
  sideStall(): void;
  /** Collective. How many texts have been sent to this rank. */
  sideTotal(): number;
  /** Compares and swaps a word of a rank's board, and returns its old value. */
  sideSwap(rank: number, word: number, expected: number, value: number): number;
  /** Collective, once every text has been received. */
  sideClose(): void;
};
