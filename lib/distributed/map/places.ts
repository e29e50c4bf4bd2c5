import { hashOf, type MapKey } from './keys.js';

/** From this length on, V8 makes a part of a string a view of the whole. */
const MIN_SLICE_LENGTH = 13;
const PLACE_BITS = 24;
/** Unknown to whoever chooses the keys, so that they cannot be made to collide. */
const SEED = (Math.random() * 2 ** 30) | 0;

/** A key that keeps no larger text alive, such as the block of the file that it was cut from. */
export function detached<K>(key: K): K {
  return typeof key === 'string' && key.length >= MIN_SLICE_LENGTH ? (` ${key}`.slice(1) as K) : key;
}

/** A `Map` takes several times as long to add a number, or to hash a fresh text that is short. */
const isBrief = (key: unknown): boolean =>
  typeof key === 'string' ? key.length < MIN_SLICE_LENGTH : typeof key === 'number' && !Number.isNaN(key);

/** Some bits of a hash that its slot does not depend on, and never zero. */
const tagOf = (hash: number): number => (hash | 1) << PLACE_BITS;

/** Numbers up to 2^24 keys in the order of their arrival. */
export class Places<K extends MapKey> {
  readonly keys: K[] = [];
  /** For each brief key, its tag and place, in the first free slot from its hash on. At most half are used. */
  #slots = new Int32Array(16);
  readonly #others = new Map<K, number>();

  /** The place of `key`, or -1. */
  of(key: K): number {
    if (!isBrief(key)) return this.#others.get(key) ?? -1;
    const slots = this.#slots;
    const hash = hashOf(key, SEED);
    for (let slot = hash >>> 7; ; slot++) {
      const entry = slots[slot & (slots.length - 1)];
      if (entry === 0) return -1;
      const place = entry ^ tagOf(hash);
      if (place >>> PLACE_BITS === 0 && this.keys[place] === key) return place;
    }
  }

  /** Gives a new key the next place. */
  add(key: K): void {
    const { keys } = this;
    const place = keys.push(key) - 1;
    if (!isBrief(key)) this.#others.set(key, place);
    else if (2 * (keys.length - this.#others.size) <= this.#slots.length) this.#enter(place);
    else {
      this.#slots = new Int32Array(this.#slots.length * (keys.length < 2 ** 16 ? 4 : 2));
      for (let each = 0; each <= place; each++) if (isBrief(keys[each])) this.#enter(each);
    }
  }

  #enter(place: number): void {
    const slots = this.#slots;
    const hash = hashOf(this.keys[place], SEED);
    let slot = hash >>> 7;
    while (slots[slot & (slots.length - 1)] !== 0) slot++;
    slots[slot & (slots.length - 1)] = tagOf(hash) | place;
  }
}
