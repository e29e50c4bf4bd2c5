import { type InspectOptions, inspect } from 'node:util';
import { badNumber } from '../../runtime/arguments.js';
import { Placed } from '../span.js';
import { stableBufferOf } from '../typed-array.js';
import { badIndex, type Field, type Fields, fieldOf, isIndex, type Writable } from './field.js';
import type { RecordType } from './record.js';
import { type Codec, codecOf } from './value.js';

/** Records that lie side by side, as in a C array of structs. A buffer for any call. No call is collective. */
export class RecordArray<V = unknown> extends Placed implements Fields<V> {
  /** The type of each record. */
  readonly type: RecordType<V>;
  /** The number of records. */
  readonly length: number;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #codec: Codec;
  readonly #extent: number;
  #fields: Map<unknown, unknown> | undefined;

  /** `bytes` are aligned, and hold exactly `length` records. @internal */
  constructor(type: RecordType<V>, length: number, bytes: Uint8Array) {
    super(type, length, bytes, 0);
    this.type = type;
    this.length = length;
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#codec = codecOf(type.form);
    this.#extent = type.extent;
    Object.freeze(this);
  }

  /** The memory that holds the records. */
  get buffer(): ArrayBufferLike {
    return this.#bytes.buffer;
  }

  /** Where in `buffer` they start. */
  get byteOffset(): number {
    return this.#bytes.byteOffset;
  }

  /** Their bytes, padding included. */
  get byteLength(): number {
    return this.#bytes.length;
  }

  /** A frozen copy of record `i`. */
  get(i: number): V {
    return this.#codec.readFrozen(this.#view, this.#at(i)) as V;
  }

  /** Stores every field of record `i`, or none if one does not fit its type. */
  set(i: number, value: Writable<V>): void {
    this.#codec.write(this.#view, this.#at(i), value, 'value');
  }

  #at(i: number): number {
    if (!isIndex(i, this.length) || this.#bytes.length === 0) throw badIndex(i, 'i', this.length);
    return i * this.#extent;
  }

  /** Reads and writes one field in place. For numbers, it allocates nothing. */
  field<K extends keyof V & string>(name: K): Field<V[K]> {
    this.#fields ??= new Map();
    let field = this.#fields.get(name);
    if (field === undefined) {
      stableBufferOf(this.#bytes, 'the record array');
      const column = { bytes: this.#bytes, offset: 0, stride: this.#extent, length: this.length };
      field = fieldOf(this.type.form, column, name);
      this.#fields.set(name, field);
    }
    return field as Field<V[K]>;
  }

  /** The records from `start` up to `end` in the same memory. Indices are read as a typed array reads them. */
  subarray(start = 0, end = this.length): RecordArray<V> {
    const first = this.#clamp(start, 'start');
    const length = Math.max(0, this.#clamp(end, 'end') - first);
    stableBufferOf(this.#bytes, 'the record array');
    const bytes = this.#bytes.subarray(first * this.#extent, (first + length) * this.#extent);
    return new RecordArray(this.type, length, bytes);
  }

  /** A copy of `subarray(start, end)`. */
  slice(start?: number, end?: number): RecordArray<V> {
    const part = this.subarray(start, end);
    return new RecordArray(this.type, part.length, part.#bytes.slice());
  }

  #clamp(index: number, name: string): number {
    if (!Number.isInteger(index)) throw badNumber(name, 'an integer', index);
    return index < 0 ? Math.max(0, this.length + index) : Math.min(index, this.length);
  }

  /** Yields a copy of each record. */
  *[Symbol.iterator](): IterableIterator<V> {
    for (let i = 0; i < this.length; i++) yield this.get(i);
  }

  /** The records, for `JSON.stringify`. */
  toJSON(): V[] {
    return [...this];
  }

  /** @internal */
  [inspect.custom](_depth: number, options: InspectOptions): string {
    const title = `RecordArray(${this.length})`;
    if (this.length > 0 && this.#bytes.length === 0) return `${title} <detached>`;
    // Only the records that will be shown are read; the holes after them are counted as "more items".
    const shown = [...this.subarray(0, Math.min(this.length, options.maxArrayLength ?? Infinity))];
    shown.length = Math.min(this.length, 2 ** 32 - 1);
    return `${title} ${inspect(shown, options)}`;
  }
}
