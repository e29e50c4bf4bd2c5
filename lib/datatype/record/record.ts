import { isAnyArrayBuffer } from 'node:util/types';
import { checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { onHugePages } from '../allocation.js';
import type { Contents } from '../contents.js';
import { checkDatatype, Datatype } from '../datatype.js';
import type { Definition } from '../described-type.js';
import { sequence } from '../layout/layout.js';
import { alignUp, padded, placed } from '../layout/shape.js';
import { bulkOf, checkLimit, MAX_DEPTH, MAX_FIELDS } from '../limits.js';
import { shared } from '../struct.js';
import { bytesOf, kindOf, type TypedArray } from '../typed-array.js';
import type { Writable } from './field.js';
import { RecordArray } from './record-array.js';
import { type Form, formOf, type Member } from './value.js';

/** The value of a record with the fields `F`. */
export type RecordValue<F> = { readonly [K in keyof F]: F[K] extends Datatype<infer V> ? V : never } & {};

/** Named fields, laid out as a C compiler lays out a struct. Made by `types.record`. No call is collective. */
export class RecordType<V = unknown> extends Datatype<V> {
  /** Each field's type. */
  readonly fields: { readonly [K in keyof V]: Datatype<V[K]> };
  /** Where each field starts. */
  readonly byteOffsets: { readonly [K in keyof V]: number };
  /** @internal */
  readonly form: Form & { members: readonly Member[] };

  /** `special` overrides what a predefined record or a duplicate has of its own. @internal */
  constructor(entries: [string, Datatype][], special?: Partial<Definition>) {
    let end = 0;
    const members = entries.map(([name, type]) => {
      checkLimit(type.depth + 1, 'the nesting of a record', MAX_DEPTH);
      const form = formOf(type);
      if (form === undefined) {
        throw new TypeError(
          `Expected a number type, a record or contiguous() of one for field ${name} but received ${type.name}`,
        );
      }
      const offset = alignUp(end, type.shape.alignment);
      end = offset + type.extent;
      return { name, form, offset };
    });
    const fieldCount = entries.reduce((count, [, type]) => count + bulkOf(type.shape.layout).blocks, 0);
    checkLimit(fieldCount, "the number of a record's fields, with nested ones,", MAX_FIELDS);
    const offsets = members.map(({ offset }) => offset);
    const types = entries.map(([, type]) => type);
    const fields = Object.freeze(Object.fromEntries(entries));
    const byteOffsets = Object.freeze(Object.fromEntries(members.map(({ name, offset }) => [name, offset])));
    const shape = padded(
      placed(
        offsets,
        types.map((type) => type.shape),
      ),
    );
    const layout = sequence(
      offsets,
      types.map((type) => type.shape.layout),
      special?.id,
    );
    super((self) => ({
      name: `record {${Object.keys(fields).join(', ')}}`,
      shape: { ...shape, layout },
      contents: { combiner: 'record', fields, byteOffsets } satisfies Contents,
      element: shared(types, (type) => type.element),
      unit: self,
      ...special,
    }));
    this.fields = fields as RecordType<V>['fields'];
    this.byteOffsets = byteOffsets as RecordType<V>['byteOffsets'];
    this.form = { members, extent: this.extent };
    Object.seal(this);
  }

  /** A new array of `length` zeroed records. */
  array(length: number): RecordArray<V> {
    return this.usable().allocate(checkInteger(length, 'length'));
  }

  /** `array`, for a checked length. Works after `free()` too. @internal */
  allocate(length: number): RecordArray<V> {
    const bytes = length * this.extent;
    return new RecordArray(this, length, new Uint8Array(onHugePages(new ArrayBuffer(bytes), bytes)));
  }

  /** A new array that holds `values`. */
  from(values: Iterable<Writable<V>>): RecordArray<V> {
    if (typeof values?.[Symbol.iterator] !== 'function') throw invalid('values', 'an iterable', values);
    const list = Array.isArray(values) ? values : [...values];
    const records = this.array(list.length);
    for (let i = 0; i < list.length; i++) records.set(i, list[i]);
    return records;
  }

  /** Records in memory that exists, not copied. By default they fill it from `byteOffset` on. */
  view(
    memory: TypedArray | ArrayBufferLike,
    options?: { byteOffset?: number; length?: number },
  ): RecordArray<V> {
    const { byteOffset = 0, length } = checkOptions(options, 'byteOffset', 'length');
    const { extent, shape } = this.usable();
    if (!isAnyArrayBuffer(memory) && kindOf(memory) === undefined) {
      throw invalid('memory', 'a typed array or an ArrayBuffer', memory);
    }
    const bytes = isAnyArrayBuffer(memory) ? new Uint8Array(memory) : bytesOf(memory);
    const room = bytes.length - checkInteger(byteOffset, 'byteOffset', 0, bytes.length);
    if ((bytes.byteOffset + byteOffset) % shape.alignment !== 0) {
      throw outOfRange(
        'the start of the records in their buffer',
        `a multiple of ${shape.alignment}`,
        bytes.byteOffset + byteOffset,
      );
    }
    if (length === undefined && room % extent !== 0) {
      throw outOfRange('the bytes of memory', `a multiple of the record's ${extent}`, room);
    }
    const count =
      length === undefined ? room / extent : checkInteger(length, 'length', 0, Math.floor(room / extent));
    return new RecordArray(this, count, bytes.subarray(byteOffset, byteOffset + count * extent));
  }

  override dup(): RecordType<V> {
    const { shape, unit } = this.usable();
    const entries = this.form.members.map(({ name }): [string, Datatype] => [
      name,
      this.fields[name as keyof V],
    ]);
    return this.passOn(
      new RecordType<V>(entries, { shape, unit, contents: { combiner: 'dup', type: this } }),
    );
  }
}

/** A record type with `fields` in the order given. Each is a number type, a record, or `contiguous()` of one. */
export function record<F extends Record<string, Datatype>>(fields: F): RecordType<RecordValue<F>> {
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
    throw invalid('fields', 'an object of datatypes', fields);
  }
  const entries = Object.entries(fields).map(([name, type]): [string, Datatype] => {
    // JavaScript lists such keys first, which would change the layout.
    if (/^(0|[1-9]\d*)$/.test(name)) throw outOfRange("a field's name", 'anything but an integer', name);
    if (checkDatatype(type, `field ${name}`).size === 0)
      throw outOfRange(`the size of field ${name}`, 'at least 1', 0);
    return [name, type];
  });
  if (entries.length === 0) throw outOfRange('the number of fields', 'at least 1', 0);
  return new RecordType(entries);
}
