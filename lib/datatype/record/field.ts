// Access to one field of every record in an array.
import { compile } from '../../codegen/compile.js';
import { badNumber, invalid, outOfRange } from '../../runtime/arguments.js';
import { BasicType } from '../basic.js';
import { codecOf, type Form, fitsSource } from './value.js';

/** A field that holds one value in each record. */
export interface ScalarField<V> {
  /** The number of records. */
  readonly length: number;
  /** The value in record `i`. Local. */
  get(i: number): V;
  /** Sets the value in record `i`. Local. */
  set(i: number, value: Writable<V>): void;
}

/** A field that holds a fixed array in each record. */
export interface ArrayField<V> {
  /** The number of records. */
  readonly length: number;
  /** The length of each record's array. */
  readonly width: number;
  /** Item `k` of the array in record `i`. Local. */
  get(i: number, k: number): V;
  /** Sets item `k` of the array in record `i`. Local. */
  set(i: number, k: number, value: Writable<V>): void;
}

/** The fields of records whose value is `V`. */
export interface Fields<V> {
  /** Reads and writes one field in place. For numbers, it allocates nothing. */
  field<K extends keyof V & string>(name: K): Field<V[K]>;
}

/** The accessor of a field whose value is `V`. */
export type Field<V> = V extends readonly (infer Item)[]
  ? ArrayField<Item>
  : V extends object
    ? ScalarField<V> & Fields<V>
    : ScalarField<V>;

/** What can be stored where a `V` is read: typed arrays do for fixed arrays. */
export type Writable<V> = V extends readonly (infer Item)[]
  ? ArrayLike<Writable<Item>>
  : V extends object
    ? { readonly [K in keyof V]: Writable<V[K]> }
    : V;

/** `length` values that lie `stride` bytes apart, the first `offset` bytes into `bytes`. */
export interface Column {
  readonly bytes: Uint8Array;
  readonly offset: number;
  readonly stride: number;
  readonly length: number;
}

/** The error for an index that is not below `length`, or whose memory is gone. */
export function badIndex(index: unknown, name: string, length: number): Error {
  if (isIndex(index, length))
    return new TypeError('Expected a usable record array but its memory has been detached');
  return badNumber(
    name,
    length === 0 ? 'no index, as there are no elements,' : `an index from 0 to ${length - 1}`,
    index,
  );
}

/** Whether `index` is an integer from 0 up to `length`. */
export const isIndex = (index: unknown, length: number): boolean =>
  Number.isInteger(index) && (index as number) >= 0 && (index as number) < length;

/**
 * The source of a number field's accessors. Every check only picks the index, and -1 for a bad call, so that one
 * failed read stands for them all, and for detached memory too. V8 knows that a read which has never failed gives
 * a number, and drops the cold branch. Were one left, it would redo its own checks in each round of the caller's loop.
 */
function numberFieldSource(
  type: BasicType,
  step: number,
  width: number | undefined,
  isLong: boolean,
): string {
  // A negative `i` gives a negative index. Node 20 takes three times as long over the unsigned check in a loop that it
  // compiles while that runs.
  const isWhole = (x: string): string =>
    `typeof ${x} === 'number' && (${x} ${isLong ? '>>>' : '|'} 0) === ${x}`;
  const [indices, at, valid] =
    width === undefined
      ? ['i', `i * ${step}`, isWhole('i')]
      : ['i, k', `i * ${step} + k`, `${isWhole('i')} && ${isWhole('k')} && k >= 0 && k < ${width}`];
  return `(array, length, refuse, convert) => {
    const numbers = array;
    return {
      length,
      ${width === undefined ? '' : `width: ${width},`}
      get: (${indices}) => {
        const x = numbers[${valid} ? ${at} : -1];
        return x === undefined ? refuse(${indices}) : x;
      },
      set: (${indices}, x) => {
        const at = ${valid} && ${fitsSource(type, 'x')} ? ${at} : -1;
        if (numbers[at] === undefined) convert(x, ${indices});
        else numbers[at] = x;
      },
    };
  }`;
}

/** Closures compiled for each type, stride and width. V8 inlines them, and takes their array as a constant. */
function numberField(type: BasicType, { bytes, offset, stride, length }: Column, width?: number): unknown {
  const step = stride / type.size;
  const count = length === 0 ? 0 : (length - 1) * step + (width ?? 1);
  // It ends with the last record's field, so an index past that record lies outside.
  const numbers =
    count === 0 ? new type.ArrayType(0) : new type.ArrayType(bytes.buffer, bytes.byteOffset + offset, count);
  const isItem = (k: unknown): boolean => width === undefined || isIndex(k, width);
  const refuse = (i: unknown, k: unknown): never => {
    throw isItem(k) ? badIndex(i, 'i', length) : badIndex(k, 'k', width as number);
  };
  const convert = (x: unknown, i: number, k?: number): void => {
    if (!isItem(k) || !isIndex(i, length) || numbers.length === 0) refuse(i, k);
    numbers[i * step + (k ?? 0)] = type.checkScalar(x, 'value');
  };
  const isLong = Math.max(length, width ?? 0) > 2 ** 31;
  const make = compile<(...values: unknown[]) => unknown>(
    `field ${type.ArrayType.name} ${step} ${width} ${isLong}`,
    () => numberFieldSource(type, step, width, isLong),
  );
  return make(numbers, length, refuse, convert);
}

/** A field whose values are records or arrays. */
function compoundField(form: Form, column: Column, width?: number): unknown {
  const { bytes, offset, stride, length } = column;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const { readFrozen, write } = codecOf(form);
  const at = (i: number, k = 0): number => {
    if (!isIndex(i, length) || bytes.length === 0) throw badIndex(i, 'i', length);
    return offset + i * stride + k * form.extent;
  };
  if (width === undefined) {
    return {
      length,
      get: (i: number) => readFrozen(view, at(i)),
      set: (i: number, value: unknown) => write(view, at(i), value, 'value'),
      field: (name: string) => fieldOf(form, column, name),
    };
  }
  const item = (i: number, k: number): number => {
    if (!isIndex(k, width)) throw badIndex(k, 'k', width);
    return at(i, k);
  };
  return {
    length,
    width,
    get: (i: number, k: number) => readFrozen(view, item(i, k)),
    set: (i: number, k: number, value: unknown) => write(view, item(i, k), value, 'value'),
  };
}

/** The accessor of the field `name` in a column of records. */
export function fieldOf(record: Form, records: Column, name: unknown): unknown {
  const members = 'members' in record ? record.members : [];
  const member = members.find((candidate) => candidate.name === name);
  if (member === undefined) {
    const expected = `one of ${members.map((candidate) => candidate.name).join(', ')}`;
    throw (typeof name === 'string' ? outOfRange : invalid)('name', expected, name);
  }
  const column = { ...records, offset: records.offset + member.offset };
  const [form, width] = 'item' in member.form ? [member.form.item, member.form.length] : [member.form];
  return form instanceof BasicType ? numberField(form, column, width) : compoundField(form, column, width);
}
