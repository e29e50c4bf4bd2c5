import { INT_MAX } from '../binding/constants.js';
import { environment } from '../binding/environment.js';
import type { Memory } from '../binding/frame.js';
import { invalid, outOfRange } from '../runtime/arguments.js';
import { Phase, state } from '../runtime/state.js';
import { type BasicType, basicTypeOf } from './basic.js';
import type { Datatype } from './datatype.js';
import {
  byteLengthOf,
  byteOffsetOf,
  bytesOf,
  kindOf,
  lengthOf,
  stableBufferOf,
  type TypedArray,
} from './typed-array.js';

/** What calls send from and receive into. Its count and datatype come from the buffer itself. */
export type MpiBuffer = TypedArray;

/** A buffer that has been checked: `count` elements of `type` that lie within its memory. */
export class Region implements Memory {
  declare readonly view: TypedArray;
  declare address: number;
  declare readonly count: number;
  declare readonly type: Datatype;
  declare readonly buffer: ArrayBufferLike;

  constructor(view: TypedArray, count: number, type: Datatype, buffer: ArrayBufferLike) {
    this.view = view;
    this.address = 0;
    this.count = count;
    this.type = type;
    this.buffer = buffer;
  }

  /** The buffer as the user knows it. */
  get source(): MpiBuffer {
    return this.view;
  }

  get typeId(): number {
    return this.type.id;
  }

  /** Whether the memory is still there. */
  intact(): boolean {
    return this.count === 0 || lengthOf(this.view) !== 0;
  }

  /** Whether the two may share a byte. */
  overlaps(other: Region): boolean {
    if (this.buffer !== other.buffer) return false;
    const gap = byteOffsetOf(other.view) - byteOffsetOf(this.view);
    return gap < byteLengthOf(this.view) && -gap < byteLengthOf(other.view);
  }

  /** `count` zeroed elements in the same kind of buffer. */
  allocate(count: number): Region {
    if (Buffer.isBuffer(this.view)) return regionOf(Buffer.alloc(count), 'the result');
    const isClamped = kindOf(this.view) === 'Uint8ClampedArray';
    const ArrayType = isClamped ? Uint8ClampedArray : (this.type as BasicType).ArrayType;
    return regionOf(new ArrayType(count), 'the result');
  }

  /** `count` elements from `start`, not copied. The caller has checked that they exist. */
  slice(start: number, count: number): Region {
    const { ArrayType, size } = this.type as BasicType;
    const view = new ArrayType(this.buffer, byteOffsetOf(this.view) + start * size, count);
    return new Region(view, count, this.type, this.buffer);
  }

  /** The same elements in new memory. */
  clone(): Region {
    const copy = this.allocate(this.count);
    bytesOf(copy.view).set(bytesOf(this.view));
    return copy;
  }
}

/** Arrays that have passed their checks. All that can change about one is that it gets detached. */
const remembered = new WeakMap<object, Region>();
/** Remembering costs more than checking, so only a sample is: an array in steady use soon gets its turn. */
const REMEMBER_EVERY = 13;
let untilRemembered = REMEMBER_EVERY;

/** Checks a buffer that MPI will read. `name` is the argument's, for errors. */
export function regionOf(buf: unknown, name: string): Region {
  const known = remembered.get(buf as object);
  if (known !== undefined && lengthOf(known.view) !== 0) return known;
  const region = checkArray(buf, name);
  if (state.phase === Phase.running && --untilRemembered === 0) {
    untilRemembered = REMEMBER_EVERY;
    remembered.set(region.view, locate(region));
  }
  return region;
}

/** Notes where a region's memory is, for one that many calls will use. */
export function locate(region: Region): Region {
  region.address = environment.addressOf(region.view);
  return region;
}

function checkArray(buf: unknown, name: string): Region {
  const type = basicTypeOf(buf);
  if (type === undefined) throw invalid(name, 'a typed array', buf);
  const view = buf as TypedArray;
  const count = lengthOf(view);
  if (count > INT_MAX) throw outOfRange(`the length of ${name}`, `at most ${INT_MAX}`, count);
  return new Region(view, count, type, stableBufferOf(view, name));
}

/** Checks a buffer that MPI will write. */
export function writableRegionOf(buf: unknown, name: string): Region {
  return regionOf(buf, name);
}

/** Stands in for the buffer that a call ignores on this rank. */
export const NO_REGION: Region = regionOf(new Uint8Array(0), 'nothing');
