import { type BasicType, basicTypes } from './basic.js';
import { type Region, temporaryRegion } from './region.js';

/** A single value. A number travels as float64, a bigint as int64, a boolean as one byte. */
export type Scalar = number | bigint | boolean;

/** The array in which scalars like `S` are gathered. */
export type ArrayOfScalar<S extends Scalar> = S extends number
  ? Float64Array
  : S extends bigint
    ? BigInt64Array
    : Uint8Array;

/** `S` without its literal value, which a reduction changes. */
export type Widened<S extends Scalar> = S extends number ? number : S extends bigint ? bigint : boolean;

/** Whether `value` is a scalar. */
export function isScalar(value: unknown): value is Scalar {
  return typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
}

/** One-element regions for each type of scalar. Memory that MPI can address is slow to allocate. */
class Cells {
  private readonly spare: Region[] = [];
  private readonly type: BasicType;

  constructor(type: BasicType) {
    this.type = type;
  }

  take(): Region {
    return this.spare.pop() ?? temporaryRegion(this.type, 1);
  }

  give(cell: Region): void {
    if (this.spare.length < 64) this.spare.push(cell);
  }
}

const numbers = new Cells(basicTypes.float64);
const bigints = new Cells(basicTypes.int64);
const booleans = new Cells(basicTypes.uint8);

/** A one-element region that holds `value`. `closeCell` reads it and recycles it. */
export function openCell(value: Scalar, name: string): Region {
  if (typeof value === 'number') {
    const cell = numbers.take();
    (cell.view as Float64Array)[0] = value;
    return cell;
  }
  if (typeof value === 'bigint') {
    const checked = basicTypes.int64.checkScalar(value, name);
    const cell = bigints.take();
    (cell.view as BigInt64Array)[0] = checked;
    return cell;
  }
  const cell = booleans.take();
  (cell.view as Uint8Array)[0] = value ? 1 : 0;
  return cell;
}

/** The value in a cell that MPI is done with. */
export function closeCell(cell: Region): Scalar {
  if (cell.type === basicTypes.float64) {
    numbers.give(cell);
    return (cell.view as Float64Array)[0];
  }
  if (cell.type === basicTypes.int64) {
    bigints.give(cell);
    return (cell.view as BigInt64Array)[0];
  }
  booleans.give(cell);
  return (cell.view as Uint8Array)[0] !== 0;
}
