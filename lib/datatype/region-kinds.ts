// Checked memory in its kinds: arrays, spans and records, small results and temporaries.
import { INT_MAX } from '../binding/constants.js';
import type { Memory } from '../binding/frame.js';
import {
  fresh,
  freshUninitialized,
  lastScratchAddress,
  lastScratchBuffer,
  recycle,
  SMALL_BYTES,
  scratchArray,
  uninitialized,
} from './allocation.js';
import { BasicType, basicTypeOf, basicTypes } from './basic.js';
import type { Datatype } from './datatype.js';
import { type Layout, sequence, squeezed } from './layout/layout.js';
import { copyBytes } from './layout/move.js';
import { overlapsItself } from './layout/overlap.js';
import { type Place, placeAt } from './layout/place.js';
import { resize } from './layout/shape.js';
import { RecordType } from './record/record.js';
import { RecordArray } from './record/record-array.js';
import { Placed, type Placement, Span } from './span.js';
import {
  bufferOf,
  byteLengthOf,
  byteOffsetOf,
  kindOf,
  lengthOf,
  type TypedArray,
  type TypedArrayConstructor,
} from './typed-array.js';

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
    const ArrayType = arrayTypeOf(this);
    return newRegion(() => new ArrayType(count), count, type);
  }

  /**
   * As `allocate`, for memory that MPI writes and that reaches the user only through `result()`. It is not zeroed
   * if MPI writes all of it.
   */
  allocateResult(count: number, isAllWritten: boolean): Region {
    const type = this.type as BasicType;
    const bytes = count * type.size;
    if (bytes <= ON_HEAP_BYTES && type !== basicTypes.uint8) return onSlab(StagedRegion, type, count);
    if (bytes < WORTH_NOT_ZEROING || !isAllWritten) return this.allocate(count);
    const buffer = freshUninitialized(bytes);
    const array = Buffer.isBuffer(this.view) ? Buffer.from(buffer) : new (arrayTypeOf(this))(buffer);
    return new Region(array, count, type, buffer);
  }

  /** Room of the library's own for `count` such elements, with any contents. */
  temporary(count: number): Region {
    return temporaryRegion(this.type, count);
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
const WORTH_NOT_ZEROING = 2 ** 13;

const arrayTypeOf = ({ view, type }: Region): TypedArrayConstructor =>
  kindOf(view) === 'Uint8ClampedArray' ? Uint8ClampedArray : (type as BasicType).ArrayType;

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

function newRegion(make: () => TypedArray, count: number, type: BasicType): Region {
  const array = fresh(count * type.size, make);
  return new Region(array, count, type, bufferOf(array));
}

function onSlab(Kind: typeof Region, type: BasicType, count: number): Region {
  const region = new Kind(scratchArray(type.ArrayType, count), count, type, lastScratchBuffer());
  region.address = lastScratchAddress();
  return region;
}

/** Room of the library's own for `count` elements of a number or record type, with any contents. */
export function temporaryRegion(type: Datatype, count: number): Region {
  if (!(type instanceof BasicType)) return arrayRegion(type, count);
  const bytes = count * type.size;
  if (bytes <= SMALL_BYTES) return onSlab(Region, type, count);
  const buffer = uninitialized(bytes);
  return new TemporaryRegion(new type.ArrayType(buffer, 0, count), count, type, buffer);
}

const tidyTypes = new WeakMap<Datatype, Datatype>();

/** The type for new memory: `type` without the gaps and interleaving that only made sense where it was. */
function tidy(type: Datatype): Datatype {
  const { shape, size, extent, element } = type;
  const { layout } = shape;
  const staysInside = layout.low >= 0 && layout.high <= extent && !overlapsItself(layout);
  if (staysInside && (element === undefined || (layout.dense && size === extent))) return type;
  if (!tidyTypes.has(type)) {
    const dense = resize({ ...shape, layout: squeezed(layout) }, 0, size);
    const whole = type.unit === element ? element?.times(size / element.size) : undefined;
    tidyTypes.set(type, whole ?? type.derive({ combiner: 'resized', lb: 0, extent: size }, dense));
  }
  return tidyTypes.get(type) as Datatype;
}

/** The region of a span or a record array. */
export class PlacedRegion extends Region {
  private readonly placed: Placed;
  private readonly placement: Placement;

  constructor(placed: Placed) {
    const placement = Placed.placementOf(placed) as Placement;
    super(placement.origin, placement.count, placement.type, bufferOf(placement.memory));
    this.placed = placed;
    this.placement = placement;
  }

  override get source(): MpiBuffer {
    return this.placed as MpiBuffer;
  }

  override get layout(): Layout {
    return this.placement.layout;
  }

  override get start(): number {
    return byteOffsetOf(this.view) + this.layout.low;
  }

  override get end(): number {
    return byteOffsetOf(this.view) + this.layout.high;
  }

  override intact(): boolean {
    return this.layout.size === 0 || lengthOf(this.placement.memory) !== 0;
  }

  override allocate(count: number): Region {
    if (this.placed instanceof RecordArray) return arrayRegion(this.type, count);
    const type = tidy(this.type);
    const bytes = type.size === 0 ? 0 : count * type.extent;
    const like = basicTypeOf(this.placement.memory);
    const { ArrayType, size } = bytes % like.size === 0 ? like : basicTypes.byte;
    return new PlacedRegion(
      new Span(
        type,
        count,
        fresh(bytes, () => new ArrayType(bytes / size)),
        0,
      ),
    );
  }

  override allocateResult(count: number): Region {
    return this.allocate(count);
  }

  override temporary(count: number): Region {
    return this.allocate(count);
  }

  override copyTo(to: Region): void {
    // No data lie between the fields of a record array, so its padding can go along.
    const isWhole =
      this.placed instanceof RecordArray && to.type === this.type && to.source instanceof RecordArray;
    if (!isWhole) {
      super.copyTo(to);
      return;
    }
    const bytes = basicTypes.byte.layoutOf(this.count * this.type.extent);
    copyBytes(bytes, this.place, bytes, to.place);
  }

  override slice(start: number, count: number): Region {
    if (this.placed instanceof RecordArray)
      return new PlacedRegion(this.placed.subarray(start, start + count));
    const { memory } = this.placement;
    const { type } = this;
    const at = byteOffsetOf(this.view) - byteOffsetOf(memory) + start * type.extent;
    if (at >= 0 && at <= byteLengthOf(memory)) return new PlacedRegion(new Span(type, count, memory, at));
    // An element's displacement 0 can lie outside the memory that holds its data.
    const shape = resize(
      { ...type.shape, layout: sequence([at], [type.shape.layout]) },
      type.lb + at,
      type.extent,
    );
    const moved = type.derive({ combiner: 'hindexedBlock', blockLength: 1, byteDisplacements: [at] }, shape);
    return new PlacedRegion(new Span(moved, count, memory, 0));
  }

  override clone(): Region {
    const copy = this.allocate(this.count);
    this.copyTo(copy);
    return copy;
  }
}

/** `count` zeroed elements of a number or record type, in new memory. */
export function arrayRegion(type: Datatype, count: number): Region {
  if (type instanceof RecordType)
    return new PlacedRegion(fresh(count * type.extent, () => type.allocate(count)));
  return newRegion(() => (type as BasicType).array(count), count, type as BasicType);
}
