import { isTypedArray } from 'node:util/types';
import type { Communicator } from '../../comm/communicator.js';
import { checkFunction, invalid } from '../../runtime/arguments.js';
import { Handle } from '../../runtime/handle.js';
import { checkOptions } from '../../runtime/options.js';
import { Team } from '../team.js';
import { apply, Change, Changes, type Combine, type Parcel } from './changes.js';
import { checkKey, MAX_KEYS, type MapKey, ownerOf, tooManyKeys } from './keys.js';
import { post } from './post.js';
import { listOf, Routes } from './routes.js';

/** The options of `DistributedMap.create`. */
export interface MapOptions<V> {
  /** Merges an update into a key's value. It must be associative, and is applied in rank order. */
  combine?: Combine<V>;
}

/**
 * A map whose keys are spread over the ranks by their hash. Values are anything that `structuredClone` copies.
 * Changes are local: they are merged by key, and travel together at the next `flush`.
 */
export class DistributedMap<K extends MapKey = MapKey, V = unknown> extends Handle {
  readonly #team: Team;
  readonly #id: number;
  readonly #combine: Combine<V> | undefined;
  #entries = new Map<K, V>();
  #pending: Changes<K, V>;

  private constructor(team: Team, combine: Combine<V> | undefined) {
    super();
    this.#team = team;
    this.#id = team.nextSerial();
    this.#combine = combine;
    this.#pending = new Changes(combine);
  }

  /** An empty map. Collective. */
  static create<K extends MapKey = MapKey, V = unknown>(
    comm: Communicator,
    options?: MapOptions<V>,
  ): DistributedMap<K, V> {
    const team = Team.of(comm);
    const combine = team.enter('DistributedMap.create', () => {
      const { combine } = checkOptions(options, 'combine');
      team.expectAlike(+!combine);
      return combine === undefined ? undefined : checkFunction(combine, 'combine');
    });
    return new DistributedMap(team, combine);
  }

  /** The communicator that the map was created on. */
  get comm(): Communicator {
    return this.#team.userComm;
  }

  /** The rank that holds `key`. Local. */
  owner(key: K): number {
    return ownerOf(checkKey(key), this.#team.size);
  }

  /** Replaces the value of `key` at the next flush. Local. */
  set(key: K, value: V): this {
    this.assertLive();
    this.#pending.add(key, Change.set, value);
    return this;
  }

  /** Combines `value` into the value of `key`, or sets it if there is none, at the next flush. Local. */
  update(key: K, value: V): this {
    this.assertLive();
    if (!this.#combine) throw new TypeError('update needs a map that was created with a combine function');
    this.#pending.add(key, Change.update, value);
    return this;
  }

  /** Removes `key` at the next flush. Local. */
  delete(key: K): this {
    this.assertLive();
    this.#pending.add(key, Change.delete, undefined as V);
    return this;
  }

  /** The entries that this rank holds, as of the last flush. Local. */
  localEntries(): IterableIterator<[K, V]> {
    this.assertLive();
    return this.#entries.entries();
  }

  /** Applies every rank's changes, in rank order. If it throws, none is applied and all stay pending. Collective. */
  flush(): void {
    this.#enter('flush', () => {});
  }

  /** The number of keys on all ranks. Flushes first. Collective. */
  size(): number {
    this.#enter('size', () => {});
    return this.#team.meet(this.#entries.size);
  }

  /** Copies of the values of this rank's own list of `keys`; undefined for a missing one. Flushes first. Collective. */
  getMany(keys: Iterable<K>): (V | undefined)[] {
    const { routes, wanted } = this.#enter('getMany', () => {
      const isList =
        Array.isArray(keys) || isTypedArray(keys) || (typeof keys === 'object' && keys?.[Symbol.iterator]);
      if (!isList) throw invalid('keys', 'an array or another iterable of keys', keys);
      const list = Array.from(keys);
      const routes = new Routes(list, this.#team.size);
      return { routes, wanted: routes.deal(list) };
    });
    const entries = this.#entries;
    const asked = post(this.#team, () => wanted);
    const answer = (list: ArrayLike<K> | undefined) =>
      list && listOf(list.length, (i) => entries.get(list[i]));
    return routes.collect(post(this.#team, () => asked.map(answer)));
  }

  /** Starts the collective call `name` with a flush. */
  #enter<T>(name: string, check: () => T): T {
    const team = this.#team;
    const checked = team.prepare(name, () => {
      this.assertLive();
      team.expectAlike(this.#id);
      return check();
    });
    if (team.meet(this.#pending.size) === 0) return checked;
    const parcels = post(team, () => this.#pending.byOwner(team.size)).filter(
      (parcel) => parcel !== undefined,
    );
    const merged = team.agreeOn(() => (this.#cannotFail(parcels) ? undefined : this.#merge(parcels)));
    for (const parcel of merged ? [merged.all] : parcels) apply(parcel, this.#entries);
    this.#pending = new Changes(this.#combine);
    return checked;
  }

  /** Whether the changes call no `combine` and surely fit, so that they need no trial. */
  #cannotFail(parcels: Parcel<K, V>[]): boolean {
    const most = parcels.reduce((sum, { keys }) => sum + keys.length, this.#entries.size);
    return most <= MAX_KEYS && !parcels.some(({ kinds }) => (kinds as Uint8Array).includes(Change.update));
  }

  /** The new value of each key that changes. The entries stay as they are, since another rank may yet fail. */
  #merge(parcels: Parcel<K, V>[]): Changes<K, V> {
    const merged = new Changes<K, V>(this.#combine, this.#entries);
    for (const { keys, kinds, values } of parcels) {
      for (let i = 0; i < keys.length; i++) merged.add(keys[i], kinds[i], values[i]);
    }
    const { size } = this.#entries;
    if (size + merged.size > MAX_KEYS && size + merged.countNewTo(this.#entries) > MAX_KEYS)
      throw tooManyKeys();
    return merged;
  }

  /** @internal */
  protected override freedError(): Error {
    return new TypeError('This DistributedMap has been freed');
  }

  /** @internal */
  protected release(): void {
    this.#entries = new Map();
    this.#pending = new Changes(undefined);
  }
}
