import { decode, encode } from '../../comm/objects/codec.js';
import { checkKey, MAX_KEYS, type MapKey, tooManyKeys } from './keys.js';
import { detached, Places } from './places.js';
import { Routes } from './routes.js';

export type Combine<V> = (value: V, update: V) => V;

export const Change = { update: 0, set: 1, delete: 2 } as const;

/** Changes to the keys of one rank, in arrays of one length. */
export interface Parcel<K, V> {
  readonly keys: ArrayLike<K>;
  readonly kinds: ArrayLike<number>;
  readonly values: ArrayLike<V>;
}

/** A copy, so that no two keys share a value that `combine` may alter. */
function copyOf<V>(value: V): V {
  return typeof value === 'object' || typeof value === 'function' ? (decode(encode(value)) as V) : value;
}

/** Changes to a map, merged into one for each key. */
export class Changes<K extends MapKey, V> {
  /** Each key's place in the arrays, so that an update takes one look-up. */
  readonly #places = new Places<K>();
  readonly #kinds: number[] = [];
  readonly #values: V[] = [];

  /** With `base`, a key's first update is combined into its value there. Without, the values are the user's. */
  constructor(
    private readonly combine: Combine<V> | undefined,
    private readonly base?: ReadonlyMap<K, V>,
  ) {}

  get size(): number {
    return this.#kinds.length;
  }

  add(key: K, kind: number, given: V): void {
    const value = this.base ? given : copyOf(given);
    const place = this.#places.of(key);
    if (place < 0) this.#addFirst(key, kind, value);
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
    this.#places.add(base ? key : detached(key));
    this.#kinds.push(kind);
  }

  /** Each rank's changes, or undefined if it has none. */
  byOwner(ranks: number): (Parcel<K, V> | undefined)[] {
    const routes = new Routes(this.#places.keys, ranks);
    const [kinds, values] = [routes.deal(this.#kinds), routes.deal(this.#values)];
    return routes
      .deal(this.#places.keys)
      .map(
        (keys, rank) =>
          keys &&
          ({ keys, kinds: new Uint8Array(kinds[rank] as number[]), values: values[rank] } as Parcel<K, V>),
      );
  }

  countNewTo(entries: ReadonlyMap<K, V>): number {
    let count = 0;
    for (const [place, key] of this.#places.keys.entries())
      count += +(this.#kinds[place] !== Change.delete && !entries.has(key));
    return count;
  }

  get all(): Parcel<K, V> {
    return { keys: this.#places.keys, kinds: this.#kinds, values: this.#values };
  }
}

/** Stores or deletes each key. An update must have been combined with its key's value. */
export function apply<K, V>({ keys, kinds, values }: Parcel<K, V>, entries: Map<K, V>): void {
  for (let i = 0; i < keys.length; i++) {
    if (kinds[i] === Change.delete) entries.delete(keys[i]);
    else entries.set(keys[i], values[i]);
  }
}
