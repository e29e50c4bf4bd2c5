// Copies between layouts.
import { INT_MAX } from '../../binding/constants.js';
import { recycle, uninitialized } from '../allocation.js';
import { forEachStretch, type Layout, perLayout, prefix, sameBytes } from './layout.js';
import { MAX_WORD_STEP, type MoveLoop, moveLoop, Reach, Spread, WORDS } from './move-loops.js';
import { isWorthPacking, packWords } from './mpi-pack.js';

/** A place in memory. */
export interface Place {
  readonly buffer: ArrayBufferLike;
  readonly byteOffset: number;
  /** All of `buffer`, once a copy has needed that. */
  data?: DataView;
  /** The same as one of WORDS. */
  words?: ArrayBufferView & { BYTES_PER_ELEMENT?: number };
}

/** Past this many bytes, one `set` beats a loop. */
const LONG_STRETCH = 384;
/** The most stretches of a repeated child that are listed, and not walked for each copy. */
const TABLE_LIMIT = 4096;
/** More than so many items of at most so many bytes get a loop of their own. */
const [MANY, SMALL_ITEM] = [8, 96];
/** V8's best compiler takes up a function after so many calls, however long each runs. */
const ITEMS_PER_CALL = 512;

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
  return { table: isList ? [0, table[1]] : table, starts, isWord, loops: [] as MoveLoop[] };
});

function copyStretch(from: DataView, a: number, to: DataView, b: number, size: number): void {
  if (size > LONG_STRETCH) {
    new Uint8Array(to.buffer, b, size).set(new Uint8Array(from.buffer, a, size));
    return;
  }
  let k = 0;
  for (; k + 4 <= size; k += 4) to.setInt32(b + k, from.getInt32(a + k, true), true);
  for (; k < size; k++) to.setInt8(b + k, from.getInt8(a + k));
}

function dataOf(place: Place): DataView {
  place.data ??= new DataView(place.buffer);
  return place.data;
}

function wordsOf(place: Place, size: number): ArrayBufferView {
  const { buffer, words } = place;
  // Over detached memory, an array would read as zeros. Making a new one throws.
  if (words?.BYTES_PER_ELEMENT === size && words.byteLength > 0) return words;
  place.words = new (WORDS[size] as Int8ArrayConstructor)(buffer, 0, Math.floor(buffer.byteLength / size));
  return place.words;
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
    } else if (count > MANY && child.size <= SMALL_ITEM) this.loop(item, child.size, at, count, stride);
    else {
      for (let i = 0; i < count; i++, at += stride) {
        for (let t = 0; t < table.length; t += 2) this.stretch(at + table[t], table[t + 1]);
      }
    }
  }

  /** The two views end where the data do, so making them checks the bounds. */
  private throughMpi(at: number, size: number, count: number, stride: number): void {
    const { from, to, a, b } = this;
    const unpacks = this.spread === Spread.to;
    const spread = new Uint8Array(
      (unpacks ? to : from).buffer,
      (unpacks ? b : a) + at,
      (count - 1) * stride + size,
    );
    const packed = new Uint8Array((unpacks ? from : to).buffer, unpacks ? a : b, count * size);
    packWords(spread, stride, packed, size, unpacks);
    this.advance(count * size);
  }

  private loop(
    item: ReturnType<typeof itemOf>,
    size: number,
    at: number,
    count: number,
    stride: number,
  ): void {
    const { spread, a, b } = this;
    const { table, starts, loops } = item;
    const isFromSpread = spread !== Spread.to;
    const isToSpread = spread !== Spread.from;
    const isFar =
      Math.max(
        this.from.buffer.byteLength,
        this.to.buffer.byteLength,
        count,
        Math.abs(at) + Math.abs(table[0]),
      ) >
      INT_MAX / 2;
    const bits = (isFromSpread ? a + at : a) | (isToSpread ? b + at : b) | stride;
    const isWords =
      !isFar && item.isWord && (bits & (size - 1)) === 0 && stride >= 0 && stride <= MAX_WORD_STEP;
    if (isWords && starts === undefined && spread !== Spread.both && stride > 0 && isWorthPacking(count)) {
      this.throughMpi(at + table[0], size, count, stride);
      return;
    }
    const reach = isWords ? Reach.words : isFar ? Reach.farBytes : Reach.bytes;
    const variant = spread + 3 * reach;
    loops[variant] ??= moveLoop(table, spread, starts !== undefined, reach);
    const from = isWords ? wordsOf(this.from, size) : dataOf(this.from);
    const to = isWords ? wordsOf(this.to, size) : dataOf(this.to);
    const unit = isWords ? size : 1;
    const first = isWords ? at + table[0] : at;
    const aStep = (isFromSpread ? stride : size) / unit;
    const bStep = (isToSpread ? stride : size) / unit;
    const aFirst = (isFromSpread ? a + first : a) / unit;
    const bFirst = (isToSpread ? b + first : b) / unit;
    for (let i = 0; i < count; i += ITEMS_PER_CALL) {
      const end = Math.min(count, i + ITEMS_PER_CALL);
      loops[variant](from, to, aFirst + i * aStep, bFirst + i * bStep, aStep, bStep, i, end, starts);
    }
    this.advance(count * size);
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
    new Uint8Array(to.buffer, goal, size).set(new Uint8Array(from.buffer, start, size));
  } else if (apart && target.dense) new Move(from, 0, to, target.low, Spread.from).walk(source, 0);
  else if (apart && source.dense) new Move(from, source.low, to, 0, Spread.to).walk(target, 0);
  else if (apart && sameBytes(source, target)) new Move(from, 0, to, 0, Spread.both).walk(source, 0);
  else {
    const between = { buffer: uninitialized(size), byteOffset: 0, data: undefined, words: undefined };
    new Move(from, 0, between, 0, Spread.from).walk(source, 0);
    new Move(between, 0, to, 0, Spread.to).walk(target, 0);
    recycle(between.buffer);
  }
}
