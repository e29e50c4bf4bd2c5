// NumPy's description of an element, to and from a datatype.
import { endianness } from 'node:os';
import { inspect } from 'node:util';
import { BasicType } from '../../datatype/basic.js';
import type { Datatype } from '../../datatype/datatype.js';
import type { RecordType } from '../../datatype/record/record.js';
import { type Form, formOf } from '../../datatype/record/value.js';
import { types } from '../../datatype/types.js';
import type { Literal } from './literal.js';

/** What the elements of a `.npy` file can become. */
export type StoredType = BasicType | RecordType;

/** One of the numbers of an element. */
export interface Slot {
  /** As JavaScript would reach it, such as `.pos[2]`; empty if the element is one number. */
  readonly path: string;
  /** NumPy's kind and size, such as `f8`. */
  readonly code: string;
  readonly isLittleEndian: boolean;
  readonly offset: number;
}

/** How an element lies in a file or in memory. */
export interface Dtype {
  readonly slots: readonly Slot[];
  readonly extent: number;
}

const NATIVE_ORDER = endianness() === 'LE' ? '<' : '>';
const MAX_SLOTS = 2 ** 16;

/** The type that holds each of NumPy's number types without loss. */
export const TYPES_BY_CODE = new Map<string, StoredType>([
  ['b1', types.uint8],
  ['f2', types.float32],
  ['c8', types.complex64 as RecordType],
  ['c16', types.complex128 as RecordType],
]);
const codeOf = (type: BasicType): string => `${type.kind[0]}${type.size}`;
for (const type of Object.values(types)) {
  if (type instanceof BasicType && !TYPES_BY_CODE.has(codeOf(type))) TYPES_BY_CODE.set(codeOf(type), type);
}

const OTHER_KINDS: Record<string, string> = {
  O: 'pickled Python objects',
  U: 'strings',
  S: 'strings',
  M: 'dates',
  m: 'durations',
  V: 'raw bytes',
  f: 'long doubles, whose format depends on the machine',
  c: 'long doubles, whose format depends on the machine',
};

const within = ({ slots }: Dtype, path: string, offset: number): Slot[] =>
  slots.map((slot) => ({ ...slot, path: path + slot.path, offset: offset + slot.offset }));

function repeated(item: Dtype, length: number): Dtype {
  if (length * Math.max(1, item.slots.length) > MAX_SLOTS)
    throw new RangeError(`an element has over ${MAX_SLOTS} numbers`);
  const slots = Array.from({ length }, (_, i) => within(item, `[${i}]`, i * item.extent)).flat();
  return { slots, extent: length * item.extent };
}

function numberFrom(descr: string): Dtype & { type: Datatype } {
  const [, order, code] = /^([<>|=]?)(.*)$/s.exec(descr.replace('?', 'b1')) as string[];
  const type = TYPES_BY_CODE.get(code);
  if (!type) {
    const kind = Object.hasOwn(OTHER_KINDS, code[0]) ? OTHER_KINDS[code[0]] : 'an unknown type';
    throw new TypeError(
      `it holds ${kind} (dtype ${inspect(descr, { maxStringLength: 60 })}). Convert them to a number type with astype()`,
    );
  }
  const isLittleEndian = (order === '<' || order === '>' ? order : NATIVE_ORDER) === '<';
  const extent = Number(code.slice(1));
  if (code[0] !== 'c') return { type, extent, slots: [{ path: '', code, isLittleEndian, offset: 0 }] };
  const part = { code: `f${extent / 2}`, isLittleEndian };
  return {
    type,
    extent,
    slots: ['.re', '.im'].map((path, i) => ({ ...part, path, offset: (i * extent) / 2 })),
  };
}

/** Whether `value` is a list of extents. */
export const isShape = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((extent) => Number.isSafeInteger(extent) && extent >= 0);

/** The elements that a header's `descr` describes, with the type that holds them. */
export function parseDescr(descr: Literal | undefined): Dtype & { type: Datatype } {
  if (typeof descr === 'string') return numberFrom(descr);
  const damaged = new SyntaxError("its header has no valid 'descr'");
  if (!Array.isArray(descr)) throw damaged;
  const fields = new Map<string, Datatype>();
  const slots: Slot[] = [];
  let extent = 0;
  for (const field of descr) {
    const [label, inner, shape = []] = Array.isArray(field) ? field : [];
    // A field with a title has (title, name).
    const name = Array.isArray(label) ? label[1] : label;
    if (typeof name !== 'string' || fields.has(name) || !isShape(shape)) throw damaged;
    const padding = name === '' && typeof inner === 'string' && /^\|V(\d{1,9})$/.exec(inner);
    if (padding) {
      extent += Number(padding[1]);
      continue;
    }
    let member = parseDescr(inner);
    for (const length of shape.toReversed()) {
      member = { ...repeated(member, length), type: member.type.contiguous(length) };
    }
    fields.set(name, member.type);
    for (const slot of within(member, `.${name}`, extent)) slots.push(slot);
    if (slots.length > MAX_SLOTS) throw new RangeError(`an element has over ${MAX_SLOTS} numbers`);
    extent += member.extent;
  }
  if (slots.length === 0) throw damaged;
  return { slots, extent, type: types.record(Object.fromEntries(fields)) };
}

function descrOfForm(form: Form): string {
  if (form instanceof BasicType) return `'${form.size === 1 ? '|' : NATIVE_ORDER}${codeOf(form)}'`;
  if (form === types.complex64.form || form === types.complex128.form)
    return `'${NATIVE_ORDER}c${form.extent}'`;
  const fields: string[] = [];
  let end = 0;
  const padTo = (offset: number) => offset > end && fields.push(`('', '|V${offset - end}')`);
  for (const { name, form: member, offset } of (form as RecordType['form']).members) {
    padTo(offset);
    const shape: number[] = [];
    let item = member;
    for (; 'item' in item; item = item.item) shape.push(item.length);
    fields.push(`(${JSON.stringify(name)}, ${descrOfForm(item)}${shape.length > 0 ? `, (${shape},)` : ''})`);
    end = offset + member.extent;
  }
  padTo(form.extent);
  return `[${fields.join(', ')}]`;
}

/** The `descr` of elements as they lie in memory, as Python source. */
export const descrOf = (type: StoredType): string => descrOfForm(formOf(type) as Form);
