import { compile } from '../codegen/compile.js';
import type { Region } from './region.js';
import { byteOffsetOf, type TypedArray, type TypedArrayConstructor } from './typed-array.js';

type Loop = (from: TypedArray, to: TypedArray, buckets: Int32Array, next: Float64Array) => void;

/**
 * A copy of `region` with its elements in the order of their buckets, stably. `starts` holds each bucket's
 * first position in the copy.
 */
export function groupByBucket(region: Region, buckets: Int32Array, starts: ArrayLike<number>): Region {
  const grouped = region.allocate(region.count);
  const { extent } = region.type;
  // Integer words carry every bit, which floats do not promise for NaN.
  const Word: TypedArrayConstructor =
    extent % 4 === 0 ? Int32Array : extent % 2 === 0 ? Int16Array : Int8Array;
  const width = extent / Word.BYTES_PER_ELEMENT;
  const words = (of: Region): TypedArray => new Word(of.buffer, byteOffsetOf(of.view), of.count * width);
  const loop = compile<Loop>(
    `group ${extent}`,
    () => `(from, to, buckets, next) => {
      for (let i = 0; i < buckets.length; i++) {
        const at = next[buckets[i]]++ * ${width};
        for (let k = 0; k < ${width}; k++) to[at + k] = from[i * ${width} + k];
      }
    }`,
  );
  loop(words(region), words(grouped), buckets, Float64Array.from(starts));
  return grouped;
}
