// Checked memory, and its kinds that are typed arrays: the user's, small results and temporaries.
import { INT_MAX } from '../binding/constants.js';
import type { Memory } from '../binding/frame.js';
import {
  fresh,
  lastScratchAddress,
  lastScratchBuffer,
  recycle,
  SMALL_BYTES,
  scratchArray,
  uninitialized,
} from './allocation.js';
import { type BasicType, basicTypes } from './basic.js';
import type { Datatype } from './datatype.js';
import type { Layout } from './layout/layout.js';
import { copyBytes } from './layout/move.js';
import { type Place, placeAt } from './layout/place.js';
import type { RecordArray } from './record/record-array.js';
import type { Span } from './span.js';
import { bufferOf, byteLengthOf, byteOffsetOf, kindOf, lengthOf, type TypedArray } from './typed-array.js';

/** What calls send from and receive into. Its count and datatype come from the buffer itself. */
// biome-ignore lint/suspicious/noExplicitAny: records are read and written, so no one value type covers them all
export type MpiBuffer = TypedArray | RecordArray<any> | Span;

/** A buffer that has been checked: `count` elements of `type` that lie within its memory. */
export class Region implements Memory {
  /** Starts at the address that MPI is given. Only a typed array's view also holds the data. */
  declare readonly view: TypedArray;
  declare address: number;
  declare readonly count: number;
  declare readonly type: Datatype;
  declare readonly buffer: ArrayBufferLike;
  /** Whether this is a located typed array that is not empty and that MPI takes as it is. Hot calls have a short way for it. */
  declare isPlain: boolean;
  /** A view of the library's own, whose length is quicker to read safely than that of the user's. */
  declare witness: Uint8Array | undefined;
  declare private knownPlace: Place | undefined;

  constructor(view: TypedArray, count: number, type: Datatype, buffer: ArrayBufferLike) {
    this.view = view;
    this.address = 0;
    this.isPlain = false;
    this.witness = undefined;
    this.knownPlace = undefined;
    this.count = count;
    this.type = type;
    this.buffer = buffer;
  }

  /** The buffer as the user knows it. */
  get source(): MpiBuffer {
    return this.view;
  }

  /** What a call that has filled this region returns. */
  result(): MpiBuffer {
    return this.source;
  }

  get typeId(): number {
    return this.type.id;
  }

  /** What to give MPI: this region, or its elements as one if their count is too large for an `int`. */
  get wire(): Memory {
    return this.count <= INT_MAX
      ? this
      : { view: this.view, address: this.address, count: 1, typeId: this.type.times(this.count).id };
  }

  /** The bytes of data. */
  get size(): number {
    return this.count * this.type.size;
  }

  /** Where the data lie, from `place`. */
  get layout(): Layout {
    return this.type.layoutOf(this.count);
  }

  get place(): Place {
    this.knownPlace ??= placeAt(this.buffer, byteOffsetOf(this.view));
    return this.knownPlace;
  }

  /** The first byte of data in `buffer`. */
  get start(): number {
    return byteOffsetOf(this.view);
  }

  /** One past the last. */
  get end(): number {
    return byteOffsetOf(this.view) + byteLengthOf(this.view);
  }

  /** Whether the memory is still there. */
  intact(): boolean {
    const { witness } = this;
    return witness === undefined ? this.count === 0 || lengthOf(this.view) !== 0 : witness.length !== 0;
  }

  /** Whether the two may share a byte, or have one address, which MPI refuses. Quick. */
  overlaps(other: Region): boolean {
    if (this.buffer !== other.buffer) return false;
    if (this.start < other.end && other.start < this.end) return true;
    return this.size > 0 && other.size > 0 && byteOffsetOf(this.view) === byteOffsetOf(other.view);
  }

  /** `count` zeroed elements in the same kind of buffer. */
  allocate(count: number): Region {
    const type = this.type as BasicType;
    if (Buffer.isBuffer(this.view)) return newRegion(() => Buffer.alloc(count), count, type);
    const ArrayType = kindOf(this.view) === 'Uint8ClampedArray' ? Uint8ClampedArray : type.ArrayType;
    return newRegion(() => new ArrayType(count), count, type);
  }

  /** As `allocate`, for memory that MPI writes and that reaches the user only through `result()`. */
  allocateResult(count: number): Region {
    const type = this.type as BasicType;
    if (count * type.size > ON_HEAP_BYTES || type === basicTypes.uint8) return this.allocate(count);
    return onSlab(StagedRegion, type, count);
  }

  /** Room of the library's own for `count` such elements, with any contents. */
  temporary(count: number): Region {
    return temporaryNumbers(this.type as BasicType, count);
  }

  /** Lets a temporary's memory be used again, once MPI is done with it. Other regions ignore this. */
  discard(): void {}

  /** `count` elements from `start`, not copied. The caller has checked that they exist. */
  slice(start: number, count: number): Region {
    const { ArrayType, size } = this.type as BasicType;
    const view = new ArrayType(this.buffer, byteOffsetOf(this.view) + start * size, count);
    return new Region(view, count, this.type, this.buffer);
  }

  /** The same elements in a temporary. */
  clone(): Region {
    const copy = this.temporary(this.count);
    (copy.view as Float64Array).set(this.view as Float64Array);
    return copy;
  }

  /** Copies the data to the start of `to`, which has room for them. The two may overlap. */
  copyTo(to: Region): void {
    copyBytes(this.layout, this.place, to.layout, to.place);
  }
}

/** V8 keeps an array of up to this size among its objects, where it is cheap to make until MPI asks for its address. */
const ON_HEAP_BYTES = 64;

/** A small result, which MPI writes to a slab and the user gets a copy of. */
class StagedRegion extends Region {
  declare private copy: Float64Array | undefined;

  /** A persistent call fills the same array each time. */
  override result(): MpiBuffer {
    const { view, count } = this;
    this.copy ??= new (this.type as BasicType).ArrayType(count) as Float64Array;
    this.copy.set(view as Float64Array);
    return this.copy;
  }
}

class TemporaryRegion extends Region {
  override discard(): void {
    recycle(this.buffer as ArrayBuffer);
  }
}

/** The region of the `count` numbers that `make` allocates. */
export function newRegion(make: () => TypedArray, count: number, type: BasicType): Region {
  const array = fresh(count * type.size, make);
  return new Region(array, count, type, bufferOf(array));
}

function onSlab(Kind: typeof Region, type: BasicType, count: number): Region {
  const region = new Kind(scratchArray(type.ArrayType, count), count, type, lastScratchBuffer());
  region.address = lastScratchAddress();
  return region;
}

/** Room of the library's own for `count` numbers, with any contents. */
export function temporaryNumbers(type: BasicType, count: number): Region {
  const bytes = count * type.size;
  if (bytes <= SMALL_BYTES) return onSlab(Region, type, count);
  const buffer = uninitialized(bytes);
  return new TemporaryRegion(new type.ArrayType(buffer, 0, count), count, type, buffer);
}
