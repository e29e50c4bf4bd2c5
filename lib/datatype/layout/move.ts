// Copies between layouts.
import { INT_MAX } from '../../binding/constants.js';
import { recycle, uninitialized } from '../allocation.js';
import { forEachStretch, type Layout, perLayout, prefix, sameBytes } from './layout.js';
import {
  byteLoop,
  MAX_FIXED_STEP,
  MAX_WORD_STEP,
  type MoveLoop,
  runLoop,
  Spread,
  WORDS,
  wordLoop,
} from './move-loops.js';
import { isWorthPacking, packWords } from './mpi-pack.js';
import { bytesAt, dataOf, type Place, placeAt, wordsOf } from './place.js';

/** Past this many bytes, one `set` beats a loop. */
const LONG_STRETCH = 384;
/** The most stretches of a repeated child that are listed, and not walked for each copy. */
const TABLE_LIMIT = 4096;
/** More than so many items of at most so many bytes get a loop of their own. */
const [MANY, SMALL_ITEM] = [8, 96];
/** Fewer get one once they have been copied so often. */
const OFTEN = 64;
/** Below this, the sum of two offsets is a 32-bit integer. */
const NEAR = INT_MAX >> 1;

/** The offset and length of each stretch, in bytes. */
function tableOf(layout: Layout): number[] {
  const table: number[] = [];
  forEachStretch(layout, 0, (start, size) => {
    const last = table.length - 1;
    if (last > 0 && table[last - 1] + table[last] === start) table[last] += size;
    else table.push(start, size);
  });
  return table;
}

/** A layout that is copied as a whole, and the loops that have been compiled for it. */
const itemOf = perLayout((layout) => {
  const table = tableOf(layout);
  const isList =
    table.length > 2 * MANY &&
    table[1] <= SMALL_ITEM &&
    table.every((x, t) => (t % 2 === 0 ? Math.abs(x) < INT_MAX : x === table[1]));
  const starts = isList ? Int32Array.from(table.filter((_, t) => t % 2 === 0)) : undefined;
  const isWord =
    WORDS[table[1]] !== undefined && (isList || table.length === 2) && table.every((x) => x % table[1] === 0);
  return {
    table: isList ? [0, table[1]] : table,
    starts,
    isWord,
    wordStarts: isWord ? starts?.map((start) => start / table[1]) : undefined,
    uses: 0,
    byteLoops: [] as MoveLoop[],
    wordLoops: [] as MoveLoop[],
  };
});

type Item = ReturnType<typeof itemOf>;

function copyStretch(from: DataView, a: number, to: DataView, b: number, size: number): void {
  if (size > LONG_STRETCH) {
    new Uint8Array(to.buffer, b, size).set(new Uint8Array(from.buffer, a, size));
    return;
  }
  let k = 0;
  for (; k + 4 <= size; k += 4) to.setInt32(b + k, from.getInt32(a + k, true), true);
  for (; k < size; k++) to.setInt8(b + k, from.getInt8(a + k));
}

/** One copy, between memory that does not overlap. A spread side counts from the layout's offset 0. */
class Move {
  declare private readonly from: Place;
  declare private readonly to: Place;
  declare private readonly spread: Spread;
  /** On a packed side, where the next byte is. */
  declare private a: number;
  declare private b: number;

  constructor(from: Place, fromShift: number, to: Place, toShift: number, spread: Spread) {
    this.from = from;
    this.to = to;
    this.spread = spread;
    this.a = from.byteOffset + fromShift;
    this.b = to.byteOffset + toShift;
  }

  walk(node: Layout, at: number): void {
    if (node.dense || node.kind === 'run') this.stretch(at + node.low, node.size);
    else if (node.kind === 'sequence') {
      if (node.stretches === node.children.length) this.copies(node, at, 1, 0);
      else for (const [i, child] of node.children.entries()) this.walk(child, at + node.offsets[i]);
    } else if (node.child.stretches <= TABLE_LIMIT && node.child.kind !== 'repeat') {
      this.copies(node.child, at, node.count, node.stride);
    } else for (let i = 0; i < node.count; i++) this.walk(node.child, at + i * node.stride);
  }

  private stretch(at: number, size: number): void {
    const { spread, a, b } = this;
    copyStretch(
      dataOf(this.from),
      spread & Spread.from ? a + at : a,
      dataOf(this.to),
      spread & Spread.to ? b + at : b,
      size,
    );
    this.advance(size);
  }

  private advance(bytes: number): void {
    if (this.spread === Spread.to) this.a += bytes;
    if (this.spread === Spread.from) this.b += bytes;
  }

  private copies(child: Layout, at: number, count: number, stride: number): void {
    const item = itemOf(child);
    const { table, starts } = item;
    if (starts !== undefined) {
      for (let i = 0; i < count; i++) this.loop(item, table[1], at + i * stride, starts.length, 0);
    } else if (child.size <= SMALL_ITEM && (count > MANY || item.uses > OFTEN))
      this.loop(item, child.size, at, count, stride);
    else {
      if (item.uses <= OFTEN) item.uses++;
      for (let i = 0; i < count; i++, at += stride) {
        for (let t = 0; t < table.length; t += 2) this.stretch(at + table[t], table[t + 1]);
      }
    }
  }

  private loop(item: Item, size: number, at: number, count: number, stride: number): void {
    const { spread, from, to } = this;
    const { table, starts } = item;
    const a = spread === Spread.to ? this.a : this.a + at;
    const b = spread === Spread.from ? this.b : this.b + at;
    const isFar =
      from.buffer.byteLength > NEAR ||
      to.buffer.byteLength > NEAR ||
      count > NEAR ||
      Math.abs(at) + Math.abs(table[0]) > NEAR;
    if (
      !isFar &&
      item.isWord &&
      ((a | b | stride) & (size - 1)) === 0 &&
      stride >= 0 &&
      stride <= MAX_WORD_STEP
    ) {
      this.words(
        item,
        size,
        spread & Spread.from ? a + table[0] : a,
        spread & Spread.to ? b + table[0] : b,
        count,
        stride,
      );
    } else {
      const variant = isFar ? spread + 3 : spread;
      item.byteLoops[variant] ??= byteLoop(table, spread, starts !== undefined, isFar);
      const aStep = spread & Spread.from ? stride : size;
      const bStep = spread & Spread.to ? stride : size;
      runLoop(item.byteLoops[variant], dataOf(from), dataOf(to), a, b, aStep, bStep, count, starts);
    }
    this.advance(count * size);
  }

  /** Copies aligned words, of which the first goes from byte `a` to byte `b`. */
  private words(item: Item, size: number, a: number, b: number, count: number, stride: number): void {
    const { spread, from, to } = this;
    const { wordStarts, wordLoops } = item;
    if (spread !== Spread.both && stride > 0 && isWorthPacking(count)) {
      // The two views end where the data do, so making them checks the bounds.
      const [reach, bytes, unpacks] = [(count - 1) * stride + size, count * size, spread === Spread.to];
      const source = new Uint8Array(from.buffer, a, unpacks ? bytes : reach);
      const target = new Uint8Array(to.buffer, b, unpacks ? reach : bytes);
      packWords(unpacks ? target : source, stride, unpacks ? source : target, size, unpacks);
      return;
    }
    const shift = 31 - Math.clz32(size);
    const step = stride >> shift;
    const fixedStep = step <= MAX_FIXED_STEP ? step : 0;
    const variant = spread + 3 * fixedStep;
    wordLoops[variant] ??= wordLoop(`${size}`, {
      spread,
      isListed: wordStarts !== undefined,
      fixedStep,
      operator: '=',
    });
    const aStep = spread & Spread.from ? step : 1;
    const bStep = spread & Spread.to ? step : 1;
    runLoop(
      wordLoops[variant],
      wordsOf(from, size),
      wordsOf(to, size),
      a >> shift,
      b >> shift,
      aStep,
      bStep,
      count,
      wordStarts,
    );
  }
}

/** Copies the data of `source`, whose offset 0 is at `from`, to the first bytes of `room` at `to`. They may overlap. */
export function copyBytes(source: Layout, from: Place, room: Layout, to: Place): void {
  const { size } = source;
  if (size === 0) return;
  const target = prefix(room, size);
  const start = from.byteOffset + source.low;
  const goal = to.byteOffset + target.low;
  const apart =
    from.buffer !== to.buffer ||
    goal - start >= source.high - source.low ||
    start - goal >= target.high - target.low;
  if (source.dense && target.dense) {
    bytesAt(to, goal, size).set(bytesAt(from, start, size));
  } else if (apart && target.dense) new Move(from, 0, to, target.low, Spread.from).walk(source, 0);
  else if (apart && source.dense) new Move(from, source.low, to, 0, Spread.to).walk(target, 0);
  else if (apart && sameBytes(source, target)) new Move(from, 0, to, 0, Spread.both).walk(source, 0);
  else {
    const between = placeAt(uninitialized(size), 0);
    new Move(from, 0, between, 0, Spread.from).walk(source, 0);
    new Move(between, 0, to, 0, Spread.to).walk(target, 0);
    recycle(between.buffer as ArrayBuffer);
  }
}
