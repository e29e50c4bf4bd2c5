import { checkFunction, invalid } from './arguments.js';
import { checkOptions } from './options.js';

/** What happens to an attribute when its owner is duplicated or freed. */
export interface KeyvalOptions<T, Owner = unknown> {
  /** Gives the duplicate's value, or undefined for none. `true` shares the value. By default it is left behind. */
  copy?: boolean | ((value: T, owner: Owner) => T | undefined);
  /** Called with a value that is deleted or replaced, or whose owner is freed. */
  delete?: (value: T, owner: Owner) => void;
}

/** The key of an attribute of datatypes, communicators and windows. Calls are local. */
export class Keyval<T = unknown> {
  /** @internal */
  readonly onCopy: ((value: T, owner: never) => T | undefined) | undefined;
  /** @internal */
  readonly onDelete: ((value: T, owner: never) => void) | undefined;
  private isFreed = false;

  private constructor(options: KeyvalOptions<T, never> | undefined) {
    const { copy = false, delete: onDelete } = checkOptions(options, 'copy', 'delete');
    if (typeof copy === 'boolean') this.onCopy = copy ? (value) => value : undefined;
    else this.onCopy = checkFunction(copy, 'copy');
    this.onDelete = onDelete === undefined ? undefined : checkFunction(onDelete, 'delete');
  }

  /** Makes a key. Works before `init()`. Not collective. */
  static create<T = unknown, Owner = unknown>(options?: KeyvalOptions<T, Owner>): Keyval<T> {
    return new Keyval<T>(options);
  }

  /** Whether `free()` has been called. */
  get freed(): boolean {
    return this.isFreed;
  }

  /** Ends the use of this key. Attributes that are set keep their callbacks until their owners are freed. */
  free(): void {
    this.isFreed = true;
  }

  /** Calls `free()`. */
  [Symbol.dispose](): void {
    this.free();
  }
}

/** Most owners never get a value, and need no map of their own. */
const NO_VALUES = new Map<Keyval<unknown>, unknown>();

/** Values that a library keeps on a datatype, communicator or window. They stay on this rank; no call is collective. */
export class Attributes {
  private values = NO_VALUES;
  private readonly owner: { readonly freed: boolean };

  /** @internal */
  constructor(owner: { readonly freed: boolean }) {
    this.owner = owner;
  }

  /** The value under `key`, or undefined. */
  get<T>(key: Keyval<T>): T | undefined {
    return this.values.get(this.check(key)) as T | undefined;
  }

  /** Whether `key` has a value. */
  has<T>(key: Keyval<T>): boolean {
    return this.values.has(this.check(key));
  }

  /** Stores `value`, after deleting the value that `key` had. */
  set<T>(key: Keyval<T>, value: T): this {
    this.delete(key);
    this.store(key as Keyval<unknown>, value);
    return this;
  }

  /** Removes the value under `key` and calls the key's `delete`. Returns whether there was one. */
  delete<T>(key: Keyval<T>): boolean {
    return this.remove(this.check(key));
  }

  /** Gives a duplicate what each key's `copy` returns. If one throws, the caller frees the duplicate. @internal */
  copyTo(duplicate: Attributes): void {
    if (this.values.size === 0) return;
    for (const [key, value] of [...this.values]) {
      const copy = key.onCopy?.(value, this.owner as never);
      if (copy !== undefined) duplicate.store(key, copy);
    }
  }

  /** Deletes every value, newest first, then throws the first error of a callback. @internal */
  clear(): void {
    if (this.values.size === 0) return;
    const errors: unknown[] = [];
    for (const key of [...this.values.keys()].reverse()) {
      try {
        this.remove(key);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  private store(key: Keyval<unknown>, value: unknown): void {
    if (this.values === NO_VALUES) this.values = new Map();
    this.values.set(key, value);
  }

  private remove(key: Keyval<unknown>): boolean {
    const value = this.values.get(key);
    if (!this.values.delete(key)) return false;
    key.onDelete?.(value, this.owner as never);
    return true;
  }

  private check(key: unknown): Keyval<unknown> {
    if (!(key instanceof Keyval)) throw invalid('key', 'a Keyval', key);
    if (key.freed) throw new TypeError('This Keyval has been freed');
    if (this.owner.freed) throw new TypeError('The owner of these attributes has been freed');
    return key;
  }
}
