import { badNumber, checkInteger, invalid } from '../runtime/arguments.js';
import { type AxisDistribution, checkList, darrayAxes, type Order, subarrayAxes } from './axes.js';
import type { BuilderCall } from './contents.js';
import type { Definition } from './described-type.js';
import { importType } from './fortran.js';
import { arrayPart, blocks, copies, padded, resize, type Shape } from './layout/shape.js';
import { type Span, type SpanOptions, spanOver } from './span.js';
import { TypeHandle } from './type-handle.js';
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
export class Datatype<V = unknown> extends TypeHandle {
  /** Only for TypeScript's inference: never set. */
  declare readonly valueType?: V;
  /** @internal */
  constructor(define: (self: Datatype) => Definition) {
    super(define);
    // Buffers are checked against these getters, so nothing may hide them. Subclasses close themselves.
    if (new.target === Datatype) Object.seal(this);
  }

  /** The type behind a handle from `toFortran()` or from other native code, which keeps its own handle. */
  static fromFortran(id: number): Datatype {
    return importType(id);
  }

  /** A type of the same numbers in another shape, which keeps `call`. Works after `free()` too. @internal */
  derive<T>(call: BuilderCall, shape: Shape, isOwn = true): Datatype<T> {
    const { element, unit } = this;
    const name = unit === undefined ? call.combiner : `${call.combiner} of ${unit.name}`;
    return new Datatype(() => ({
      name,
      shape: padded(shape),
      contents: Object.assign(call, { type: this }),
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

  /** A buffer of this type in `array`'s memory. Throws if any of its bytes would lie outside. */
  over<A extends TypedArray>(array: A, options?: SpanOptions): Span<A, V> {
    return spanOver(this.usable(), array, options);
  }
}
