// One-sided access to a box of cells, a row at a time.
import { checkInteger, checkIntegers, outOfRange } from '../../runtime/arguments.js';
import { readRange, writeRange } from '../access.js';
import { type Elements, toElements } from '../elements.js';
import type { Store } from '../store.js';
import { type Box, forEachRow, packed, volumeOf } from './box.js';
import { layoutOf } from './layout.js';

/** The flat index of the cell that the user named. */
export function flatIndex(store: Store, index: unknown): number {
  const { shape, strides } = layoutOf(store).partition;
  const checked = checkIntegers(index, 'index', shape.length);
  let flat = 0;
  for (let axis = 0; axis < shape.length; axis++) {
    if (checked[axis] >= shape[axis]) checkInteger(checked[axis], `index[${axis}]`, 0, shape[axis] - 1);
    flat += checked[axis] * strides[axis];
  }
  return flat;
}

function checkPatch(store: Store, givenStarts: unknown, givenShape: unknown): Box {
  store.assertLive();
  const whole = layoutOf(store).shape;
  const starts = checkIntegers(givenStarts, 'starts', whole.length);
  const shape = checkIntegers(givenShape, 'shape', whole.length);
  for (const [axis, extent] of whole.entries()) {
    checkInteger(starts[axis], `starts[${axis}]`, 0, extent);
    checkInteger(shape[axis], `shape[${axis}]`, 0, extent - starts[axis]);
  }
  return { starts, shape };
}

/** Visits each range of flat indices in `patch`, with its part of `cells`. */
function forEachRange(store: Store, patch: Box, cells: Elements, visit: typeof readRange): void {
  const { shape } = layoutOf(store);
  let [start, length, done] = [0, 0, 0];
  const flush = () => {
    if (length > 0) visit(store, start, cells.subarray(done, done + length));
    done += length;
  };
  forEachRow(patch, packed({ starts: shape.map(() => 0), shape }), (index, count) => {
    if (index !== start + length) {
      flush();
      [start, length] = [index, 0];
    }
    length += count;
  });
  flush();
}

export function readPatch(store: Store, starts: unknown, shape: unknown): Elements {
  const patch = checkPatch(store, starts, shape);
  const cells = store.type.array(volumeOf(patch.shape));
  forEachRange(store, patch, cells, readRange);
  return cells;
}

export function writePatch(store: Store, starts: unknown, shape: unknown, values: unknown): void {
  const patch = checkPatch(store, starts, shape);
  const cells = toElements(store.type, values, 'values');
  const volume = volumeOf(patch.shape);
  if (cells.length !== volume) throw outOfRange('the length of values', `${volume}`, cells.length);
  forEachRange(store, patch, cells, writeRange);
}
