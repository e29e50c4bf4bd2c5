// MPI's rules for the bounds of a derived type.
import { EMPTY, type Layout, repeat, sequence } from './layout.js';

/** A layout with its bounds. */
export interface Shape {
  readonly layout: Layout;
  readonly lb: number;
  readonly ub: number;
  /** Whether the bounds were set by a resize, here or further in. Such bounds outrank those of data. */
  readonly explicit: boolean;
  /** The largest alignment of any number. */
  readonly alignment: number;
}

const NOTHING: Shape = { layout: EMPTY, lb: 0, ub: 0, explicit: false, alignment: 1 };

/** The bytes from one element to the next. */
export const extentOf = (shape: Shape): number => shape.ub - shape.lb;

/** The least multiple of `alignment` that is not below `bytes`. */
export const alignUp = (bytes: number, alignment: number): number => Math.ceil(bytes / alignment) * alignment;

/** `shape` with the given bounds. */
export function resize(shape: Shape, lb: number, extent: number): Shape {
  return { layout: shape.layout, lb, ub: lb + extent, explicit: true, alignment: shape.alignment };
}

/** `shape` with its extent rounded up to its alignment, unless its bounds are explicit. */
export function padded(shape: Shape): Shape {
  const { layout, lb, explicit, alignment } = shape;
  return explicit ? shape : { layout, lb, ub: lb + alignUp(extentOf(shape), alignment), explicit, alignment };
}

/** `count` copies of `shape`, by default one extent apart. */
export function copies(shape: Shape, count: number, stride = extentOf(shape)): Shape {
  if (count === 0 || (shape.layout.size === 0 && !shape.explicit)) return NOTHING;
  if (count === 1) return shape;
  const reach = (count - 1) * stride;
  return {
    layout: repeat(shape.layout, count, stride),
    lb: shape.lb + Math.min(0, reach),
    ub: shape.ub + Math.max(0, reach),
    explicit: shape.explicit,
    alignment: shape.alignment,
  };
}

/** Each of `parts` at its byte offset. */
export function placed(offsets: readonly number[], parts: readonly Shape[]): Shape {
  const explicit = parts.some((part) => part.explicit);
  let [lb, ub, alignment] = [Infinity, -Infinity, 1];
  parts.forEach((part, i) => {
    alignment = Math.max(alignment, part.alignment);
    if (explicit ? !part.explicit : part.layout.size === 0) return;
    lb = Math.min(lb, offsets[i] + part.lb);
    ub = Math.max(ub, offsets[i] + part.ub);
  });
  if (lb === Infinity) return NOTHING;
  const layouts = parts.map((part) => part.layout);
  return { layout: sequence(offsets, layouts), lb, ub, explicit, alignment };
}

/** Blocks of adjacent copies of `shape`, each at its byte offset. */
export function blocks(shape: Shape, lengths: readonly number[], offsets: readonly number[]): Shape {
  const byLength = new Map([...new Set(lengths)].map((length) => [length, copies(shape, length)]));
  return placed(
    offsets,
    lengths.map((length) => byLength.get(length) as Shape),
  );
}

/** The indices that are taken along one axis of an array: blocks `period` apart, from `start` up to `length`. */
export interface Axis {
  readonly length: number;
  readonly start: number;
  readonly block: number;
  readonly period: number;
}

/** A part of an array of `shape`, with the bounds of the whole. `axes` go from fastest to slowest. */
export function arrayPart(shape: Shape, axes: readonly Axis[]): Shape {
  return axes.reduce((inner, { length, start, block, period }) => {
    const step = extentOf(inner);
    const left = Math.max(0, length - start);
    const whole = left < block ? 0 : Math.floor((left - block) / period) + 1;
    const rest = Math.max(0, left - whole * period);
    const taken = placed(
      [start * step, (start + whole * period) * step],
      [copies(copies(inner, block), whole, period * step), copies(inner, rest)],
    );
    return resize(taken, 0, length * step);
  }, shape);
}
