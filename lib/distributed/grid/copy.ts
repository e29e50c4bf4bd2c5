// Copies a box of cells between two arrays, whose axes may lie in different orders.
import { compile } from '../../codegen/compile.js';
import { isNumeric, typeKey } from '../elements.js';
import { asSmallInteger } from '../loop/kernel.js';
import { type Box, offsetIn } from './box.js';
import type { Field } from './kernel.js';
import { COPIES, Sweep } from './sweep.js';

/** So many rows are written at once, and so take a cache line of the source from its one visit. */
const ROWS = 8;
const COLUMNS = 2048;

type Strip = (...args: unknown[]) => void;

function stripSource(): string {
  const each = (line: (row: number) => string) =>
    Array.from({ length: ROWS }, (_, row) => line(row)).join(' ');
  return `function (from, to, source, target, count, across, down) {
    for (const end = target + count | 0; target < end; target = target + 1 | 0, source = source + across | 0) {
      let at = target;
      ${each((row) => `const value${row} = from[source + ${row} | 0];`)}
      ${each((row) => `to[at] = value${row}; at = at + down | 0;`)}
    }
  }`;
}

/** Copies whole strips of rows along `axis`, on which the source is adjacent. Returns the cells that are left. */
function copyStrips({ starts, shape }: Box, axis: number, from: Field, to: Field): Box {
  const strip = compile<Strip>(`strip ${typeKey(to.type)}`, stripSource);
  const last = shape.length - 1;
  const other = last === 2 ? 1 - axis : -1;
  const height = shape[axis] - (shape[axis] % ROWS);
  const [across, down] = [from.block.strides[last], to.block.strides[axis]].map(asSmallInteger);
  for (let plane = 0; plane < (shape[other] ?? 1); plane++) {
    for (let column = 0; column < shape[last]; column += COLUMNS) {
      const index = starts.map((start, n) => start + (n === last ? column : n === other ? plane : 0));
      const [source, target] = [offsetIn(from.block, index), offsetIn(to.block, index)];
      const count = Math.min(COLUMNS, shape[last] - column) | 0;
      for (let row = 0; row < height; row += ROWS)
        strip(from.array, to.array, (source + row) | 0, (target + row * down) | 0, count, across, down);
    }
  }
  return { starts: starts.with(axis, starts[axis] + height), shape: shape.with(axis, shape[axis] - height) };
}

/** The cells must fit the type of `to`, in which those of a row are adjacent. Local. */
export function copyCells(box: Box, from: Field, to: Field): void {
  const last = box.shape.length - 1;
  const axis = from.block.strides.findIndex((stride, n) => stride === 1 && box.shape[n] >= ROWS);
  const isTurned = axis >= 0 && axis < last;
  const isPlain = from.type === to.type && isNumeric(to.type) && from.isSmall && to.isSmall;
  const rest = isTurned && isPlain ? copyStrips(box, axis, from, to) : box;
  new Sweep([rest], [from], to, COPIES[last]).run(COPIES[last].fn);
}
