// The typed arrays of matrices. Their kind travels as the name of their constructor.
import { compile } from '../../codegen/compile.js';
import { basicTypes } from '../../datatype/basic.js';
import {
  kindOf,
  stableBufferOf,
  type TypedArray,
  type TypedArrayConstructor,
} from '../../datatype/typed-array.js';
import { temporary } from '../../distributed/temporary.js';
import { checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import type { Reduction } from './range.js';

const constructorOf = (kind: string) =>
  (globalThis as unknown as Record<string, TypedArrayConstructor>)[kind];

export const bytesPerElement = (kind: string): number => constructorOf(kind).BYTES_PER_ELEMENT;

/** A new array of zeros. */
export function newArray(kind: string, length: number): TypedArray {
  const byteLength = length * bytesPerElement(kind);
  // Doubles, because a byte array stops at 4 GiB on Node 20.
  const type = byteLength % 8 === 0 ? basicTypes.float64 : basicTypes.uint8;
  return new (constructorOf(kind))(temporary<TypedArray>(type, byteLength / type.size).buffer);
}

/** The memory of `array`, as elements of another kind. */
export const viewAs = (kind: string, array: TypedArray): TypedArray =>
  new (constructorOf(kind))(array.buffer, array.byteOffset, array.byteLength / bytesPerElement(kind));

export function copyOf(array: TypedArray): TypedArray {
  const copy = newArray(kindOf(array) as string, array.length);
  copy.set(array as never);
  return copy;
}

/** Checks a typed array, and returns its kind. */
export function checkArray(array: unknown, name: string): string {
  const kind = kindOf(array);
  if (kind === undefined) throw invalid(name, 'a typed array', array);
  stableBufferOf(array as TypedArray, name);
  return kind;
}

/** Checks the parts of a matrix, and returns its kind. */
export function checkMatrix(data: unknown, rows: unknown, cols: unknown): string {
  const kind = checkArray(data, 'data');
  const area = checkInteger(rows, 'rows') * checkInteger(cols, 'cols');
  const { length } = data as TypedArray;
  if (length !== area) throw outOfRange('the length of data', `${rows} × ${cols} = ${area}`, length);
  return kind;
}

// A NaN wins, as it does in Math.min, which takes no bigints.
const STEPS = { add: 'x + y', min: 'y < x || y !== y ? y : x', max: 'y > x || y !== y ? y : x' };

/** Combines `operand` into `into`, element by element. */
export function reduceInto(op: Reduction, into: TypedArray, operand: TypedArray): void {
  const source = () => `function (into, operand) {
    for (let i = 0; i < operand.length; i++) {
      const x = into[i], y = operand[i];
      into[i] = ${STEPS[op]};
    }
  }`;
  compile<(...args: unknown[]) => void>(`tiles ${op} ${kindOf(into)}`, source)(into, operand);
}
