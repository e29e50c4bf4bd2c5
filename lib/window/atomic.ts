import { Access, accessAlike, Completion, Sync } from '../binding/one-sided.js';
import { BasicType, basicTypes, type ScalarOf } from '../datatype/basic.js';
import { readNumber, writeNumber } from '../datatype/number-access.js';
import { locate, type Region, regionOf, writableRegionOf } from '../datatype/region.js';
import type { TypedArray } from '../datatype/typed-array.js';
import { invalid, outOfRange } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import { Accessible, type AccumulateOp, checkAccumulateOp, issue } from './accessible.js';
import type { Elements, ElementType } from './elements.js';
import { type AttachedRegion, Landing } from './target.js';

/** Options of the atomic calls on one element. */
export interface AtomicOptions {
  /** On a dynamic window, the memory that the offset counts from. */
  region?: AttachedRegion;
  /** The element's type, where the window or region holds plain bytes. */
  type?: BasicType;
}

/** Takes the old value, by the next flush or the epoch's end. Needed outside a lock. */
export interface AtomicOut extends AtomicOptions {
  out: TypedArray;
}

/** One element of `A`. A dynamic window's is that of the value. */
type Value<A, V> = A extends TypedArray
  ? Uint8Array extends A
    ? V extends bigint
      ? bigint
      : number
    : ScalarOf<A>
  : never;

/** The operands of one atomic call: the new value, 8 bytes on the expected one, and 8 further the result. */
class Cell {
  readonly type: BasicType;
  readonly origin: Region;
  readonly result: Region;
  private readonly values: TypedArray;

  constructor(type: BasicType) {
    const memory = new ArrayBuffer(24);
    this.type = type;
    this.values = new type.ArrayType(memory);
    this.origin = locate(regionOf(new type.ArrayType(memory, 0, 1), 'value'));
    this.result = locate(regionOf(new type.ArrayType(memory, 16, 1), 'value'));
  }

  store(value: unknown, name: string, index: number): void {
    writeNumber(this.values, index, this.type, this.type.checkScalar(value, name));
  }

  get fetched(): number | bigint {
    return readNumber(this.result.view, 0, this.type);
  }
}

/** For calls that are complete on return. */
const sharedCells = new Map<BasicType, Cell>();

function sharedCell(type: BasicType): Cell {
  if (!sharedCells.has(type)) sharedCells.set(type, new Cell(type));
  return sharedCells.get(type) as Cell;
}

/** MPICH cannot compare floats, so their bits are compared. */
const bitsOf = (type: BasicType): BasicType =>
  type.kind !== 'float' ? type : type.size === 8 ? basicTypes.int64 : basicTypes.int32;

/** A window's atomic calls on one element. None is collective. */
export abstract class Atomic<A extends Elements> extends Accessible {
  /** The type of the window's elements. */
  abstract readonly type: ElementType<A>;
  /** The checked op and the cell of the last call, which the next is likely to repeat. */
  #last: { type: BasicType; op: unknown; opId: number; cell: Cell } | undefined;

  /** Combines `value` into one element. Under a lock it returns the old value, and is complete on return. */
  fetchAndOp<V extends number | bigint>(
    value: V,
    rank: number,
    offset: number,
    op: AccumulateOp,
    options?: AtomicOptions,
  ): Value<A, V>;
  fetchAndOp(
    value: number | bigint,
    rank: number,
    offset: number,
    op: AccumulateOp,
    options: AtomicOut,
  ): undefined;
  fetchAndOp(
    value: unknown,
    rank: number,
    offset: number,
    op: unknown,
    options?: Partial<AtomicOut>,
  ): unknown {
    // The short way is for a call like the last one, under a lock.
    const last = this.#last;
    if (options !== undefined || last === undefined || last.op !== op)
      return this.#atomic(Access.fetchAndOp, value, value, rank, offset, op, options);
    const { exposure } = this;
    const { cell } = last;
    if (
      !exposure.epochs.isPassive ||
      !this.targets.fit(cell.type, 1, rank, offset) ||
      cell.result.address === 0
    )
      return this.#atomic(Access.fetchAndOp, value, value, rank, offset, op, options);
    cell.store(value, 'value', 0);
    exposure.epochs.admit(rank);
    try {
      const { id } = exposure;
      accessAlike(
        Completion.onReturn,
        id,
        Access.fetchAndOp,
        cell.origin,
        rank,
        offset,
        last.opId,
        cell.result.address,
      );
    } catch (error) {
      throw exposure.handle(error);
    }
    return cell.fetched;
  }

  /** Stores `value` if the element has the bits of `expected`. Gives the old value as `fetchAndOp` does. */
  compareAndSwap<V extends number | bigint>(
    expected: V,
    value: V,
    rank: number,
    offset: number,
    options?: AtomicOptions,
  ): Value<A, V>;
  compareAndSwap(
    expected: number | bigint,
    value: number | bigint,
    rank: number,
    offset: number,
    options: AtomicOut,
  ): undefined;
  compareAndSwap(
    expected: unknown,
    value: unknown,
    rank: number,
    offset: number,
    options?: Partial<AtomicOut>,
  ): unknown {
    return this.#atomic(Access.compareAndSwap, expected, value, rank, offset, 'replace', options);
  }

  #land(
    value: unknown,
    rank: number,
    offset: unknown,
    region: unknown,
    given: unknown,
    out: Region | undefined,
  ): Landing {
    const area = this.targets.areaOf(rank, region);
    const isBare = region !== undefined && area.unit === undefined;
    const guess = typeof value === 'bigint' ? basicTypes.int64 : basicTypes.float64;
    const type = given ?? area.type ?? (isBare ? (out?.type ?? guess) : basicTypes.uint8);
    if (!(type instanceof BasicType) || (area.type !== undefined && type !== area.type)) {
      throw invalid('type', "the window's number type", type);
    }
    const landing = this.targets.within(area, rank, offset, 1, type);
    // Only in plain bytes can an offset fall between elements.
    if (area.type === undefined && landing.displacement % type.size !== 0)
      throw outOfRange('offset', `a multiple of ${type.size}`, offset);
    return landing;
  }

  #atomic(
    kind: Access,
    expected: unknown,
    value: unknown,
    rank: number,
    offset: unknown,
    op: unknown,
    options: Partial<AtomicOut> | undefined,
  ): unknown {
    const { out, region, type: given } = checkOptions(options, 'out', 'region', 'type');
    this.checkRank(rank);
    const room = out === undefined ? undefined : writableRegionOf(out, 'out');
    const landing =
      options === undefined && this.type instanceof BasicType && this.targets.fit(this.type, 1, rank, offset)
        ? new Landing(rank, offset as number, 1, this.type)
        : this.#land(value, rank, offset, region, given, room);
    const type = landing.type as BasicType;
    let last = this.#last;
    if (last === undefined || last.type !== type || last.op !== op) {
      last = { type, op, opId: checkAccumulateOp(op, type), cell: sharedCell(type) };
      this.#last = last;
    }
    if (room !== undefined && (room.type !== type || room.count === 0))
      throw invalid('out', `an array of ${type.name}`, out);
    const cell = room === undefined ? last.cell : new Cell(type);
    cell.store(value, 'value', 0);
    const isSwap = kind === Access.compareAndSwap;
    if (isSwap) cell.store(expected, 'expected', 8 / type.size);
    const target = isSwap ? new Landing(rank, landing.displacement, 1, bitsOf(type)) : landing;

    const { exposure } = this;
    if (room === undefined && !exposure.epochs.isPassive) {
      throw exposure.epochs.refusal(
        'An atomic call returns its value only under a lock. In other epochs, pass {out}',
      );
    }
    exposure.epochs.admit(rank);
    issue(
      exposure,
      room === undefined ? Completion.onReturn : Completion.byEpoch,
      0,
      kind,
      cell.origin,
      room ?? cell.result,
      target,
      last.opId,
    );
    if (room !== undefined) {
      this.hold(exposure, rank, cell.origin, room);
      return undefined;
    }
    // This gives up the claim on the region.
    if (region !== undefined) exposure.synchronize(Sync.flush, rank);
    return cell.fetched;
  }
}
