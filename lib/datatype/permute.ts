import { INT_MAX } from '../binding/constants.js';
import { compile } from '../codegen/compile.js';
import { scratchArray } from './allocation.js';
import { ITEMS_PER_CALL } from './layout/move-loops.js';
import type { Region } from './region.js';
import { Span } from './span.js';
import { byteOffsetOf, type TypedArray, type TypedArrayConstructor } from './typed-array.js';

type Loop = (
  from: TypedArray,
  to: TypedArray,
  buckets: Int32Array,
  next: Int32Array | Float64Array,
  begin: number,
  end: number,
) => void;

/** Integer words carry every bit, which floats do not promise for NaN. */
const WORDS: TypedArrayConstructor[] = [Int32Array, Int16Array, Int8Array];
/** Up to so many words of an element are moved without a loop. */
const UNROLLED = 16;

/** `length` zeros that can each count up to `most`. */
export const counters = (length: number, most: number): Int32Array | Float64Array =>
  most > INT_MAX ? new Float64Array(length) : scratchArray(Int32Array, length);

/** Moves elements of `width` words of `bytes` bytes. */
function groupingLoop(bytes: number, width: number): Loop {
  const move = (k: number | 'k'): string => `to[at + ${k}] = from[i * ${width} + ${k}];`;
  return compile<Loop>(
    `group ${bytes} ${width}`,
    () => `(from, to, buckets, next, begin, end) => {
      for (let i = begin; i < end; i++) {
        const at = next[buckets[i]]++ * ${width};
        ${width > UNROLLED ? `for (let k = 0; k < ${width}; k++) ${move('k')}` : Array.from({ length: width }, (_, k) => move(k)).join(' ')}
      }
    }`,
  );
}

let last: { Words: TypedArrayConstructor; width: number; loop: Loop } | undefined;

/**
 * A temporary copy of `region` with its elements in the order of their buckets, stably. `starts` holds each
 * bucket's first position in the copy.
 */
export function groupByBucket(region: Region, buckets: Int32Array, starts: readonly number[]): Region {
  // A span's clone has its elements side by side, as arrays have.
  const elements = region.source instanceof Span ? region.clone() : region;
  const { count } = region;
  const grouped = elements.temporary(count);
  if (region.size === 0) return grouped;
  const { extent } = elements.type;
  const offset = byteOffsetOf(elements.view);
  const Words =
    WORDS[extent % 4 === 0 && offset % 4 === 0 ? 0 : extent % 2 === 0 && offset % 2 === 0 ? 1 : 2];
  const width = extent / Words.BYTES_PER_ELEMENT;
  if (last?.Words !== Words || last.width !== width)
    last = { Words, width, loop: groupingLoop(Words.BYTES_PER_ELEMENT, width) };
  const from = new Words(elements.buffer, offset, count * width);
  const to = new Words(grouped.buffer, byteOffsetOf(grouped.view), count * width);
  const next = counters(starts.length, count);
  for (let bucket = 0; bucket < starts.length; bucket++) next[bucket] = starts[bucket];
  for (let begin = 0; begin < count; begin += ITEMS_PER_CALL)
    last.loop(from, to, buckets, next, begin, Math.min(count, begin + ITEMS_PER_CALL));
  return grouped;
}
