// Checks where a one-sided call lands, against the target's window, before MPI sees it.
import { INT_MAX } from '../binding/constants.js';
import type { Target } from '../binding/one-sided.js';
import { BasicType, basicTypes } from '../datatype/basic.js';
import { checkDatatype, type Datatype } from '../datatype/datatype.js';
import { overlapsItself } from '../datatype/layout/overlap.js';
import { repeatAlike } from '../datatype/layout/signature.js';
import type { Region } from '../datatype/region.js';
import { badNumber, checkInteger, invalid, outOfRange } from '../runtime/arguments.js';
import type { Allocation } from './allocation.js';
import type { DynamicExposure } from './dynamic.js';

/** Memory that a rank has attached to a dynamic window. It can be sent to other ranks, and holds until `detach`. */
export interface AttachedRegion {
  /** Names the memory among its rank's in this window. It is not a pointer, and is not used again. */
  readonly address: bigint;
  readonly byteLength: number;
  /** The rank that attached it. */
  readonly rank?: number;
  /** The name of its number type, if it has one. */
  readonly type?: string;
}

/** Where a one-sided call lands. */
export interface TargetOptions {
  /** The layout at the target. By default the elements are adjacent there. */
  targetType?: Datatype;
  /** How many of `targetType`. By default, as many as the buffer fills. */
  targetCount?: number;
  /** On a dynamic window, the memory that the offset counts from and is checked against. */
  region?: AttachedRegion;
}

/** The memory that a call may touch at its target. */
export interface Area {
  /** The displacement of its start. */
  readonly start: number;
  readonly byteLength: number;
  /** The bytes that an offset counts in; undefined for those of the call's own elements. */
  readonly unit: number | undefined;
  /** Its elements; undefined for plain bytes, which take any type. */
  readonly type: Datatype | undefined;
}

/** Checks the region that a call on a dynamic window names. */
function checkRegion(region: unknown, rank: number, exposure: DynamicExposure): Area {
  if (typeof region !== 'object' || region === null)
    throw invalid('region', "the result of the target's attach()", region);
  const { address, byteLength, rank: owner, type } = region as AttachedRegion;
  if (owner !== undefined && owner !== rank)
    throw outOfRange('rank', `${owner}, which attached the region,`, rank);
  const id = checkInteger(typeof address === 'bigint' ? Number(address) : address, 'region.address');
  const length = checkInteger(byteLength, 'region.byteLength');
  const named =
    typeof type === 'string' && Object.hasOwn(basicTypes, type) ? basicTypes[type as 'byte'] : undefined;
  const start = exposure.claim(rank, id, length);
  return { start, byteLength: length, unit: named?.extent, type: named && typed(named) };
}

const typed = (type: Datatype): Datatype | undefined =>
  type === basicTypes.byte || type === basicTypes.uint8 ? undefined : type;

/** A checked target. */
export class Landing implements Target {
  declare readonly rank: number;
  declare readonly displacement: number;
  declare readonly count: number;
  declare readonly type: Datatype;

  constructor(rank: number, displacement: number, count: number, type: Datatype) {
    this.rank = rank;
    this.displacement = displacement;
    this.count = count;
    this.type = type;
  }

  get typeId(): number {
    return this.type.id;
  }
}

/** Whether two types are made of the same numbers, in the same order. */
export function sameNumbers(a: Datatype, b: Datatype): boolean {
  if (a.element !== undefined && a.element === b.element) return true;
  return (
    a.size === 0 || b.size === 0 || (isByte(a) && isByte(b)) || repeatAlike(a.shape.layout, b.shape.layout)
  );
}

const isByte = (type: Datatype): boolean => type.element !== undefined && typed(type.element) === undefined;

function assertSameNumbers(expected: Datatype, actual: Datatype, name: string): void {
  if (sameNumbers(expected, actual)) return;
  throw new TypeError(
    `Expected ${(expected.unit ?? expected).name} elements for ${name} but received ${actual.name}`,
  );
}

/** The sizes and element type of one window on every rank. */
export class Targets {
  private readonly lengths: Float64Array;
  private readonly type: Datatype;
  /** `type`, where an offset in its elements is all that names a place. */
  private readonly ownType: Datatype | undefined;
  private readonly unit: number;
  private readonly isDynamic: boolean;
  private readonly exposure: Allocation['exposure'];

  constructor({ lengths, type, flavor, exposure }: Allocation) {
    this.exposure = exposure;
    this.lengths = lengths;
    this.type = type;
    this.unit = type.extent;
    this.isDynamic = flavor === 'dynamic';
    this.ownType = this.isDynamic ? undefined : type;
  }

  /** The number of elements in the window of `rank`. */
  lengthOf(rank: number): number {
    return this.lengths[rank];
  }

  /** The memory of `rank` that a call may touch. */
  areaOf(rank: number, region: unknown): Area {
    if (this.isDynamic) return checkRegion(region, rank, this.exposure as DynamicExposure);
    if (region !== undefined) throw invalid('region', 'nothing, as the window is not dynamic,', region);
    return { start: 0, byteLength: this.lengths[rank] * this.unit, unit: this.unit, type: typed(this.type) };
  }

  /** Whether `count` elements of `type` are the window's own, and fit at `offset` on a rank that exists. */
  fit(type: Datatype, count: number, rank: unknown, offset: unknown): boolean {
    return (
      type === this.ownType &&
      Number.isInteger(rank) &&
      Number.isInteger(offset) &&
      (offset as number) >= 0 &&
      (offset as number) + count <= this.lengths[rank as number]
    );
  }

  /** The same for a typed array of any kind, in a window of plain bytes. */
  fitAsBytes(origin: Region, rank: unknown, offset: unknown): boolean {
    const { type } = this;
    return (
      origin.source === origin.view && typed(type) === undefined && this.fit(type, origin.size, rank, offset)
    );
  }

  /** Checks where the data of `origin` land in `area`. `writes` says whether the call changes the target. */
  of(
    origin: Region,
    rank: number,
    offset: unknown,
    area: Area,
    options: TargetOptions,
    writes: boolean,
  ): Landing {
    const { targetType, targetCount } = options;
    const bytes = origin.count * origin.type.size;
    let type: Datatype;
    if (targetType === undefined) {
      type = area.type ?? origin.type.unit ?? origin.type;
      assertSameNumbers(type, origin.type, 'buf');
    } else {
      type = checkDatatype(targetType, 'targetType');
      assertSameNumbers(type, origin.type, 'buf');
      if (area.type instanceof BasicType) assertSameNumbers(area.type, type, 'targetType');
    }
    const count =
      targetCount === undefined ? bytes && bytes / type.size : checkInteger(targetCount, 'targetCount');
    if (!Number.isInteger(count) || count * type.size !== bytes) {
      throw new RangeError(
        `Expected targetCount elements of ${type.name} to hold the ${bytes} bytes of buf, but each has ${type.size}`,
      );
    }
    if (writes && overlapsItself(type.layoutOf(count)))
      throw invalid('targetType', 'a layout that does not overlap itself', targetType);
    return this.within(area, rank, offset, count, type);
  }

  /** Checks that `count` elements of `type` at `offset` lie in `area`. */
  within(area: Area, rank: number, offset: unknown, count: number, type: Datatype): Landing {
    if (!Number.isInteger(offset) || (offset as number) < 0)
      throw badNumber('offset', 'an integer of at least 0', offset);
    const step = area.unit ?? type.unit?.extent ?? 1;
    const at = (offset as number) * step;
    const { low, high, size } = type.layoutOf(count);
    if (at > area.byteLength || (size > 0 && (at + low < 0 || at + high > area.byteLength))) {
      throw new RangeError(
        `Expected offset ${offset} and its data to lie within the ${area.byteLength} bytes of rank ${rank}'s ` +
          `${this.isDynamic ? 'region' : 'window'}, but they take bytes ${at + low} to ${at + high}`,
      );
    }
    const displacement = this.isDynamic ? area.start + at : (offset as number);
    return count > INT_MAX
      ? new Landing(rank, displacement, 1, type.times(count))
      : new Landing(rank, displacement, count, type);
  }
}
