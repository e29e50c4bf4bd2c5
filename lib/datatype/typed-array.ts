// A typed array's real properties. Its own getters can be replaced, and MPI must never act on their word.

/** Any typed array, Node's `Buffer` too. */
export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array
  | BigInt64Array
  | BigUint64Array;

/** The constructor of one kind of typed array. */
export interface TypedArrayConstructor<A extends TypedArray = TypedArray> {
  new (length: number): A;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): A;
  readonly BYTES_PER_ELEMENT: number;
}

function getter<T>(prototype: object, name: PropertyKey): (this: unknown) => T {
  return Object.getOwnPropertyDescriptor(prototype, name)?.get as (this: unknown) => T;
}

const typedArrayPrototype = Object.getPrototypeOf(Uint8Array.prototype);
const tagGetter = getter<string | undefined>(typedArrayPrototype, Symbol.toStringTag);
const lengthGetter = getter<number>(typedArrayPrototype, 'length');
const byteLengthGetter = getter<number>(typedArrayPrototype, 'byteLength');
const byteOffsetGetter = getter<number>(typedArrayPrototype, 'byteOffset');
const bufferGetter = getter<ArrayBufferLike>(typedArrayPrototype, 'buffer');
const resizableGetter = getter<boolean>(ArrayBuffer.prototype, 'resizable');
const growableGetter = getter<boolean>(SharedArrayBuffer.prototype, 'growable');

/** The name of a typed array's kind, such as `'Float64Array'`; undefined for any other value. */
export const kindOf = (value: unknown): string | undefined => tagGetter.call(value);
/** Its length, which is 0 once it is detached. */
export const lengthOf = (array: TypedArray): number => lengthGetter.call(array);
/** Its length in bytes. */
export const byteLengthOf = (array: TypedArray): number => byteLengthGetter.call(array);
/** Where it starts in its buffer. */
export const byteOffsetOf = (array: TypedArray): number => byteOffsetGetter.call(array);
/** Its buffer. */
export const bufferOf = (array: TypedArray): ArrayBufferLike => bufferGetter.call(array);

/** The bytes of a typed array, not copied. */
export function bytesOf(array: TypedArray): Uint8Array {
  return new Uint8Array(bufferOf(array), byteOffsetOf(array), byteLengthOf(array));
}

function isDetached(buffer: ArrayBufferLike): boolean {
  // Node 20 has no `detached` property.
  try {
    new Uint8Array(buffer, 0, 0);
    return false;
  } catch {
    return true;
  }
}

/** The buffer of `array`. Throws unless its memory is sure to stay where it is. */
export function stableBufferOf(array: TypedArray, name: string): ArrayBufferLike {
  const buffer = bufferOf(array);
  if (buffer instanceof SharedArrayBuffer ? growableGetter.call(buffer) : resizableGetter.call(buffer)) {
    throw new TypeError(`Expected a buffer of fixed size for ${name} but received a resizable one`);
  }
  if (lengthOf(array) === 0 && isDetached(buffer)) {
    throw new TypeError(`Expected a usable buffer for ${name} but received a detached one`);
  }
  return buffer;
}
