import { compile } from '../codegen/compile.js';
import { commonWord } from './layout/layout.js';
import { wordArray } from './layout/move.js';
import type { Region } from './region.js';
import { Span } from './span.js';
import { byteOffsetOf, type TypedArray } from './typed-array.js';

type Loop = (from: TypedArray, to: TypedArray, buckets: Int32Array, next: Float64Array) => void;

/**
 * A copy of `region` with its elements in the order of their buckets, stably. `starts` holds each bucket's
 * first position in the copy.
 */
export function groupByBucket(region: Region, buckets: Int32Array, starts: ArrayLike<number>): Region {
  // A span's clone has its elements side by side, as arrays have.
  const elements = region.source instanceof Span ? region.clone() : region;
  const grouped = elements.allocate(region.count);
  if (region.size === 0) return grouped;
  const { extent } = elements.type;
  const word = commonWord(commonWord(4, extent), byteOffsetOf(elements.view));
  const width = extent / word;
  const words = (of: Region): TypedArray =>
    new (wordArray(word))(of.buffer, byteOffsetOf(of.view), of.count * width);
  const loop = compile<Loop>(
    `group ${word} ${width}`,
    () => `(from, to, buckets, next) => {
      for (let i = 0; i < buckets.length; i++) {
        const at = next[buckets[i]]++ * ${width};
        for (let k = 0; k < ${width}; k++) to[at + k] = from[i * ${width} + k];
      }
    }`,
  );
  loop(words(elements), words(grouped), buckets, Float64Array.from(starts));
  return grouped;
}
