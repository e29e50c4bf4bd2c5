// Signs of life on this rank, and what it is blocked on.
import { waitUntil } from '../side.js';

/** What a blocked call needs. With none of these, nothing can end the wait. */
export interface Need {
  readonly requests?: readonly number[];
  readonly meeting?: string;
  /** World ranks, any of which could end the wait. Undefined stands for a rank that cannot be asked. */
  readonly ranks?: () => Iterable<number> | undefined;
  readonly tag?: number;
  /** Whether the library's other work has been seen to move during the wait. */
  isPolling?: boolean;
}

/** This rank, as the search for deadlocks sees it. */
export const life = {
  /** Grows whenever anything happens on this rank that could let it or another go on. */
  pulse: 0,
  /** Whether the program has ended, and only the library's exit is left. */
  isFinished: false,
  /** Set while the rank is blocked where it would have been blocked inside MPI. */
  need: undefined as Need | undefined,
  stir(): void {
    life.pulse++;
  },
};

/** Blocks until `isDone`, in place of a call that would block inside MPI. */
export function block(need: Need, isDone: () => boolean): void {
  const outer = life.need;
  life.need = need;
  try {
    waitUntil(isDone);
  } finally {
    life.need = outer;
    life.stir();
  }
}
