/**
 * A map that forgets what has gone unused for longest. It keeps two generations, so that a hit costs one
 * look-up and no reordering, and holds at most twice `generationSize` entries.
 */
export class BoundedCache<K, V> {
  #recent = new Map<K, V>();
  #older = new Map<K, V>();

  constructor(private readonly generationSize: number) {}

  /** The value under `key`, which `create` makes if it is missing. */
  obtain(key: K, create: () => V): V {
    let value = this.#recent.get(key);
    if (value !== undefined) return value;
    value = this.#older.get(key) ?? create();
    if (this.#recent.size >= this.generationSize) {
      this.#older = this.#recent;
      this.#recent = new Map();
    }
    this.#recent.set(key, value);
    return value;
  }
}
