// A stable counting sort of any elements, by a list of their buckets.
import { INT_MAX } from '../binding/constants.js';
import { compile } from '../codegen/compile.js';
import { scratchArray } from './allocation.js';
import { ITEMS_PER_CALL, WORDS } from './layout/move-loops.js';
import type { Region } from './region.js';
import { Span } from './span.js';
import { byteOffsetOf } from './typed-array.js';

type Counters = Int32Array | Float64Array;
type Loop = (
  buckets: Int32Array,
  next: Counters,
  begin: number,
  end: number,
  from?: ArrayBufferView,
  to?: ArrayBufferView,
) => void;

/** Up to so many words of an element are moved without a loop. */
const UNROLLED = 16;
/** V8 checks each array once for so many elements, which halves the time of short ones. */
const LANES = 8;

/** `length` zeros that can each count up to `most`. */
const counters = (length: number, most: number): Counters =>
  most > INT_MAX ? new Float64Array(length) : scratchArray(Int32Array, length);

/** A loop that gives `visit` the index of each element, and the next position of its bucket. */
function bucketLoop(lanes: number, visit: (index: string, position: string) => string): string {
  const round = (count: number): string => {
    const each = (line: (n: number) => string): string =>
      Array.from({ length: count }, (_, n) => line(n)).join(' ');
    return `for (; i <= end - ${count}; i += ${count}) {
      ${each((n) => `const bucket${n} = buckets[i + ${n}];`)}
      ${each((n) => `const at${n} = next[bucket${n}]++;`)}
      ${each((n) => visit(`(i + ${n})`, `at${n}`))}
    }`;
  };
  return `(buckets, next, i, end, from, to) => { ${round(lanes)} ${round(1)} }`;
}

function run(
  loop: Loop,
  buckets: Int32Array,
  next: Counters,
  from?: ArrayBufferView,
  to?: ArrayBufferView,
): void {
  const { length } = buckets;
  for (let begin = 0; begin < length; begin += ITEMS_PER_CALL)
    loop(buckets, next, begin, Math.min(length, begin + ITEMS_PER_CALL), from, to);
}

let countingLoop: Loop | undefined;

/** How often each bucket below `size` occurs in `buckets`. Other numbers are not counted. */
export function countBuckets(buckets: Int32Array, size: number): number[] {
  const counts = counters(size, buckets.length);
  countingLoop ??= compile<Loop>('count buckets', () => bucketLoop(LANES, () => ''));
  run(countingLoop, buckets, counts);
  const list = new Array<number>(size);
  for (let bucket = 0; bucket < size; bucket++) list[bucket] = counts[bucket];
  return list;
}

/** Moves elements of `width` words of `bytes` bytes. */
function groupingLoop(bytes: number, width: number): Loop {
  return compile<Loop>(`group ${bytes} ${width}`, () =>
    bucketLoop(Math.max(1, Math.min(LANES, Math.floor(UNROLLED / width))), (index, position) => {
      const move = (k: number | 'k'): string =>
        `to[${position} * ${width} + ${k}] = from[${index} * ${width} + ${k}];`;
      return width > UNROLLED
        ? `for (let k = 0; k < ${width}; k++) ${move('k')}`
        : Array.from({ length: width }, (_, k) => move(k)).join(' ');
    }),
  );
}

let last: { bytes: number; width: number; loop: Loop } | undefined;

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
  let bytes = 8;
  while (extent % bytes !== 0 || offset % bytes !== 0) bytes /= 2;
  const width = extent / bytes;
  if (last?.bytes !== bytes || last.width !== width)
    last = { bytes, width, loop: groupingLoop(bytes, width) };
  const Words = WORDS[bytes] as NonNullable<(typeof WORDS)[number]>;
  const from = new Words(elements.buffer, offset, count * width);
  const to = new Words(grouped.buffer, byteOffsetOf(grouped.view), count * width);
  const next = counters(starts.length, count);
  for (let bucket = 0; bucket < starts.length; bucket++) next[bucket] = starts[bucket];
  run(last.loop, buckets, next, from, to);
  return grouped;
}
