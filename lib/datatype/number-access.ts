// One element of an array of any number type. V8 inlines an index only where it has seen at most four kinds of
// array, so each size has a place of its own. A DataView will not do: it may tear a number that another rank watches.
import { compile } from '../codegen/compile.js';
import type { BasicType } from './basic.js';
import type { TypedArray } from './typed-array.js';

/** Stores a checked number into an array of `type`. */
export function writeNumber(
  array: TypedArray,
  index: number,
  { size }: BasicType,
  value: number | bigint,
): void {
  if (size === 4) array[index] = value;
  else if (size === 8) array[index] = value;
  else array[index] = value;
}

/** Loads a number from an array of `type`. */
export function readNumber(array: TypedArray, index: number, { size }: BasicType): number | bigint {
  if (size === 4) return array[index];
  if (size === 8) return array[index];
  return array[index];
}

/** Copies `count` numbers, first to last. */
export type CopyLoop = (from: TypedArray, start: number, to: TypedArray, at: number, count: number) => void;

/** That loop for arrays of `type` alone: in a shared one, each number is converted. None if it could change a bit. */
export function copyLoopOf({ ArrayType }: BasicType): CopyLoop | undefined {
  // A float32 passes through a double, which makes a signalling NaN quiet.
  if (ArrayType === (Float32Array as unknown)) return undefined;
  return compile(
    `copy ${ArrayType.name}`,
    () => '(from, start, to, at, count) => { for (let i = 0; i < count; i++) to[at + i] = from[start + i]; }',
  );
}
