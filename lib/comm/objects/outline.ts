// The outline of a value is the value with its data blanked: `{id: 0, name: '', position: [0]}`. For one outline, this
// compiles the two functions that take the data out of a value and put them into a new one.
import { instantiate } from '../../codegen/compile.js';
import { Containers, hasOnlyElements, isPlainMap } from './containers.js';

/** A list or a map has the outline of its first element, or none if it is empty. */
export type Outline = 0 | '' | false | null | Outline[] | Map<Outline, Outline> | { [key: string]: Outline };

/** Where a writer or reader has got to, and all the value's strings as one. */
export interface Cursor {
  at: number;
  text: string;
}

/** Writes the data of `value` at the cursor. False if it has another outline, or a list takes it past `limit`. */
export type Writer = (value: unknown, view: DataView, cursor: Cursor, limit: number) => boolean;
/** Builds a value from the data at the cursor. */
export type Reader = (view: DataView, cursor: Cursor) => unknown;

/** The most bytes that one number, string, boolean, null or list takes. None takes less than one. */
export const LEAF_BYTES = 8;

/** The outline of plain data, or undefined if it holds a typed array or an empty object. */
export function outlineOf(value: unknown): Outline | undefined {
  if (typeof value === 'number') return 0;
  if (typeof value === 'string') return '';
  if (typeof value === 'boolean') return false;
  if (value === null) return null;
  if (Array.isArray(value)) {
    const element = value.slice(0, 1).map(outlineOf);
    return element.includes(undefined) ? undefined : (element as Outline[]);
  }
  if (value instanceof Map) {
    const [first] = value;
    const entry = first?.map(outlineOf);
    return entry?.includes(undefined) ? undefined : new Map(entry && [entry as [Outline, Outline]]);
  }
  if (typeof value !== 'object' || Object.getPrototypeOf(value) !== Object.prototype) return undefined;
  const fields = Object.entries(value).map(([key, field]) => [key, outlineOf(field)]);
  const isWhole = fields.length > 0 && fields.every(([, field]) => field !== undefined);
  return isWhole ? Object.fromEntries(fields) : undefined;
}

/** The source of one function. Keys stay out of it: it names them `k0`, `k1` and so on. */
class Source {
  readonly keys: string[] = [];
  private locals = 0;

  local(): string {
    return `v${this.locals++}`;
  }

  key(key: string): string {
    return `k${this.keys.push(key) - 1}`;
  }

  compile<F>(parameters: string, body: string): F {
    const keys = this.keys.map((_, i) => `, k${i}`).join('');
    const make = instantiate<(...values: unknown[]) => F>(
      `(Containers, hasOnlyElements, isPlainMap, hasOwn, keys${keys}) => (${parameters}) => { ${body} }`,
    );
    return make(
      Containers,
      hasOnlyElements,
      isPlainMap,
      Object.prototype.hasOwnProperty,
      this.keys,
      ...this.keys,
    );
  }
}

const unless = (condition: string): string => `if (!(${condition})) return false;`;

const WITHIN_LIMIT = unless('at + text.length <= limit');

/** Statements that check and write the variable `v`. */
function writing(outline: Outline, v: string, source: Source): string {
  if (outline === 0) return `${unless(`typeof ${v} === 'number'`)} view.setFloat64(at, ${v}, true); at += 8;`;
  if (outline === false) return `${unless(`typeof ${v} === 'boolean'`)} view.setUint8(at++, ${v} ? 1 : 0);`;
  if (outline === null) return `${unless(`${v} === null`)} view.setUint8(at++, 0);`;
  const length = `view.setUint16(at, ${v}.length, true); at += 2;`;
  if (outline === '')
    return `${unless(`typeof ${v} === 'string' && ${v}.length < limit`)} ${length} text += ${v};`;
  if (Array.isArray(outline)) {
    const head = `${unless(`Array.isArray(${v}) && ${v}.constructor === Array && met.isNew(${v})`)} ${length}`;
    const tail = unless(`hasOnlyElements(${v})`);
    if (outline.length === 0) return `${head} ${unless(`${v}.length === 0`)} ${tail}`;
    const [i, count, element] = [source.local(), source.local(), source.local()];
    return `${head} const ${count} = ${v}.length;
      ${unless(`at + ${count} <= limit`)}
      for (let ${i} = 0; ${i} < ${count}; ${i}++) {
        const ${element} = ${v}[${i}];
        ${writing(outline[0], element, source)}
        ${WITHIN_LIMIT}
      }
      ${unless(`${v}.length === ${count}`)} ${tail}`;
  }
  if (outline instanceof Map) return writingMap(outline, v, source);
  const count = source.local();
  const expected = `keys[${source.keys.length} + ${count}]`;
  const fields = Object.entries(outline).map(([key, field]) => ({ key: source.key(key), field }));
  const values = fields.map(({ key, field }) => {
    const value = source.local();
    return `const ${value} = ${v}[${key}]; ${writing(field, value, source)}`;
  });
  // A typed array has a key for each element, so it is told apart before any is listed.
  return `${unless(`typeof ${v} === 'object' && ${v} !== null && ${v}.constructor === Object`)}
    ${unless(`!Array.isArray(${v}) && !ArrayBuffer.isView(${v}) && met.isNew(${v})`)}
    let ${count} = 0;
    for (const key in ${v}) { ${unless(`key === ${expected} && hasOwn.call(${v}, key)`)} ${count}++; }
    ${unless(`${count} === ${fields.length}`)}
    ${values.join('\n')}`;
}

function writingMap([entry]: Map<Outline, Outline>, v: string, source: Source): string {
  const [start, count, key, value] = [source.local(), source.local(), source.local(), source.local()];
  const body = entry ? writing(entry[0], key, source) + writing(entry[1], value, source) : 'return false;';
  return `${unless(`${v}?.constructor === Map && isPlainMap(${v}) && met.isNew(${v}) && at + ${v}.size <= limit`)}
    const ${start} = (at += 2) - 2;
    let ${count} = 0;
    for (const [${key}, ${value}] of ${v}) { ${body} ${count}++; ${WITHIN_LIMIT} }
    view.setUint16(${start}, ${count}, true);`;
}

/** The writer of values with this outline. */
export function writerOf(outline: Outline): Writer {
  const source = new Source();
  const body = `const met = new Containers();
    let at = cursor.at, text = '';
    ${writing(outline, 'value', source)}
    cursor.at = at;
    cursor.text = text;
    return true;`;
  return source.compile('value, view, cursor, limit', body);
}

/** Statements that declare the variable `v` and read it. */
function reading(outline: Outline, v: string, source: Source): string {
  if (outline === 0) return `const ${v} = view.getFloat64(at, true); at += 8;`;
  if (outline === false) return `const ${v} = view.getUint8(at++) !== 0;`;
  if (outline === null) return `const ${v} = null; view.getUint8(at++);`;
  const length = 'view.getUint16((at += 2) - 2, true)';
  if (outline === '') return `const ${v} = text.slice(textAt, textAt += ${length});`;
  if (Array.isArray(outline)) {
    if (outline.length === 0) return `const ${v} = []; ${length};`;
    const [i, count, element] = [source.local(), source.local(), source.local()];
    return `const ${count} = ${length}, ${v} = new Array(${count});
      for (let ${i} = 0; ${i} < ${count}; ${i}++) { ${reading(outline[0], element, source)} ${v}[${i}] = ${element}; }`;
  }
  if (outline instanceof Map) {
    const [entry] = outline;
    const [left, key, value] = [source.local(), source.local(), source.local()];
    if (entry === undefined) return `const ${v} = new Map(); ${length};`;
    return `const ${v} = new Map();
      for (let ${left} = ${length}; ${left} > 0; ${left}--) {
        ${reading(entry[0], key, source)} ${reading(entry[1], value, source)} ${v}.set(${key}, ${value});
      }`;
  }
  const fields = Object.entries(outline).map(([key, field]) => ({ key, field, value: source.local() }));
  return `${fields.map(({ field, value }) => reading(field, value, source)).join('\n')}
    const ${v} = { ${fields.map(({ key, value }) => `[${source.key(key)}]: ${value}`).join(', ')} };`;
}

/** The reader of what that writer wrote. */
export function readerOf(outline: Outline): Reader {
  const source = new Source();
  const body = `const { text } = cursor;
    let at = cursor.at, textAt = 0;
    ${reading(outline, 'value', source)}
    cursor.at = at;
    return value;`;
  return source.compile('view, cursor', body);
}
