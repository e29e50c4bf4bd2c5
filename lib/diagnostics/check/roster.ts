/** Things that are listed until they are over. The list is thinned whenever it has doubled. */
export class Roster<K, V> {
  private readonly entries = new Map<K, V>();
  private limit = 64;

  constructor(private readonly isOver: (key: K) => boolean) {}

  add(key: K, value: V): void {
    if (this.entries.set(key, value).size > this.limit) this.limit = 64 + 2 * this.current().size;
  }

  get(key: K): V | undefined {
    return this.entries.get(key);
  }

  clear(): void {
    this.entries.clear();
    this.limit = 64;
  }

  /** Those that are not over. */
  current(): Map<K, V> {
    for (const key of this.entries.keys()) if (this.isOver(key)) this.entries.delete(key);
    return this.entries;
  }
}
