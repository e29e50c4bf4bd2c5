// Where a datatype's data lie, as a tree that stays small however many bytes it describes.
import type { BasicType } from '../basic.js';

interface Measures {
  /** The bytes of data. */
  readonly size: number;
  /** How many numbers they are. */
  readonly numbers: number;
  /** The first byte of data, and one past the last. */
  readonly low: number;
  readonly high: number;
  /** Whether the data fill `low` to `high`, in order. */
  readonly dense: boolean;
  /** How many stretches of adjacent bytes there are, at most. */
  readonly stretches: number;
}

/** Adjacent numbers of one type, from offset 0. */
export interface Run extends Measures {
  readonly kind: 'run';
  readonly type: BasicType;
}

/** Copies of `child`, `stride` bytes apart. */
export interface Repeat extends Measures {
  readonly kind: 'repeat';
  readonly count: number;
  readonly stride: number;
  readonly child: Layout;
}

/** Children at byte offsets, none of them empty. With an `id`, MPI has a predefined type for it. */
export interface Sequence extends Measures {
  readonly kind: 'sequence';
  readonly offsets: readonly number[];
  readonly children: readonly Layout[];
  readonly id?: number;
}

export type Layout = Run | Repeat | Sequence;

/** `numbers` adjacent numbers, `size` bytes in all. */
export function run(type: BasicType, numbers: number, size: number): Run {
  return { kind: 'run', size, numbers, low: 0, high: size, dense: true, stretches: 1, type };
}

/** `count` copies of `child`, `stride` bytes apart. */
export function repeat(child: Layout, count: number, stride: number): Layout {
  if (count === 0 || child.size === 0) return EMPTY;
  if (count === 1) return child;
  if (child.kind === 'run' && stride === child.size) {
    return run(child.type, count * child.numbers, count * child.size);
  }
  if (child.kind === 'repeat' && stride === child.count * child.stride) {
    return repeat(child.child, count * child.count, child.stride);
  }
  if (isShift(child)) return sequence(child.offsets, [repeat(child.children[0], count, stride)]);
  const reach = (count - 1) * stride;
  const dense = child.dense && stride === child.size;
  return {
    kind: 'repeat',
    size: count * child.size,
    numbers: count * child.numbers,
    low: child.low + Math.min(0, reach),
    high: child.high + Math.max(0, reach),
    dense,
    stretches: dense ? 1 : count * child.stretches,
    count,
    stride,
    child,
  };
}

/** Whether `layout` only moves one child. */
export const isShift = (layout: Layout): layout is Sequence =>
  layout.kind === 'sequence' && layout.children.length === 1 && layout.id === undefined;

/** Each of `parts` at its byte offset. */
export function sequence(at: readonly number[], parts: readonly Layout[], id?: number): Layout {
  const offsets: number[] = [];
  const children: Layout[] = [];
  let [size, numbers, low, high, stretches, dense] = [0, 0, 0, 0, 0, true];
  for (let i = 0; i < parts.length; i++) {
    const part = parts[i];
    if (part.size === 0) continue;
    const child = isShift(part) ? part.children[0] : part;
    const offset = isShift(part) ? at[i] + part.offsets[0] : at[i];
    if (size === 0) low = high = offset + child.low;
    dense &&= child.dense && offset + child.low === high;
    low = Math.min(low, offset + child.low);
    high = Math.max(high, offset + child.high);
    size += child.size;
    numbers += child.numbers;
    stretches += child.stretches;
    offsets.push(offset);
    children.push(child);
  }
  if (children.length === 1 && offsets[0] === 0 && id === undefined) return children[0];
  if (dense && size > 0) stretches = 1;
  return { kind: 'sequence', size, numbers, low, high, dense, stretches, offsets, children, id };
}

/** No data. */
export const EMPTY: Layout = sequence([], []);

/** The first `bytes` bytes of data, or less if they end inside a number. */
export function prefix(layout: Layout, bytes: number): Layout {
  if (bytes >= layout.size) return layout;
  if (layout.kind === 'run') {
    const numbers = Math.floor(bytes / layout.type.size);
    return numbers === 0 ? EMPTY : run(layout.type, numbers, numbers * layout.type.size);
  }
  if (layout.kind === 'repeat') {
    const { child, stride } = layout;
    const whole = Math.floor(bytes / child.size);
    return sequence([0, whole * stride], [repeat(child, whole, stride), prefix(child, bytes % child.size)]);
  }
  const parts: Layout[] = [];
  for (let left = bytes; left > 0; left -= layout.children[parts.length - 1].size) {
    parts.push(prefix(layout.children[parts.length], left));
  }
  return sequence(layout.offsets, parts);
}

/** The same numbers in the same order, with no gap between them. */
export function squeezed(layout: Layout): Layout {
  if (layout.kind === 'run') return layout;
  if (layout.kind === 'repeat') return repeat(squeezed(layout.child), layout.count, layout.child.size);
  let end = 0;
  const offsets = layout.children.map(({ size }) => {
    end += size;
    return end - size;
  });
  return sequence(offsets, layout.children.map(squeezed));
}

/** Calls `visit` with the offset and length of each stretch of bytes, in the order of the data. */
export function forEachStretch(
  layout: Layout,
  at: number,
  visit: (start: number, size: number) => void,
): void {
  if (layout.size === 0) return;
  if (layout.dense) visit(at + layout.low, layout.size);
  else if (layout.kind === 'repeat') {
    for (let i = 0; i < layout.count; i++) forEachStretch(layout.child, at + i * layout.stride, visit);
  } else if (layout.kind === 'sequence') {
    const { children, offsets } = layout;
    for (let i = 0; i < children.length; i++) forEachStretch(children[i], at + offsets[i], visit);
  }
}

/** For each sequence, the last other one that was found to have the same bytes. */
const twins = new WeakMap<Layout, WeakSet<Layout>>();

/** Whether the two are built alike, and so have their bytes at the same offsets in the same order. */
export function sameBytes(a: Layout, b: Layout): boolean {
  if (a === b) return true;
  if (a.size !== b.size || a.low !== b.low || a.high !== b.high) return false;
  if (a.dense && b.dense) return true;
  if (a.kind === 'repeat' && b.kind === 'repeat') return a.stride === b.stride && sameBytes(a.child, b.child);
  if (a.kind !== 'sequence' || b.kind !== 'sequence' || a.children.length !== b.children.length) return false;
  if (twins.get(a)?.has(b)) return true;
  const same = a.children.every(
    (child, i) => a.offsets[i] === b.offsets[i] && sameBytes(child, b.children[i]),
  );
  if (same) twins.set(a, new WeakSet([b]));
  return same;
}

/** Remembers what `compute` gives for each layout. */
export function perLayout<T>(compute: (layout: Layout) => T): (layout: Layout) => T {
  const known = new WeakMap<Layout, T>();
  return (layout) => {
    const value = known.get(layout);
    if (value !== undefined) return value;
    if (!known.has(layout)) known.set(layout, compute(layout));
    return known.get(layout) as T;
  };
}
