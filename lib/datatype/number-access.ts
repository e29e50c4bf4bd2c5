// One element of an array of any number type. V8 inlines an index only where it has seen at most four kinds of
// array, so each size has a place of its own. A DataView will not do: it may tear a number that another rank watches.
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
