import { hashOfText, type MapKey } from './keys.js';

/** From this length on, V8 makes a part of a string a view of the whole. */
const MIN_SLICE_LENGTH = 13;
const HINT_BITS = 17;
/** Hints take half a megabyte, which only many look-ups repay. */
const WORTH_HINTS = 2 ** 14;

/** A key that keeps no larger text alive, such as the block of the file that it was cut from. */
export function detached<K>(key: K): K {
  return typeof key === 'string' && key.length >= MIN_SLICE_LENGTH ? (` ${key}`.slice(1) as K) : key;
}

/** Numbers keys in the order of their arrival. */
export class Places<K extends MapKey> {
  readonly keys: K[] = [];
  readonly #places = new Map<K, number>();
  /** By hash, where a short text was last found. A `Map` takes several times as long to hash a fresh one. */
  #hints: Int32Array | undefined;
  #repeats = 0;

  /** The place of `key`, or -1. */
  of(key: K): number {
    const hints = this.#hints;
    if (typeof key !== 'string' || key.length >= MIN_SLICE_LENGTH) return this.#places.get(key) ?? -1;
    const slot = hints === undefined ? 0 : hashOfText(key) >>> (32 - HINT_BITS);
    if (hints !== undefined && this.keys[hints[slot]] === key) return hints[slot];
    const place = this.#places.get(key);
    if (place === undefined) return -1;
    if (hints !== undefined) hints[slot] = place;
    else if (++this.#repeats === WORTH_HINTS) this.#hints = new Int32Array(2 ** HINT_BITS);
    return place;
  }

  /** Gives a new key the next place. */
  add(key: K): void {
    this.#places.set(key, this.keys.push(key) - 1);
  }
}
