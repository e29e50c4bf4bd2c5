import { kernels } from '../../binding/kernels.js';
import { compile } from '../../codegen/compile.js';
import type { TypedArray } from '../../datatype/index.js';
import { RecordArray, types } from '../../datatype/index.js';
import { codecOf } from '../../datatype/record/value.js';
import { poll } from '../../runtime/progress.js';
import { type Elements, type ElementType, isNumeric, typeKey } from '../elements.js';
import { Offsets, Runs } from '../exchange/selection.js';
import type { Callback } from '../loop/callback.js';
import { onlyReads } from '../loop/callback-text.js';
import type { Store } from '../store.js';
import type { IsAfter } from './splitters.js';

/** Keys, and optionally the index that each came from. */
export interface Keyed {
  readonly keys: Elements;
  readonly indices?: Float64Array;
  /** Where the keys lie, if the other ranks can read them there. */
  readonly home?: Home;
}

export interface Home {
  readonly store: Store;
  readonly offset: number;
}

/** A stable order, and the sorting that one rank does in it. */
export interface Order {
  readonly isAfter: IsAfter;
  readonly mayThrow: boolean;
  /** Sorts `data`, and may overwrite `spare`, which is as long. */
  sort(data: Keyed, spare: Keyed): void;
  /** Merges the sorted runs of `from`, which end at `ends`, into `to`. May overwrite `from`. */
  merge(from: Keyed, to: Keyed, ends: readonly number[]): void;
}

/** Merges runs in pairs, back and forth between `a` and `b`, and returns the one that holds the result. */
function mergeInPairs<T>(
  a: T,
  b: T,
  ends: readonly number[],
  merge: (from: T, to: T, start: number, middle: number, end: number) => void,
): T {
  if (ends.length <= 1) return a;
  const merged: number[] = [];
  for (let i = 0; i < ends.length; i += 2) {
    merged.push(ends[i + 1] ?? ends[i]);
    merge(a, b, ends[i - 1] ?? 0, ends[i], ends[i + 1] ?? ends[i]);
  }
  return mergeInPairs(b, a, merged, merge);
}

/** Ascending, with NaN last. */
export const NUMERIC: Order = {
  isAfter: (a, b) => (a as number) > (b as number) || (Number.isNaN(a) && !Number.isNaN(b)),
  mayThrow: false,
  sort: (data, spare) =>
    kernels.sortKeys(data.keys as TypedArray, spare.keys as TypedArray, data.indices, spare.indices),
  merge(from, to, ends) {
    const result = mergeInPairs(from, to, ends, (a, b, start, middle, end) =>
      kernels.mergeKeys(a.keys as TypedArray, b.keys as TypedArray, a.indices, b.indices, start, middle, end),
    );
    if (result === to) return;
    (to.keys as Float64Array).set(from.keys as Float64Array);
    to.indices?.set(from.indices as Float64Array);
  },
};

type Merge = (
  keys: unknown,
  compare: unknown,
  from: Uint32Array,
  to: Uint32Array,
  ...bounds: number[]
) => void;

/** The order of a user's `compare`. It sorts positions rather than keys, which may be large records. */
export function comparedBy({ fn: compare, key }: Callback, type: ElementType): Order {
  const method = onlyReads(compare) ? 'read' : 'readFrozen';
  const keyAt = (at: string) =>
    isNumeric(type) ? `keys[${at}]` : `keys.codec.${method}(keys.bytes, ${at} * ${type.extent})`;
  const readable = (keys: Elements) =>
    keys instanceof RecordArray
      ? { codec: codecOf(keys.type.form), bytes: new DataView(keys.buffer, keys.byteOffset, keys.byteLength) }
      : keys;
  const merge = compile<Merge>(
    `merge ${key} ${typeKey(type)}`,
    () => `function (keys, compare, from, to, start, middle, end) {
      let left = start, right = middle, next = start;
      if (left < middle && right < end) {
        let a = ${keyAt('from[left]')}, b = ${keyAt('from[right]')};
        for (;;) {
          if (compare(a, b) > 0) {
            to[next++] = from[right++];
            if (right === end) break;
            b = ${keyAt('from[right]')};
          } else {
            to[next++] = from[left++];
            if (left === middle) break;
            a = ${keyAt('from[left]')};
          }
        }
      }
      while (left < middle) to[next++] = from[left++];
      while (right < end) to[next++] = from[right++];
    }`,
  );
  const positions = (length: number) => new Uint32Array(length).map((_, i) => i);
  const permute = (order: Uint32Array, from: Keyed, to: Keyed) => {
    new Offsets(order).gather(type, from.keys, to.keys);
    if (from.indices) new Offsets(order).gather(types.float64, from.indices, to.indices as Float64Array);
  };
  return {
    isAfter: (a, b) => (compare(a, b) as number) > 0,
    mayThrow: true,
    sort(data, spare) {
      const { keys } = data;
      const source = readable(keys);
      // Both arrays hold the same positions on entry; depth first, the keys being merged stay in the cache.
      const sortInto = (to: Uint32Array, from: Uint32Array, start: number, end: number) => {
        if (end - start < 2) return;
        const middle = start + ((end - start) >>> 1);
        sortInto(from, to, start, middle);
        sortInto(from, to, middle, end);
        merge(source, compare, from, to, start, middle, end);
        if (end - start > 1 << 14) poll();
      };
      const order = positions(keys.length);
      sortInto(order, order.slice(), 0, keys.length);
      permute(order, data, spare);
      new Runs().add(0, keys.length).scatter(type, spare.keys, keys);
      data.indices?.set(spare.indices as Float64Array);
    },
    merge(from, to, ends) {
      const { keys } = from;
      const source = readable(keys);
      const order = mergeInPairs(
        positions(keys.length),
        new Uint32Array(keys.length),
        ends,
        (a, b, ...bounds) => merge(source, compare, a, b, ...bounds),
      );
      permute(order, from, to);
    },
  };
}
