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
import { unfilled } from '../temporary.js';
import { type Box, volumeOf } from './box.js';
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

/** Moves the cells of `patch` that `rank` holds, plane by plane. */
function moveWith(rank: number, store: Store, call: 'get' | 'put', patch: Box, cells: Elements): void {
  const { type, memory } = store;
  const block = layoutOf(store).blockOf(rank);
  const last = block.shape.length - 1;
  // The rows start at `offset` in their owner's array, and at `at` in the patch.
  let offset = block.origin;
  let at = 0;
  let [planes, rows, length] = [1, 1, 1];
  for (let axis = 0; axis <= last; axis++) {
    const start = Math.max(patch.starts[axis], block.starts[axis]);
    const end = Math.min(patch.starts[axis] + patch.shape[axis], block.starts[axis] + block.shape[axis]);
    offset += (start - block.starts[axis]) * block.strides[axis];
    at = at * patch.shape[axis] + start - patch.starts[axis];
    planes = rows;
    rows = length;
    length = end - start;
  }
  const above = Math.max(last - 1, 0);
  const stride = block.strides[above];
  const width = patch.shape[last];
  const direct = memory.direct(rank);
  const copy = direct ? rowCopyOf(type) : remoteRowCopy(store, rank, call);
  const theirs = direct && wordsOf(type, direct);
  const mine = direct ? wordsOf(type, cells) : cells;
  for (; planes > 0; planes--, offset += block.strides[0], at += patch.shape[above] * width) {
    if (call === 'put' || !direct) copy(mine, at, width, theirs, offset, stride, rows, length);
    else copy(theirs, offset, stride, mine, at, width, rows, length);
  }
  if (!direct) memory.remote?.flush(rank);
}

/** Starts a transfer for each row, either way, so that all are under way together and take one round trip. */
function remoteRowCopy({ type, memory }: Store, rank: number, call: 'get' | 'put'): RowCopy {
  const most = Math.ceil(MAX_TRANSFER_BYTES / type.extent);
  return (cells, at, width, _, offset, stride, rows, length) => {
    for (; rows > 0; rows--, offset += stride, at += width) {
      for (let done = 0; done < length; done += most) {
        const run = (cells as Elements).subarray(at + done, at + Math.min(done + most, length));
        memory.remote?.[call](run, rank, memory.byteOffsetOf(offset + done), memory.layout);
      }
    }
  };
}

/** Visits the owners of `patch`, which on the axes before `axis` stand where `rank` does. */
function moveFrom(
  axis: number,
  rank: number,
  store: Store,
  call: 'get' | 'put',
  patch: Box,
  cells: Elements,
): void {
  const { axes, rankStrides } = layoutOf(store).partition;
  const last = axes[axis].owner(patch.starts[axis] + patch.shape[axis] - 1);
  for (let at = axes[axis].owner(patch.starts[axis]); at <= last; at++) {
    const owner = rank + at * rankStrides[axis];
    if (axis === axes.length - 1) moveWith(owner, store, call, patch, cells);
    else moveFrom(axis + 1, owner, store, call, patch, cells);
  }
}

function move(store: Store, call: 'get' | 'put', patch: Box, cells: Elements): void {
  checkReachable(store);
  if (cells.length > 0) moveFrom(0, 0, store, call, patch, cells);
}

export function readPatch(store: Store, starts: unknown, shape: unknown): Elements {
  const patch = checkPatch(store, starts, shape);
  const cells = unfilled(store.type, volumeOf(patch.shape));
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
