// Ops combine plain arrays of one type, so other layouts are viewed or copied as such.
import { ops } from '../binding/ops.js';
import { assertRunning } from '../runtime/state.js';
import { BasicType } from './basic.js';
import type { Datatype } from './datatype.js';
import { repeat } from './layout/layout.js';
import { copyBytes } from './layout/move.js';
import { identityOf, type Reducer } from './op.js';
import type { RecordType } from './record/record.js';
import type { RecordArray } from './record/record-array.js';
import { arrayRegion, type Region, regionOf, temporaryRegion } from './region.js';
import { isComplex, isPair } from './types.js';
import { combineWith } from './user-op.js';

/** The most elements that one call to MPI combines, in a buffer that has to be taken in parts. */
export const OPERANDS_PER_CALL = 2 ** 27;

/** What `op` combines in a buffer of `type`: records for a function and for MPI's own records, else numbers. */
export function operandTypeOf(op: unknown, type: Datatype): Datatype {
  const { unit, element } = type;
  const operand = typeof op !== 'string' || unit?.isPredefined ? (unit ?? element) : (element ?? unit);
  if (operand !== undefined) return operand;
  throw new TypeError(`Expected elements of one number or record type for an op but received ${type.name}`);
}

/** `region` as an array of `operand`, not copied; undefined if it is not laid out as one. */
export function viewAs(region: Region, operand: Datatype): Region | undefined {
  if (region.view === region.source && region.type === operand) return region;
  const { type, buffer, start, size } = region;
  if (start % operand.shape.alignment !== 0) return undefined;
  if (operand instanceof BasicType) {
    return region.layout.dense
      ? regionOf(new operand.ArrayType(buffer, start, size / operand.size), 'buf')
      : undefined;
  }
  return type.shape.layout === operand.shape.layout && type.extent === operand.extent ? region : undefined;
}

/** A temporary for the data of `region`, as an array of `operand`. */
export const roomFor = (region: Region, operand: Datatype): Region =>
  temporaryRegion(operand, region.size / operand.size);

/** A copy of `region`, as an array of `operand`. */
export function copyAs(region: Region, operand: Datatype): Region {
  const copy = roomFor(region, operand);
  region.copyTo(copy);
  return copy;
}

/** Sets each element of `right` to `left op right`. Both are arrays of one operand type. */
export function combine(reducer: Reducer, left: Region, right: Region): void {
  if (reducer.fn !== undefined) {
    combineWith(reducer.fn, right.type, right.count, left.place, right.place);
    return;
  }
  assertRunning();
  for (let start = 0; start < right.count; start += OPERANDS_PER_CALL) {
    const count = Math.min(OPERANDS_PER_CALL, right.count - start);
    const part = (region: Region): Region => (count === right.count ? region : region.slice(start, count));
    ops.reduceLocal(part(left).view, part(right).view, count, right.typeId, reducer.id);
  }
}

/** Fills an array of operands with what the built-in op `name` leaves any element unchanged by. */
export function fillIdentity(region: Region, name: string): void {
  const type = region.type.unit as Datatype;
  if (type instanceof BasicType) {
    (region.view as Float64Array).fill(identityOf(name, type) as number);
    return;
  }
  const { value, index } = (type as RecordType).fields as Record<string, BasicType>;
  const one = arrayRegion(type, 1);
  const record = one.source as RecordArray<object>;
  if (isComplex(type)) record.set(0, { re: name === 'prod' ? 1 : 0, im: 0 });
  if (isPair(type)) record.set(0, { value: identityOf(name.slice(0, 3), value), index: index.range[1] });
  copyBytes(repeat(one.layout, region.count, 0), one.place, region.layout, region.place);
}
