// Copies between layouts.
import { compile } from '../../codegen/compile.js';
import type { TypedArray, TypedArrayConstructor } from '../typed-array.js';
import { commonWord, forEachStretch, type Layout, perLayout, prefix } from './layout.js';

/** A place in memory. */
export interface Place {
  readonly buffer: ArrayBufferLike;
  readonly byteOffset: number;
}

type Kernel = (
  spread: TypedArray,
  packed: TypedArray,
  at: number,
  next: number,
  count: number,
  stride: number,
  table: readonly number[],
) => number;

/** Past this many words, one `set` beats a loop. */
const LONG_STRETCH = 96;
/** The most stretches of a repeated child that are listed, and not walked for each copy. */
const TABLE_LIMIT = 4096;

/** Integer words carry every bit, which floats do not promise for NaN. */
export const wordArray = (word: number): TypedArrayConstructor =>
  word === 4 ? Int32Array : word === 2 ? Int16Array : Int8Array;

/** The offset and length of each stretch, in bytes. */
const tableOf = perLayout((layout) => {
  const table: number[] = [];
  forEachStretch(layout, 0, (start, size) => {
    const last = table.length - 1;
    if (last > 0 && table[last - 1] + table[last] === start) table[last] += size;
    else table.push(start, size);
  });
  return table;
});

/** A loop over `count` copies of a table. A `width` above 0 says that the table is one stretch of so many words. */
function kernelFor(word: number, packing: boolean, width: number): Kernel {
  const assign = (spread: string, packed: string): string =>
    packing ? `packed[${packed}] = spread[${spread}];` : `spread[${spread}] = packed[${packed}];`;
  const shift = Math.log2(word);
  return compile<Kernel>(`move ${word} ${packing} ${width}`, () => {
    const one = `at += table[0] / ${word};
      for (let i = 0; i < count; i++, at += stride, next += ${width}) {
        ${Array.from({ length: width }, (_, k) => assign(`at + ${k}`, `next + ${k}`)).join(' ')}
      }`;
    const inWords = (bytes: string): string =>
      `(${bytes} === (${bytes} | 0) ? ${bytes} >> ${shift} : ${bytes} / ${word})`;
    const many = `for (let i = 0; i < count; i++, at += stride) {
        for (let t = 0; t < table.length; t += 2) {
          const offset = table[t], size = table[t + 1];
          const start = at + ${inWords('offset')}, length = ${inWords('size')};
          if (length <= ${LONG_STRETCH}) for (let k = 0; k < length; k++) ${assign('start + k', 'next + k')}
          else ${packing ? 'packed.set(spread.subarray(start, start + length), next)' : 'spread.set(packed.subarray(next, next + length), start)'};
          next += length;
        }
      }`;
    return `(spread, packed, at, next, count, stride, table) => { ${width > 0 ? one : many} return next; }`;
  });
}

function move(layout: Layout, origin: Place, flat: Place, packing: boolean): void {
  const word = commonWord(commonWord(layout.word, origin.byteOffset), flat.byteOffset);
  const Words = wordArray(word);
  const spread = new Words(origin.buffer, origin.byteOffset + layout.low, (layout.high - layout.low) / word);
  const packed = new Words(flat.buffer, flat.byteOffset, layout.size / word);
  const general = kernelFor(word, packing, 0);
  let next = 0;
  const copies = (child: Layout, at: number, count: number, stride: number): void => {
    const width = child.size / word;
    const kernel = count > 16 && child.dense && width <= 8 ? kernelFor(word, packing, width) : general;
    next = kernel(spread, packed, at / word, next, count, stride / word, tableOf(child));
  };
  const walk = (node: Layout, at: number): void => {
    if (node.dense || node.kind === 'run')
      next = general(spread, packed, at / word, next, 1, 0, [node.low, node.size]);
    else if (node.kind === 'sequence') {
      if (node.stretches === node.children.length) copies(node, at, 1, 0);
      else for (const [i, child] of node.children.entries()) walk(child, at + node.offsets[i]);
    } else if (node.child.stretches <= TABLE_LIMIT && node.child.kind !== 'repeat') {
      copies(node.child, at, node.count, node.stride);
    } else for (let i = 0; i < node.count; i++) walk(node.child, at + i * node.stride);
  };
  walk(layout, -layout.low);
}

const shifted = ({ buffer, byteOffset }: Place, by: number): Place => ({
  buffer,
  byteOffset: byteOffset + by,
});

/** Copies the data of `source`, whose offset 0 is at `from`, to the first bytes of `room` at `to`. They may overlap. */
export function copyBytes(source: Layout, from: Place, room: Layout, to: Place): void {
  const { size } = source;
  if (size === 0) return;
  const target = prefix(room, size);
  const [start, goal] = [shifted(from, source.low), shifted(to, target.low)];
  const gap = goal.byteOffset - start.byteOffset;
  const apart =
    from.buffer !== to.buffer || gap >= source.high - source.low || -gap >= target.high - target.low;
  if (source.dense && target.dense) {
    new Uint8Array(goal.buffer, goal.byteOffset, size).set(
      new Uint8Array(start.buffer, start.byteOffset, size),
    );
  } else if (apart && target.dense) move(source, from, goal, true);
  else if (apart && source.dense) move(target, to, start, false);
  else {
    const between = { buffer: new ArrayBuffer(size), byteOffset: 0 };
    move(source, from, between, true);
    move(target, to, between, false);
  }
}
