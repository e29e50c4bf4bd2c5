// The checked memory of spans and record arrays, and new memory for any element type.
import { fresh } from './allocation.js';
import { type MpiBuffer, newRegion, Region, temporaryNumbers } from './array-region.js';
import { BasicType, basicTypeOf, basicTypes } from './basic.js';
import type { Datatype } from './datatype.js';
import { type Layout, sequence, squeezed } from './layout/layout.js';
import { copyBytes } from './layout/move.js';
import { overlapsItself } from './layout/overlap.js';
import { resize } from './layout/shape.js';
import { RecordType } from './record/record.js';
import { RecordArray } from './record/record-array.js';
import { Placed, type Placement, Span } from './span.js';
import { byteLengthOf, byteOffsetOf, lengthOf } from './typed-array.js';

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
    const { buffer, origin, count, type } = placement;
    super(new Uint8Array(buffer, origin, 0), count, type, buffer);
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

/** Room of the library's own for `count` elements of a number or record type, with any contents. */
export function temporaryRegion(type: Datatype, count: number): Region {
  return type instanceof BasicType ? temporaryNumbers(type, count) : arrayRegion(type, count);
}
