// One-sided access to a box of cells, owner by owner.
import { compile } from '../../codegen/compile.js';
import { noteRead } from '../../pgas/patience.js';
import { checkInteger, checkIntegers, outOfRange } from '../../runtime/arguments.js';
import { checkReachable, MAX_TRANSFER_BYTES } from '../access.js';
import {
  type Elements,
  type ElementType,
  toElements,
  typeKey,
  wordsOf,
  wordsPerElement,
} from '../elements.js';
import type { Store } from '../store.js';
import { temporary } from '../temporary.js';
import { type Block, type Box, intersection, offsetIn, packed, volumeOf } from './box.js';
import { layoutOf } from './layout.js';

/** From this many words on, a row is copied in one call. */
const LONG_ROW = 48;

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
  for (let axis = 0; axis < whole.length; axis++) {
    const extent = whole[axis];
    if (starts[axis] + shape[axis] <= extent) continue;
    checkInteger(starts[axis], `starts[${axis}]`, 0, extent);
    checkInteger(shape[axis], `shape[${axis}]`, 0, extent - starts[axis]);
  }
  return { starts, shape };
}

/** Rows of `length` cells, which lie from `offset` on in their owner's array and from `at` on in the patch. */
type Visit = (
  offset: number,
  stride: number,
  at: number,
  width: number,
  rows: number,
  length: number,
) => void;

function forEachPlane(part: Box, block: Block, patch: Block, visit: Visit): void {
  const { starts, shape } = part;
  const last = shape.length - 1;
  const [offset, at] = [offsetIn(block, starts), offsetIn(patch, starts)];
  for (let plane = 0; plane < (last === 2 ? shape[0] : 1); plane++) {
    visit(
      offset + plane * block.strides[0],
      last > 0 ? block.strides[last - 1] : 0,
      at + plane * patch.strides[0],
      patch.shape[last],
      last > 0 ? shape[last - 1] : 1,
      shape[last],
    );
  }
}

type RowCopy = (
  from: unknown,
  source: number,
  fromStride: number,
  to: unknown,
  target: number,
  toStride: number,
  rows: number,
  length: number,
) => void;

const rowCopies = new WeakMap<ElementType, RowCopy>();

/** A loop over the arrays of `wordsOf`, whose other arguments count elements. */
function rowCopyOf(type: ElementType): RowCopy {
  let copy = rowCopies.get(type);
  if (!copy) {
    const words = wordsPerElement(type);
    const source = () => `function (from, source, fromStride, to, target, toStride, rows, length) {
      for (length *= ${words}; rows > 0; rows--, source += fromStride, target += toStride) {
        const start = source * ${words}, at = target * ${words};
        if (length >= ${LONG_ROW}) to.set(from.subarray(start, start + length), at);
        else for (let i = 0; i < length; i++) to[at + i] = from[start + i];
      }
    }`;
    copy = compile<RowCopy>(`rows ${typeKey(type)}`, source);
    rowCopies.set(type, copy);
  }
  return copy;
}

function moveWith(rank: number, store: Store, call: 'get' | 'put', patch: Block, cells: Elements): void {
  const { type, memory } = store;
  const block = layoutOf(store).blockOf(rank);
  const part = intersection(patch, block);
  const direct = memory.direct(rank);
  if (direct) {
    const [copy, theirs, mine] = [rowCopyOf(type), wordsOf(type, direct), wordsOf(type, cells)];
    forEachPlane(part, block, patch, (offset, stride, at, width, rows, length) => {
      if (call === 'get') copy(theirs, offset, stride, mine, at, width, rows, length);
      else copy(mine, at, width, theirs, offset, stride, rows, length);
    });
    return;
  }
  // All rows are under way together, so that the patch takes one round trip.
  const remote = memory.remote as NonNullable<typeof memory.remote>;
  const most = Math.ceil(MAX_TRANSFER_BYTES / type.extent);
  forEachPlane(part, block, patch, (offset, stride, at, width, rows, length) => {
    for (; rows > 0; rows--, offset += stride, at += width) {
      for (let done = 0; done < length; done += most) {
        const run = cells.subarray(at + done, at + Math.min(done + most, length));
        remote[call](run, rank, memory.byteOffsetOf(offset + done), memory.layout);
      }
    }
  });
  remote.flush(rank);
}

function move(store: Store, call: 'get' | 'put', box: Box, cells: Elements): void {
  checkReachable(store);
  if (cells.length === 0) return;
  const { axes, rankStrides } = layoutOf(store).partition;
  const patch = packed(box);
  const walk = (axis: number, rank: number): void => {
    if (axis === axes.length) moveWith(rank, store, call, patch, cells);
    else {
      const last = axes[axis].owner(box.starts[axis] + box.shape[axis] - 1);
      for (let at = axes[axis].owner(box.starts[axis]); at <= last; at++)
        walk(axis + 1, rank + at * rankStrides[axis]);
    }
  };
  walk(0, 0);
}

export function readPatch(store: Store, starts: unknown, shape: unknown): Elements {
  const patch = checkPatch(store, starts, shape);
  const cells = temporary(store.type, volumeOf(patch.shape));
  noteRead();
  move(store, 'get', patch, cells);
  return cells;
}

export function writePatch(store: Store, starts: unknown, shape: unknown, values: unknown): void {
  const patch = checkPatch(store, starts, shape);
  const cells = toElements(store.type, values, 'values');
  const volume = volumeOf(patch.shape);
  if (cells.length !== volume) throw outOfRange('the length of values', `${volume}`, cells.length);
  store.team.wroteRemotely = true;
  // Writing one row could overwrite the next one's values.
  move(store, 'put', patch, cells.buffer === store.array.buffer ? cells.slice() : cells);
}
