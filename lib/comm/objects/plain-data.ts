// Which values MessagePack keeps exactly as `structuredClone` would: trees of plain objects, arrays, maps
// and typed arrays.
import { bufferOf, byteLengthOf, kindOf, type TypedArray } from '../../datatype/typed-array.js';
import { LARGE_BYTES, VIEW_KINDS, viewConstructor } from './arrays.js';
import { Containers, hasOnlyElements, isPlainMap } from './containers.js';

/** How a plain value is best written. */
export enum Plainness {
  none,
  /** Few objects, each with its keys. */
  simple,
  /** Many objects, whose keys are worth writing once, or maps. */
  rich,
}

/** Past this many values, V8's serializer takes over. It bounds the packer's buffer, which is kept. */
const VALUE_LIMIT = 2 ** 17;
const LOG_BYTES_PER_VALUE = 4;
/** V8's serializer copies a longer string faster, as it does not convert it. */
const TEXT_LIMIT = 8192;
const DEPTH_LIMIT = 64;
const FEW_OBJECTS = 4;

/** Keys that msgpackr treats specially. */
const RESERVED_KEYS = new Set(['__proto__', 'constructor', 'toJSON', 'hasOwnProperty']);
/** The key that last passed at each depth and position. Objects mostly repeat their shape. */
const passedKeys = new Array<string>(256).fill('');

/** UTF-8 has no lone surrogates, and its decoder drops a leading byte order mark. */
const isPlainText = (text: string): boolean =>
  text.length <= TEXT_LIMIT && text.isWellFormed() && (text === '' || text.charCodeAt(0) !== 0xfeff);

function isPlainKey(key: string, slot: number): boolean {
  if (passedKeys[slot] === key) return true;
  if (RESERVED_KEYS.has(key) || !isPlainText(key)) return false;
  passedKeys[slot] = key;
  return true;
}

const isPlainNumber = (value: number): boolean => value !== 0 || 1 / value > 0;

/** One pass over a value. */
class Walk {
  declare budget: number;
  declare objects: number;
  declare private readonly containers: Containers;

  constructor() {
    this.budget = VALUE_LIMIT;
    this.objects = 0;
    this.containers = new Containers();
  }

  /** Small enough to be inlined, so that a number need not be boxed for it. */
  value(value: unknown, depth: number): boolean {
    return typeof value === 'number' ? isPlainNumber(value) : this.other(value, depth);
  }

  private other(value: unknown, depth: number): boolean {
    if (typeof value === 'string') {
      this.budget -= value.length >> LOG_BYTES_PER_VALUE;
      return this.budget >= 0 && isPlainText(value);
    }
    if (typeof value !== 'object') return typeof value === 'boolean';
    return value === null || this.container(value, depth + 1);
  }

  private container(value: object, depth: number): boolean {
    if (depth > DEPTH_LIMIT || !this.containers.isNew(value)) return false;
    // This is what msgpackr goes by.
    const kind = value.constructor;
    if (Array.isArray(value)) return kind === Array && this.array(value, depth);
    if (kind === Object && !ArrayBuffer.isView(value))
      return this.object(value as Record<string, unknown>, depth);
    if (kindOf(value) !== undefined) return this.typedArray(value as TypedArray, kind);
    return kind === Map && isPlainMap(value) && this.map(value, depth);
  }

  private array(array: unknown[], depth: number): boolean {
    this.budget -= array.length;
    if (this.budget < 0) return false;
    // A hole reads as undefined, which is not plain.
    for (let i = 0; i < array.length; i++) if (!this.value(array[i], depth)) return false;
    return hasOnlyElements(array);
  }

  private object(object: Record<string, unknown>, depth: number): boolean {
    this.objects++;
    let position = 0;
    for (const key in object) {
      const slot = (32 * depth + position++) & 255;
      // msgpackr refuses more keys than this.
      if (--this.budget < 0 || position > 0xffff) return false;
      if (!isPlainKey(key, slot) || !this.value(object[key], depth)) return false;
    }
    // An iterator also has no keys and, on Node 20, `Object` as its constructor.
    return position > 0 || Object.getPrototypeOf(object) === Object.prototype;
  }

  /** Only one that has a buffer to itself: any other must arrive as a view of a whole buffer, perhaps a shared one. */
  private typedArray(array: TypedArray, kind: unknown): boolean {
    if (kind !== Buffer && kind !== viewConstructor(VIEW_KINDS.indexOf(kindOf(array) as string)))
      return false;
    const buffer = bufferOf(array);
    const length = byteLengthOf(array);
    if (length < LARGE_BYTES) this.budget -= length >> LOG_BYTES_PER_VALUE;
    return (
      this.budget >= 0 &&
      length > 0 &&
      buffer instanceof ArrayBuffer &&
      !buffer.resizable &&
      length === buffer.byteLength &&
      this.containers.isNew(buffer)
    );
  }

  private map(map: Map<unknown, unknown>, depth: number): boolean {
    this.objects += FEW_OBJECTS + 1;
    this.budget -= 2 * map.size;
    if (this.budget < 0) return false;
    for (const [key, value] of map) if (!this.value(key, depth) || !this.value(value, depth)) return false;
    return true;
  }
}

/** Whether MessagePack keeps all of `value`, and in which form. */
export function plainnessOf(value: unknown): Plainness {
  const walk = new Walk();
  if (!walk.value(value, 0)) return Plainness.none;
  return walk.objects > FEW_OBJECTS ? Plainness.rich : Plainness.simple;
}
