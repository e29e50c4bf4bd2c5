// The loop that watches one element, compiled for each type and comparison: in a shared one, every read is converted.
import { compile } from '../codegen/compile.js';
import type { BasicType } from '../datatype/basic.js';
import type { TypedArray } from '../datatype/typed-array.js';
import { outOfRange } from '../runtime/arguments.js';

/** How `waitUntil` compares an element with a value. */
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=';

const COMPARISONS: readonly Comparison[] = ['==', '!=', '<', '<=', '>', '>='];

type Value = number | bigint;

/** Reads element `i` up to `reads` times, and returns it as soon as it compares with `value` as asked. */
export type Watch = (array: TypedArray, i: number, value: Value, reads: number) => Value | undefined;

/** The loop for elements of `type`. Throws if `comparison` is none. */
export function watchFor(type: BasicType, comparison: unknown): Watch {
  const operator = COMPARISONS.find((known) => known === comparison);
  if (operator === undefined) throw outOfRange('comparison', `one of ${COMPARISONS.join(', ')}`, comparison);
  return compile(
    `watch ${type.ArrayType.name} ${operator}`,
    () => `(array, i, value, reads) => {
      for (; reads > 0; reads--) {
        const seen = array[i];
        if (seen ${operator} value) return seen;
      }
    }`,
  );
}
