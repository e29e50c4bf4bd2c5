import { inspect } from 'node:util';
import { datatypes } from '../binding/datatypes.js';
import { badNumber, checkInteger, invalid } from '../runtime/arguments.js';
import { Attributes } from '../runtime/attributes.js';
import { Phase, state } from '../runtime/state.js';
import { type AxisDistribution, checkList, darrayAxes, type Order, subarrayAxes } from './axes.js';
import { Committed } from './committed.js';
import type { BuilderCall, DatatypeFlags } from './contents.js';
import { type Definition, DescribedType } from './described-type.js';
import { exported, importType, retire } from './fortran.js';
import { overlapsItself } from './layout/overlap.js';
import { arrayPart, blocks, copies, padded, resize, type Shape } from './layout/shape.js';
import { MAX_INTERLEAVED } from './limits.js';
import { type Span, type SpanOptions, spanOver } from './span.js';
import type { TypedArray } from './typed-array.js';

/** Checks a stride, displacement or bound, which may be negative. @internal */
export function checkOffset(value: unknown, name: string): number {
  if (Number.isSafeInteger(value)) return (value as number) + 0;
  throw badNumber(name, 'an integer', value);
}

/** Returns `type` if it is a datatype that can be used. @internal */
export function checkDatatype(type: unknown, name: string): Datatype {
  if (!(type instanceof Datatype)) throw invalid(name, 'a datatype', type);
  return type.usable();
}

/**
 * The layout of one element of a buffer. Sizes and bounds are in bytes. No call is collective, and types can be
 * built before `init()`. `V` is the value of a record's field of this type.
 */
export class Datatype<V = unknown> extends DescribedType {
  /** Only for TypeScript's inference: never set. */
  declare readonly valueType?: V;
  /** Values that libraries keep on this type. */
  readonly attributes: Attributes = new Attributes(this);
  readonly #copy: Committed;
  #committed: boolean;

  /** @internal */
  constructor(define: (self: Datatype) => Definition) {
    super(define);
    this.#copy = new Committed(this.shape);
    this.#committed = this.isPredefined && this.isAvailable;
    // Buffers are checked against these getters, so nothing may hide them. Subclasses close themselves.
    if (new.target === Datatype) Object.seal(this);
  }

  /** The type behind a handle from `toFortran()` or from other native code, which keeps its own handle. */
  static fromFortran(id: number): Datatype {
    return importType(id);
  }

  /** What is true of this type now. */
  get flags(): Readonly<DatatypeFlags> {
    const { shape, element, unit } = this;
    const unavailable = !this.isAvailable;
    const { layout, explicit } = shape;
    const flags = {
      predefined: this.isPredefined,
      basic: element === (this as Datatype),
      data: layout.size > 0,
      derived: !this.isPredefined,
      committed: this.#committed && !this.isFreed,
      contiguous: layout.dense,
      noGaps: layout.dense && layout.size === this.extent,
      get overlap() {
        return overlapsItself(layout);
      },
      userLb: explicit,
      userUb: explicit,
      oneSided: !unavailable && (element !== undefined || unit?.isMpiPredefined === true),
      unavailable,
      freed: this.isFreed,
    };
    // On a huge type `overlap` may be refused, which must not cost the other flags.
    return Object.freeze(layout.stretches > MAX_INTERLEAVED ? flags : { ...flags });
  }

  /** The addon's handle of the committed type, to pass to MPI at once. Works after `free()` too. @internal */
  get id(): number {
    if (this.predefinedId >= 0) return this.predefinedId;
    this.#committed = true;
    return this.#copy.id;
  }

  /** Throws if this type has been freed or is unavailable. @internal */
  usable(): this {
    if (this.isFreed) throw new TypeError(`This Datatype (${this.name}) has been freed`);
    if (!this.isAvailable) throw new TypeError(`${this.name} is unavailable: JavaScript has no such number`);
    return this;
  }

  /** A type of the same numbers in another shape. Works after `free()` too. @internal */
  derive<T>(call: BuilderCall, shape: Shape, isOwn = true): Datatype<T> {
    const { element, unit } = this;
    const name = unit === undefined ? call.combiner : `${call.combiner} of ${unit.name}`;
    return new Datatype(() => ({
      name,
      shape: padded(shape),
      contents: { ...call, type: this },
      element,
      unit,
      isOwn,
    }));
  }

  #build<T>(call: BuilderCall, shape: Shape): Datatype<T> {
    return this.usable().derive(call, shape, false);
  }

  /** `count` elements as one, which is how a count past MPI's `int` travels. Works after `free()` too. @internal */
  times(count: number): Datatype<readonly V[]> {
    return this.derive({ combiner: 'contiguous', count }, copies(this.shape, count));
  }

  /** `count` adjacent elements. In a record, a fixed array. */
  contiguous(count: number): Datatype<readonly V[]> {
    return this.#build({ combiner: 'contiguous', count }, copies(this.shape, checkInteger(count, 'count')));
  }

  /** `count` blocks of `blockLength` elements, whose starts are `stride` elements apart. */
  vector(count: number, blockLength: number, stride: number): Datatype {
    const shape = this.#strided(count, blockLength, checkOffset(stride, 'stride') * this.extent);
    return this.#build({ combiner: 'vector', count, blockLength, stride }, shape);
  }

  /** A `vector` whose stride is in bytes. */
  hvector(count: number, blockLength: number, byteStride: number): Datatype {
    const shape = this.#strided(count, blockLength, checkOffset(byteStride, 'byteStride'));
    return this.#build({ combiner: 'hvector', count, blockLength, byteStride }, shape);
  }

  #strided(count: unknown, blockLength: unknown, byteStride: number): Shape {
    const block = copies(this.shape, checkInteger(blockLength, 'blockLength'));
    return copies(block, checkInteger(count, 'count'), byteStride);
  }

  /** Blocks of any lengths at any displacements, both in elements. */
  indexed(blockLengths: ArrayLike<number>, displacements: ArrayLike<number>): Datatype {
    const lengths = checkList(blockLengths, 'blockLengths', checkInteger);
    const at = checkList(displacements, 'displacements', checkOffset, lengths.length);
    return this.#blocks(
      { combiner: 'indexed', blockLengths: lengths, displacements: at },
      lengths,
      at,
      this.extent,
    );
  }

  /** An `indexed` whose displacements are in bytes. */
  hindexed(blockLengths: ArrayLike<number>, byteDisplacements: ArrayLike<number>): Datatype {
    const lengths = checkList(blockLengths, 'blockLengths', checkInteger);
    const at = checkList(byteDisplacements, 'byteDisplacements', checkOffset, lengths.length);
    return this.#blocks(
      { combiner: 'hindexed', blockLengths: lengths, byteDisplacements: at },
      lengths,
      at,
      1,
    );
  }

  /** An `indexed` whose blocks have one length. */
  indexedBlock(blockLength: number, displacements: ArrayLike<number>): Datatype {
    const at = checkList(displacements, 'displacements', checkOffset);
    return this.#blocks(
      { combiner: 'indexedBlock', blockLength, displacements: at },
      blockLength,
      at,
      this.extent,
    );
  }

  /** An `indexedBlock` whose displacements are in bytes. */
  hindexedBlock(blockLength: number, byteDisplacements: ArrayLike<number>): Datatype {
    const at = checkList(byteDisplacements, 'byteDisplacements', checkOffset);
    return this.#blocks(
      { combiner: 'hindexedBlock', blockLength, byteDisplacements: at },
      blockLength,
      at,
      1,
    );
  }

  #blocks(
    call: BuilderCall,
    lengths: number | readonly number[],
    at: readonly number[],
    scale: number,
  ): Datatype {
    const each =
      'blockLength' in call ? Array(at.length).fill(checkInteger(lengths, 'blockLength')) : lengths;
    const offsets = at.map((displacement) => displacement * scale + 0);
    return this.#build(call, blocks(this.shape, each as number[], offsets));
  }

  /** The box of `subShape` at `starts` in an array of `shape`. Its extent is the whole array's. */
  subarray(
    shape: ArrayLike<number>,
    subShape: ArrayLike<number>,
    starts: ArrayLike<number>,
    options?: { order?: Order },
  ): Datatype {
    const [checked, axes] = subarrayAxes({ shape, subShape, starts }, options);
    return this.#build({ combiner: 'subarray', ...checked }, arrayPart(this.shape, axes));
  }

  /** The share of `rank`, of `size` ranks in `processGrid`, in an array of `shape` that is dealt out by axis. */
  darray(
    size: number,
    rank: number,
    shape: ArrayLike<number>,
    distributions: readonly AxisDistribution[],
    blockSizes: ArrayLike<number | 'default' | undefined>,
    processGrid: ArrayLike<number>,
    options?: { order?: Order },
  ): Datatype {
    const [checked, axes] = darrayAxes(
      { size, rank, shape, distributions, blockSizes, processGrid },
      options,
    );
    return this.#build({ combiner: 'darray', ...checked }, arrayPart(this.shape, axes));
  }

  /** The same data with other bounds, so that elements lie `extent` bytes apart. */
  resized(lb: number, extent: number): Datatype {
    const shape = resize(this.shape, checkOffset(lb, 'lb'), checkOffset(extent, 'extent'));
    return this.#build({ combiner: 'resized', lb, extent }, shape);
  }

  /** An equal type with a life of its own, and the attributes that their keys copy. */
  dup(): Datatype<V> {
    return this.passOn(this.#build<V>({ combiner: 'dup' }, this.shape));
  }

  /** Finishes a duplicate. @internal */
  protected passOn<T extends Datatype>(duplicate: T): T {
    duplicate.#committed = this.#committed;
    try {
      this.attributes.copyTo(duplicate.attributes);
    } catch (error) {
      duplicate.free();
      throw error;
    }
    return duplicate;
  }

  /** A buffer of this type in `array`'s memory. Throws if any of its bytes would lie outside. */
  over<A extends TypedArray>(array: A, options?: SpanOptions): Span<A, V> {
    return spanOver(this.usable(), array, options);
  }

  /** Hands the type to MPI now, which its first use would do. */
  commit(): this {
    this.usable().#committed = true;
    if (state.phase === Phase.running) void this.id;
    return this;
  }

  /** The integer by which other native code in this process can use the type, until `free()`. */
  toFortran(): number {
    this.usable().assertLive();
    const id = datatypes.typeToFortran(this.id);
    this.#copy.pinned = true;
    if (!this.isMpiPredefined) exported.set(id, this);
    return id;
  }

  /** Ends the use of this type. Requests and types that use it are not affected. Predefined types ignore it. */
  override free(): void {
    if (!this.isPredefined) super.free();
  }

  /** @internal */
  [inspect.custom](): string {
    return `Datatype <${this.name}: ${this.isFreed ? 'freed' : `size ${this.size}, extent ${this.extent}`}>`;
  }

  /** @internal */
  protected release(): void {
    if (this.#copy.pinned) retire(datatypes.typeToFortran(this.id), this.#copy);
    else this.#copy.release();
    this.attributes.clear();
  }
}
