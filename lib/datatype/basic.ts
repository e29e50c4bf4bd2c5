import { type PredefinedType, predefinedTypeId } from '../binding/datatypes.js';
import { checkInteger, invalid, outOfRange } from '../runtime/arguments.js';
import { onHugePages } from './allocation.js';
import { Datatype } from './datatype.js';
import { run } from './layout/layout.js';
import { kindOf, type TypedArray, type TypedArrayConstructor } from './typed-array.js';

/** What one element of `A` is. */
export type ScalarOf<A extends TypedArray> = A extends BigInt64Array | BigUint64Array ? bigint : number;

/** A number type, with the typed array that holds it. No call is collective. */
export class BasicType<A extends TypedArray = TypedArray> extends Datatype<ScalarOf<A>> {
  /** The constructor of this type's arrays. */
  readonly ArrayType: TypedArrayConstructor<A>;
  /** Which arithmetic MPI has for it; `'opaque'` is none. @internal */
  readonly kind: 'float' | 'int' | 'uint' | 'opaque';
  /** Whether elements are bigints. @internal */
  readonly isBigInt: boolean;
  /** The least and greatest value of an element. @internal */
  readonly range: readonly [number, number] | readonly [bigint, bigint];
  /** The range's ends as numbers, which V8 compares inline. */
  private readonly least: number;
  private readonly greatest: number;

  /** @internal */
  constructor(
    name: string,
    kind: BasicType['kind'],
    ArrayType: TypedArrayConstructor<A>,
    wireName = name as PredefinedType,
  ) {
    super((self) => {
      const [element, size] = [self as BasicType, ArrayType.BYTES_PER_ELEMENT];
      const shape = { layout: run(element, 1, size), lb: 0, ub: size, explicit: false, alignment: size };
      return {
        name,
        shape,
        contents: { combiner: 'named' },
        element,
        unit: self,
        id: predefinedTypeId(wireName),
      };
    });
    this.ArrayType = ArrayType;
    this.kind = kind;
    this.isBigInt = this.size === 8 && kind !== 'float';
    const values = 1n << BigInt(8 * this.size);
    const least = kind === 'int' ? -values / 2n : 0n;
    const greatest = least + values - 1n;
    if (kind === 'float') this.range = [-Infinity, Infinity];
    else this.range = this.isBigInt ? [least, greatest] : [Number(least), Number(greatest)];
    this.least = Number(this.range[0]);
    this.greatest = Number(this.range[1]);
    Object.freeze(this);
  }

  /** A new array of `length` zeros. */
  array(length: number): A {
    return onHugePages(new this.ArrayType(checkInteger(length, 'length')), length * this.size);
  }

  /** Returns `value` as an element of this type. An integer type must hold it exactly. @internal */
  checkScalar(value: unknown, name: string): ScalarOf<A> {
    if (typeof value === 'number' && !this.isBigInt) {
      const fits =
        this.kind === 'float' || (Number.isInteger(value) && value >= this.least && value <= this.greatest);
      if (fits) return value as ScalarOf<A>;
    }
    return this.convertScalar(value, name);
  }

  private convertScalar(value: unknown, name: string): ScalarOf<A> {
    if (typeof value === 'number') {
      if (this.isBigInt && Number.isSafeInteger(value) && value >= this.least)
        return BigInt(value) as ScalarOf<A>;
    } else if (typeof value !== 'bigint' || this.kind === 'float') {
      throw invalid(name, this.isBigInt ? 'a bigint' : 'a number', value);
    } else if (this.isBigInt) {
      if ((this.kind === 'int' ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) === value) {
        return value as ScalarOf<A>;
      }
    } else if (value >= this.range[0] && value <= this.range[1]) {
      return Number(value) as ScalarOf<A>;
    }
    throw outOfRange(name, `an integer that ${this.name} holds exactly`, value);
  }
}

/** The number types. */
export const basicTypes = Object.freeze({
  int8: new BasicType<Int8Array>('int8', 'int', Int8Array),
  uint8: new BasicType<Uint8Array>('uint8', 'uint', Uint8Array),
  int16: new BasicType<Int16Array>('int16', 'int', Int16Array),
  uint16: new BasicType<Uint16Array>('uint16', 'uint', Uint16Array),
  int32: new BasicType<Int32Array>('int32', 'int', Int32Array),
  uint32: new BasicType<Uint32Array>('uint32', 'uint', Uint32Array),
  int64: new BasicType<BigInt64Array>('int64', 'int', BigInt64Array),
  uint64: new BasicType<BigUint64Array>('uint64', 'uint', BigUint64Array),
  float32: new BasicType<Float32Array>('float32', 'float', Float32Array),
  float64: new BasicType<Float64Array>('float64', 'float', Float64Array),
  byte: new BasicType<Uint8Array>('byte', 'uint', Uint8Array),
  address: new BasicType<BigInt64Array>('address', 'int', BigInt64Array),
});

// Newer Nodes have half-precision arrays, for which MPI has no type. They travel as their bits.
const { Float16Array } = globalThis as { Float16Array?: TypedArrayConstructor };
const float16 = Float16Array && new BasicType('float16', 'opaque', Float16Array, 'uint16');

/** The type of a typed array's elements; undefined for any other value. */
export function basicTypeOf<A extends TypedArray>(array: A): BasicType<A>;
export function basicTypeOf(value: unknown): BasicType | undefined;
export function basicTypeOf(value: unknown): BasicType | undefined {
  switch (kindOf(value)) {
    case 'Float64Array':
      return basicTypes.float64;
    case 'Uint8Array':
    case 'Uint8ClampedArray':
      return basicTypes.uint8;
    case 'Int32Array':
      return basicTypes.int32;
    case 'Float32Array':
      return basicTypes.float32;
    case 'BigInt64Array':
      return basicTypes.int64;
    case 'Uint32Array':
      return basicTypes.uint32;
    case 'BigUint64Array':
      return basicTypes.uint64;
    case 'Int16Array':
      return basicTypes.int16;
    case 'Uint16Array':
      return basicTypes.uint16;
    case 'Int8Array':
      return basicTypes.int8;
    case 'Float16Array':
      return float16;
    default:
      return undefined;
  }
}
