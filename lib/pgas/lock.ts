import { checkFunction } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { holdDuring } from '../runtime/scope.js';
import type { Space } from './space.js';
import type { SymmetricArray } from './symmetric-array.js';

// The words of a lock on each rank. A rank is stored as its number plus one, so that zero is nobody.
/** On the home rank: the last rank in the queue. */
const TAIL = 0;
/** The rank that queued behind this one. */
const NEXT = 1;
/** Set when the rank ahead hands the lock over. */
const GRANTED = 2;
/** How many words a lock needs. */
export const LOCK_WORDS = 3;

/**
 * A lock that ranks get in the order in which they ask (an MCS queue: each waits on its own memory).
 * No method is collective.
 */
export class PgasLock extends Handle {
  readonly #space: Space;
  readonly #words: SymmetricArray<Int32Array>;
  readonly #home: number;
  readonly #sync: () => void;
  #held = false;

  /** @internal */
  constructor(space: Space, words: SymmetricArray<Int32Array>, home: number, sync: () => void) {
    super();
    this.#space = space;
    this.#words = words;
    this.#home = home;
    this.#sync = sync;
    space.handles.delete(words);
    space.handles.add(this);
  }

  /** Whether this rank holds the lock. */
  get held(): boolean {
    return this.#held;
  }

  #assertHeld(held: boolean): void {
    this.assertLive();
    if (this.#held !== held)
      throw new Error(held ? 'This rank does not hold the lock' : 'This rank already holds the lock');
  }

  #own(): true {
    this.#held = true;
    this.#sync();
    return true;
  }

  /** Blocks until this rank holds the lock. It then sees what earlier holders wrote. */
  lock(): void {
    this.#assertHeld(false);
    const words = this.#words;
    const { rank } = this.#space;
    const ahead = words.exchange(rank + 1, this.#home, TAIL);
    if (ahead !== 0) {
      words.exchange(rank + 1, ahead - 1, NEXT);
      words.waitUntil(GRANTED, '!=', 0);
      words.exchange(0, rank, GRANTED);
    }
    this.#own();
  }

  /** Takes the lock if no rank holds it, and says whether it did. */
  tryLock(): boolean {
    this.#assertHeld(false);
    return this.#words.compareAndSwap(0, this.#space.rank + 1, this.#home, TAIL) === 0 && this.#own();
  }

  /** Completes this rank's gets and puts, and hands the lock on. */
  unlock(): void {
    this.#assertHeld(true);
    this.#handOn();
  }

  #handOn(): void {
    const words = this.#words;
    const { rank, transfers } = this.#space;
    transfers.wait();
    this.#sync();
    this.#held = false;
    if (words.compareAndSwap(rank + 1, 0, this.#home, TAIL) === rank + 1) return;
    words.waitUntil(NEXT, '!=', 0);
    words.exchange(1, words.exchange(0, rank, NEXT) - 1, GRANTED);
  }

  /** Holds the lock until `fn` returns, throws or its promise settles. */
  with<T>(fn: () => T): T {
    checkFunction(fn, 'fn');
    this.lock();
    return holdDuring(fn, () => this.freed || this.unlock());
  }

  /** @internal */
  protected release(): void {
    this.#space.handles.delete(this);
    if (this.#held) this.#handOn();
    this.#words.free();
  }
}
