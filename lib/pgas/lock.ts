import { isAsyncFunction, isGeneratorFunction } from 'node:util/types';
import { checkFunction } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { holdDuring } from '../runtime/scope.js';
import type { Space } from './space.js';
import type { SymmetricArray } from './symmetric-array.js';
import { Turns } from './turns.js';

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
  /** This rank's async users of the lock. */
  readonly #turns = new Turns();
  #held = false;
  /** Whether this rank is in the queue, behind another. */
  #waiting = false;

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

  #assertUnasked(): void {
    this.assertLive();
    if (this.#turns.count > 0 && !this.#turns.isNested)
      throw new Error(
        'This rank already holds or awaits the lock: to queue for it, pass an async function to with()',
      );
    if (this.#held) throw new Error('This rank already holds the lock');
  }

  #own(): true {
    if (this.#waiting) this.#words.exchange(0, this.#space.rank, GRANTED);
    this.#waiting = false;
    this.#held = true;
    this.#sync();
    return true;
  }

  /** Joins the queue, and says whether another rank is ahead. */
  #ask(): boolean {
    const { rank } = this.#space;
    const words = this.#words;
    const ahead = words.exchange(rank + 1, this.#home, TAIL);
    // Wherever the old value is known, a swap: it is never slower than an exchange, and can be far quicker.
    if (ahead !== 0) words.compareAndSwap(0, rank + 1, ahead - 1, NEXT);
    this.#waiting = ahead !== 0;
    return this.#waiting;
  }

  /** Blocks until this rank holds the lock. It then sees what earlier holders wrote. */
  lock(): void {
    this.#assertUnasked();
    if (this.#ask()) this.#words.waitUntil(GRANTED, '!=', 0);
    this.#own();
  }

  /** Takes the lock if no rank holds it, and says whether it did. */
  tryLock(): boolean {
    this.#assertUnasked();
    return this.#words.compareAndSwap(0, this.#space.rank + 1, this.#home, TAIL) === 0 && this.#own();
  }

  /** Completes this rank's gets and puts, and hands the lock on. */
  unlock(): void {
    this.assertLive();
    if (!this.#held) throw new Error('This rank does not hold the lock');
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
    words.compareAndSwap(0, 1, words.exchange(0, rank, NEXT) - 1, GRANTED);
  }

  /**
   * Holds the lock until `fn` returns, throws or its promise settles. An async function waits for the lock without
   * blocking, behind this rank's earlier ones.
   */
  with<T>(fn: () => T): T {
    checkFunction(fn, 'fn');
    if (!isAsyncFunction(fn) || isGeneratorFunction(fn)) {
      this.lock();
      return this.#hold(fn);
    }
    if (this.#turns.count === 0 || this.#turns.isNested) this.#assertUnasked();
    return this.#turns.take(async () => {
      this.#assertUnasked();
      if (this.#ask())
        await this.#words.waitUntilAsync(GRANTED, '!=', 0).catch((error) => this.#rethrow(error));
      this.assertLive();
      this.#own();
      return this.#hold(fn);
    }) as T;
  }

  #hold<T>(fn: () => T): T {
    return holdDuring(fn, () => this.freed || this.unlock());
  }

  #rethrow(error: unknown): never {
    throw this.freed ? this.freedError() : error;
  }

  /** @internal */
  protected release(): void {
    this.#space.handles.delete(this);
    // No rank can leave the middle of the queue.
    if (this.#waiting) {
      this.#words.waitUntil(GRANTED, '!=', 0);
      this.#own();
    }
    if (this.#held) this.#handOn();
    this.#words.free();
  }
}
