// Compiled conversions between a record's bytes and JavaScript values.
import { endianness } from 'node:os';
import { compile } from '../../codegen/compile.js';
import { invalid, outOfRange } from '../../runtime/arguments.js';
import { BasicType } from '../basic.js';
import type { Datatype } from '../datatype.js';
import { MAX_VALUE_BYTES } from '../limits.js';

/** One field of a record. */
export interface Member {
  readonly name: string;
  readonly form: Form;
  readonly offset: number;
}

/** What a value consists of: a number, a fixed array or a record. */
export type Form =
  | BasicType
  | { readonly item: Form; readonly length: number; readonly extent: number }
  | { readonly members: readonly Member[]; readonly extent: number };

/** Reads and writes values of one form at byte offsets. */
export interface Codec {
  read(view: DataView, at: number): unknown;
  /** Reads a value that cannot be changed. */
  readFrozen(view: DataView, at: number): unknown;
  /** Checks all of `value`, which errors call `name`, and only then writes it. */
  write(view: DataView, at: number, value: unknown, name: string): void;
}

/** The form of a field's type; undefined if it has none. */
export function formOf(type: Datatype): Form | undefined {
  if (type instanceof BasicType) return type;
  if ('form' in type) return type.form as Form;
  const { contents } = type;
  if (contents.combiner !== 'dup' && contents.combiner !== 'contiguous') return undefined;
  const item = formOf(contents.type);
  return item && contents.combiner === 'contiguous'
    ? { item, length: contents.count, extent: type.extent }
    : item;
}

/** Source that is true if the variable `x` can be stored in `type` as it is. */
export function fitsSource(type: BasicType, x: string): string {
  const bits = 8 * type.size;
  if (type.kind === 'float') return `typeof ${x} === 'number'`;
  const signed = type.kind === 'int';
  if (type.isBigInt)
    return `typeof ${x} === 'bigint' && BigInt.as${signed ? 'Int' : 'Uint'}N(64, ${x}) === ${x}`;
  return `typeof ${x} === 'number' && ${x} << ${32 - bits} ${signed ? '>>' : '>>>'} ${32 - bits} === ${x}`;
}

const LITTLE_ENDIAN = endianness() === 'LE';
/** The longest fixed array that is read by one literal. */
const LITERAL_LIMIT = 16;

const accessor = (type: BasicType): string => type.ArrayType.name.replace('Array', '');

function refuseValue(bytes: number): never {
  throw new RangeError(
    `Expected a field of at most ${MAX_VALUE_BYTES} bytes to read as an Array but it has ${bytes}: use field()`,
  );
}

/** Writes the source of one codec. Field names and types reach it as the constants c0, c1 and so on. */
class Source {
  readonly constants: unknown[] = [];
  private variables = 0;

  read(form: Form, at: string, wrap: string): string {
    if (form instanceof BasicType) return `view.get${accessor(form)}(${at}, ${LITTLE_ENDIAN})`;
    if ('members' in form) {
      const entries = form.members.map(
        ({ name, form, offset }) => `[${this.constant(name)}]: ${this.read(form, `${at} + ${offset}`, wrap)}`,
      );
      return `${wrap}({ ${entries.join(', ')} })`;
    }
    if (form.extent > MAX_VALUE_BYTES) return `${this.constant(refuseValue)}(${form.extent})`;
    const item = (k: string | number): string =>
      this.read(form.item, `${at} + ${k} * ${form.item.extent}`, wrap);
    if (form.length <= LITERAL_LIMIT && form.item instanceof BasicType) {
      return `${wrap}([${Array.from({ length: form.length }, (_, k) => item(k)).join(', ')}])`;
    }
    const [list, k] = [this.variable(), this.variable()];
    return `${wrap}(((${list}) => {
      for (let ${k} = 0; ${k} < ${form.length}; ${k}++) ${list}.push(${item(k)});
      return ${list};
    })([]))`;
  }

  /** Statements that check `value`, and store it if `at` is given. `path` spells its name. */
  write(form: Form, value: string, path: string, at?: string): string {
    const x = this.variable();
    const start = `let ${x} = ${value};`;
    if (form instanceof BasicType) {
      const store = at ? `view.set${accessor(form)}(${at}, ${x}, ${LITTLE_ENDIAN});` : '';
      return `${start} if (!(${fitsSource(form, x)})) ${x} = ${this.constant(form)}.checkScalar(${x}, ${path}); ${store}`;
    }
    const isObject = `typeof ${x} === 'object' && ${x} !== null`;
    if ('members' in form) {
      const members = form.members.map(({ name, form, offset }) => {
        const key = this.constant(name);
        return this.write(form, `${x}[${key}]`, `${path} + '.' + ${key}`, at && `${at} + ${offset}`);
      });
      return `${start} if (!(${isObject})) throw notRecord(${x}, ${path}); ${members.join('\n')}`;
    }
    const k = this.variable();
    const item = this.write(
      form.item,
      `${x}[${k}]`,
      `${path} + '[' + ${k} + ']'`,
      at && `${at} + ${k} * ${form.item.extent}`,
    );
    return `${start} if (!(${isObject} && ${x}.length === ${form.length})) throw notArray(${x}, ${path}, ${form.length});
      for (let ${k} = 0; ${k} < ${form.length}; ${k}++) { ${item} }`;
  }

  private constant(value: unknown): string {
    const index = this.constants.indexOf(value);
    return `c${index < 0 ? this.constants.push(value) - 1 : index}`;
  }

  private variable(): string {
    return `v${this.variables++}`;
  }
}

const notRecord = (value: unknown, name: string): Error => invalid(name, 'an object', value);

function notArray(value: unknown, name: string, length: number): Error {
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) return invalid(name, 'an array', value);
  return outOfRange(`the length of ${name}`, `${length}`, (value as unknown[]).length);
}

const codecs = new WeakMap<Form, Codec>();

/** The codec of `form`. */
export function codecOf(form: Form): Codec {
  let codec = codecs.get(form);
  if (codec === undefined) {
    const source = new Source();
    const methods = `{
      read: (view, at) => ${source.read(form, 'at', '')},
      readFrozen: (view, at) => ${source.read(form, 'at', 'Object.freeze')},
      write(view, at, value, name) { ${source.write(form, 'value', 'name')} ${source.write(form, 'value', 'name', 'at')} },
    }`;
    const { constants } = source;
    const text = `(notRecord, notArray, [${constants.map((_, i) => `c${i}`)}]) => (${methods})`;
    // Records with other field names get code of their own, or their property accesses would slow each other.
    const key = `record ${JSON.stringify(constants.filter((value) => typeof value === 'string'))} ${text}`;
    codec = compile<(...values: unknown[]) => Codec>(key, () => text)(notRecord, notArray, constants);
    codecs.set(form, codec);
  }
  return codec;
}
