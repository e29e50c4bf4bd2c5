/** A rectangular part of a grid: on each axis, `shape` cells from `starts` on. */
export interface Box {
  readonly starts: readonly number[];
  readonly shape: readonly number[];
}

/** A box whose cells lie in an array: its first at `origin`, and its neighbours `strides` apart. */
export interface Block extends Box {
  readonly origin: number;
  readonly strides: readonly number[];
}

export function volumeOf(shape: readonly number[]): number {
  let volume = 1;
  for (let axis = 0; axis < shape.length; axis++) volume *= shape[axis];
  return volume;
}

/** The strides of an array of `shape` in C order. */
export function stridesOf(shape: readonly number[]): number[] {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 1; axis > 0; axis--) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/** `box` in an array that holds nothing else. */
export const packed = ({ starts, shape }: Box): Block => ({
  starts,
  shape,
  origin: 0,
  strides: stridesOf(shape),
});

/** The cells that are in both. */
export function intersection(a: Box, b: Box): Box {
  const starts = a.starts.map((start, axis) => Math.max(start, b.starts[axis]));
  const end = (axis: number) => Math.min(a.starts[axis] + a.shape[axis], b.starts[axis] + b.shape[axis]);
  return { starts, shape: starts.map((start, axis) => Math.max(0, end(axis) - start)) };
}

/** `box` without `widths` cells at both ends of each axis. */
export function shrunk({ starts, shape }: Box, widths: readonly number[]): Box {
  return {
    starts: starts.map((start, axis) => start + widths[axis]),
    shape: shape.map((extent, axis) => Math.max(0, extent - 2 * widths[axis])),
  };
}

/** The cells of `outer` that are not in `inner`, which lies within it or is empty, as boxes apart. */
export function difference(outer: Box, inner: Box): Box[] {
  if (volumeOf(inner.shape) === 0) return [outer];
  const slabs: Box[] = [];
  const [starts, shape] = [[...outer.starts], [...outer.shape]];
  for (let axis = 0; axis < starts.length; axis++) {
    const innerEnd = inner.starts[axis] + inner.shape[axis];
    for (const [from, to] of [
      [starts[axis], inner.starts[axis]],
      [innerEnd, starts[axis] + shape[axis]],
    ]) {
      if (from < to) slabs.push({ starts: starts.with(axis, from), shape: shape.with(axis, to - from) });
    }
    starts[axis] = inner.starts[axis];
    shape[axis] = inner.shape[axis];
  }
  return slabs;
}

/** Where in the array of `block` the cell at `index` lies. */
export function offsetIn({ starts, origin, strides }: Block, index: readonly number[]): number {
  let offset = origin;
  for (let axis = 0; axis < index.length; axis++) offset += (index[axis] - starts[axis]) * strides[axis];
  return offset;
}

/** Visits the rows of `box` in C order, each with its offset in the array of `block`. */
export function forEachRow(box: Box, block: Block, visit: (offset: number, length: number) => void): void {
  const { shape } = box;
  if (volumeOf(shape) === 0) return;
  const walk = (axis: number, offset: number): void => {
    if (axis === shape.length - 1) visit(offset, shape[axis]);
    else for (let i = 0; i < shape[axis]; i++) walk(axis + 1, offset + i * block.strides[axis]);
  };
  walk(0, offsetIn(block, box.starts));
}

/** Every way to take one item from each list, the last list's changing fastest. */
export function combinations<T>(lists: readonly (readonly T[])[]): T[][] {
  return lists.reduce<T[][]>((all, list) => all.flatMap((some) => list.map((item) => [...some, item])), [[]]);
}

/** The items of `list` that `axes` names, in that order. */
export const permuted = (list: readonly number[], axes: readonly number[]): number[] =>
  axes.map((axis) => list[axis]);

/** The flat indices from `start` up to `end` of an array of `shape`, as a few boxes in C order. */
export function boxesBetween(shape: readonly number[], start: number, end: number): Box[] {
  const strides = stridesOf(shape);
  const boxes: Box[] = [];
  while (start < end) {
    const cut = strides.findIndex((stride) => start % stride === 0 && start + stride <= end);
    const starts = strides.map((stride, axis) => Math.floor(start / stride) % shape[axis]);
    const count = Math.min(shape[cut] - starts[cut], Math.floor((end - start) / strides[cut]));
    boxes.push({
      starts,
      shape: shape.map((extent, axis) => (axis < cut ? 1 : axis > cut ? extent : count)),
    });
    start += count * strides[cut];
  }
  return boxes;
}
