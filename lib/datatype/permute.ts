import { INT_MAX } from '../binding/constants.js';
import { compile } from '../codegen/compile.js';
import { scratchArray } from './allocation.js';
import type { Region } from './region.js';
import { Span } from './span.js';
import { byteOffsetOf, type TypedArray, type TypedArrayConstructor } from './typed-array.js';

type Loop = (from: TypedArray, to: TypedArray, buckets: Int32Array, next: Int32Array | Float64Array) => void;

/** Integer words carry every bit, which floats do not promise for NaN. */
const WORDS: TypedArrayConstructor[] = [Int32Array, Int16Array, Int8Array];

/**
 * A temporary copy of `region` with its elements in the order of their buckets, stably. `starts` holds each bucket's
 * first position in the copy.
 */
export function groupByBucket(region: Region, buckets: Int32Array, starts: ArrayLike<number>): Region {
  // A span's clone has its elements side by side, as arrays have.
  const elements = region.source instanceof Span ? region.clone() : region;
  const grouped = elements.temporary(region.count);
  if (region.size === 0) return grouped;
  const { extent } = elements.type;
  const fits = ({ BYTES_PER_ELEMENT: bytes }: TypedArrayConstructor): boolean =>
    extent % bytes === 0 && byteOffsetOf(elements.view) % bytes === 0;
  const Words = WORDS.find(fits) as TypedArrayConstructor;
  const word = Words.BYTES_PER_ELEMENT;
  const width = extent / word;
  const words = (of: Region): TypedArray => new Words(of.buffer, byteOffsetOf(of.view), of.count * width);
  const move = (k: number | 'k'): string => `to[at + ${k}] = from[i * ${width} + ${k}];`;
  const loop = compile<Loop>(
    `group ${word} ${width}`,
    () => `(from, to, buckets, next) => {
      for (let i = 0; i < buckets.length; i++) {
        const at = next[buckets[i]]++ * ${width};
        ${width > 16 ? `for (let k = 0; k < ${width}; k++) ${move('k')}` : Array.from({ length: width }, (_, k) => move(k)).join(' ')}
      }
    }`,
  );
  const next = scratchArray<Int32Array | Float64Array>(
    region.count > INT_MAX ? Float64Array : Int32Array,
    starts.length,
  );
  next.set(starts);
  loop(words(elements), words(grouped), buckets, next);
  return grouped;
}
