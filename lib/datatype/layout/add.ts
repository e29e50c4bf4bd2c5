// Sums into evenly spaced numbers where they lie, which saves gathering them and putting them back.
import type { BasicType } from '../basic.js';
import { lengthOf, type TypedArray } from '../typed-array.js';
import { isShift, type Layout } from './layout.js';
import { MAX_FIXED_STEP, MAX_WORD_STEP, runLoop, Spread, wordLoop } from './move-loops.js';
import type { Place } from './place.js';

/** Fewer numbers do not pay for finding a loop. */
const LEAST_NUMBERS = 64;
/** A loop over words reaches no further. */
const MOST_WORDS = 2 ** 30;

/** Adds the array `addend` of `type` to the numbers of `layout` at `to`, if those are evenly spaced. Says whether it did. */
export function addsSpaced(addend: TypedArray, type: BasicType, layout: Layout, to: Place): boolean {
  const spaced = isShift(layout) ? layout.children[0] : layout;
  const { size, ArrayType } = type;
  if (spaced.kind !== 'repeat' || spaced.child.size !== size || spaced.count < LEAST_NUMBERS) return false;
  const step = spaced.stride / size;
  const start = to.byteOffset + layout.low;
  const length = (layout.high - layout.low) / size;
  if (
    !Number.isInteger(step) ||
    step < 1 ||
    step > MAX_WORD_STEP ||
    start % size !== 0 ||
    length > MOST_WORDS
  )
    return false;
  const fixedStep = step <= MAX_FIXED_STEP ? step : 0;
  const loop = wordLoop(ArrayType.name, { spread: Spread.to, isListed: false, fixedStep, operator: '+=' });
  runLoop(loop, addend, new ArrayType(to.buffer, start, length), 0, 0, 1, step, lengthOf(addend), undefined);
  return true;
}
