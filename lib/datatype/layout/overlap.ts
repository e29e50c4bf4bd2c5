import { checkLimit, MAX_INTERLEAVED } from '../limits.js';
import { forEachStretch, isShift, type Layout, perLayout, type Repeat, type Sequence } from './layout.js';

/** Nested repeats cannot collide if each stride clears all that the smaller strides cover, as in a transpose. */
function latticeCore(layout: Repeat): Layout | undefined {
  const axes: Repeat[] = [];
  let core: Layout = layout;
  for (; core.kind === 'repeat'; core = core.child) axes.push(core);
  axes.sort((a, b) => Math.abs(a.stride) - Math.abs(b.stride));
  let covered = core.high - core.low;
  for (const { count, stride } of axes) {
    if (Math.abs(stride) < covered) return undefined;
    covered += (count - 1) * Math.abs(stride);
  }
  return core;
}

/** Whether any two of the ranges meet. Sorts both lists. */
function collide(starts: Float64Array, ends: Float64Array): boolean {
  starts.sort();
  ends.sort();
  return starts.some((start, i) => i > 0 && start < ends[i - 1]);
}

function childrenInterleave({ children, offsets }: Sequence): boolean {
  return collide(
    Float64Array.from(children, (child, i) => offsets[i] + child.low),
    Float64Array.from(children, (child, i) => offsets[i] + child.high),
  );
}

function stretchesCollide(layout: Layout): boolean {
  checkLimit(layout.stretches, 'the number of interleaved blocks to check for overlap', MAX_INTERLEAVED);
  const starts = new Float64Array(layout.stretches);
  const ends = new Float64Array(layout.stretches);
  let count = 0;
  forEachStretch(layout, 0, (start, size) => {
    starts[count] = start;
    ends[count++] = start + size;
  });
  return collide(starts, ends);
}

const search = perLayout((layout): boolean => {
  if (layout.kind === 'sequence' && (isShift(layout) || !childrenInterleave(layout))) {
    return (layout as Sequence).children.some(overlapsItself);
  }
  const core = layout.kind === 'repeat' ? latticeCore(layout) : undefined;
  return core === undefined ? stretchesCollide(layout) : overlapsItself(core);
});

/** Whether `layout` names some byte twice. */
export function overlapsItself(layout: Layout): boolean {
  if (layout.dense) return false;
  if (layout.kind === 'repeat' && Math.abs(layout.stride) >= layout.child.high - layout.child.low) {
    return overlapsItself(layout.child);
  }
  return layout.size > layout.high - layout.low || search(layout);
}

/** Whether each byte of `layout` lies after the one before. */
export const isAscending: (layout: Layout) => boolean = perLayout((layout): boolean => {
  if (layout.kind === 'run') return true;
  if (layout.kind === 'repeat')
    return layout.stride >= layout.child.high - layout.child.low && isAscending(layout.child);
  const { children, offsets } = layout;
  const follows = (i: number): boolean =>
    i === 0 || offsets[i] + children[i].low >= offsets[i - 1] + children[i - 1].high;
  return children.every((child, i) => follows(i) && isAscending(child));
});
