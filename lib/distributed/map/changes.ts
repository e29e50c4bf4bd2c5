import { checkKey, MAX_KEYS, type MapKey, ownerOf, tooManyKeys } from './keys.js';

export type Combine<V> = (value: V, update: V) => V;

export const Change = { update: 0, set: 1, delete: 2 } as const;

/** Changes to the keys of one rank, in arrays of one length. */
export interface Parcel<K, V> {
  readonly keys: K[];
  readonly kinds: number[];
  readonly values: V[];
}

/** From this length on, V8 makes a part of a string a view of the whole. */
const MIN_SLICE_LENGTH = 13;

/** A key that keeps no larger text alive, such as the block of the file that it was cut from. */
function detached<K>(key: K): K {
  return typeof key === 'string' && key.length >= MIN_SLICE_LENGTH ? (` ${key}`.slice(1) as K) : key;
}

/** Changes to a map, merged into one for each key. */
export class Changes<K extends MapKey, V> {
  /** Each key's place in the arrays, so that an update takes one look-up. */
  readonly #places = new Map<K, number>();
  readonly #kinds: number[] = [];
  readonly #values: V[] = [];

  /** With `base`, a key's first update is combined into its value there. */
  constructor(
    private readonly combine: Combine<V> | undefined,
    private readonly base?: ReadonlyMap<K, V>,
  ) {}

  get size(): number {
    return this.#kinds.length;
  }

  add(key: K, kind: number, value: V): void {
    const place = this.#places.get(key);
    if (place === undefined) this.#addFirst(key, kind, value);
    else if (kind === Change.update && this.#kinds[place] !== Change.delete) {
      const combine = this.combine as Combine<V>;
      this.#values[place] = combine(this.#values[place], value);
    } else {
      this.#kinds[place] = kind === Change.delete ? kind : Change.set;
      this.#values[place] = value;
    }
  }

  #addFirst(key: K, kind: number, value: V): void {
    const { base, combine } = this;
    checkKey(key);
    if (this.size === MAX_KEYS) throw tooManyKeys();
    const isCombined = kind === Change.update && combine && base?.has(key);
    this.#values.push(isCombined ? combine(base?.get(key) as V, value) : value);
    this.#places.set(base ? key : detached(key), this.size);
    this.#kinds.push(kind);
  }

  /** Each rank's changes, or undefined if it has none. */
  byOwner(ranks: number): (Parcel<K, V> | undefined)[] {
    const parcels = new Array<Parcel<K, V> | undefined>(ranks).fill(undefined);
    this.#places.forEach((place, key) => {
      const owner = ownerOf(key, ranks);
      parcels[owner] ??= { keys: [], kinds: [], values: [] };
      const { keys, kinds, values } = parcels[owner];
      keys.push(key);
      kinds.push(this.#kinds[place]);
      values.push(this.#values[place]);
    });
    return parcels;
  }

  countNewTo(entries: ReadonlyMap<K, V>): number {
    let count = 0;
    for (const [key, place] of this.#places)
      count += +(this.#kinds[place] !== Change.delete && !entries.has(key));
    return count;
  }

  /** Stores the values in `entries`, which must be the base. */
  applyTo(entries: Map<K, V>): void {
    this.#places.forEach((place, key) => {
      if (this.#kinds[place] === Change.delete) entries.delete(key);
      else entries.set(key, this.#values[place]);
    });
  }
}
