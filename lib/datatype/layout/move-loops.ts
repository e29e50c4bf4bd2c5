// The loops that copy many small items, each compiled for the bytes of one item.
import { compile } from '../../codegen/compile.js';

/** Which sides of a copy have gaps. With both, the two have the same layout. */
export enum Spread {
  from = 1,
  to = 2,
  both = 3,
}

/** Copies the items `first` to `end` from `a` to `b`, which advance by their steps. With `starts`, a spread side adds the item's. */
export type MoveLoop = (
  from: ArrayBufferView,
  to: ArrayBufferView,
  a: number,
  b: number,
  aStep: number,
  bStep: number,
  first: number,
  end: number,
  starts: Int32Array | undefined,
) => void;

/** The arrays through which aligned numbers of each size are copied. Integers, as those keep the bits of a NaN. */
export const WORDS: Record<
  number,
  (new (buffer: ArrayBufferLike, at: number, length: number) => ArrayBufferView) | undefined
> = {
  1: Int8Array,
  2: Int16Array,
  4: Int32Array,
  8: BigInt64Array,
};

const INTEGERS: Record<number, string> = { 1: 'Int8', 2: 'Int16', 4: 'Int32' };

const plus = (x: string, offset: number): string => (offset === 0 ? x : `${x} + ${offset}`);

/** Moves `width` bytes. A float does not promise to carry the bits of a NaN, so those go as integers. */
function word(width: number, a: number, b: number): string {
  if (width < 8)
    return `to.set${INTEGERS[width]}(${plus('q', b)}, from.get${INTEGERS[width]}(${plus('p', a)}, true), true);`;
  return `x = from.getFloat64(${plus('p', a)}, true);
    if (x === x) to.setFloat64(${plus('q', b)}, x, true); else { ${word(4, a, b)} ${word(4, a + 4, b + 4)} }`;
}

function item(table: readonly number[], spread: Spread): string {
  const words: string[] = [];
  for (let t = 0, packed = 0; t < table.length; t += 2) {
    for (let at = table[t], end = at + table[t + 1]; at < end; ) {
      const width = Math.min(8, 2 ** Math.floor(Math.log2(end - at)));
      words.push(word(width, spread & Spread.from ? at : packed, spread & Spread.to ? at : packed));
      at += width;
      packed += width;
    }
  }
  return words.join('\n');
}

/** How a loop reaches memory. */
export enum Reach {
  /** Through DataViews, at offsets that are 32-bit integers, which V8 cannot know by itself. */
  bytes,
  /** The same at any offset. */
  farBytes,
  /** Through one of WORDS, which is quicker. An item is one word, and places and steps count words. */
  words,
}

/** The longest step of a loop over words. */
export const MAX_WORD_STEP = 2 ** 24 - 1;

/** The masks change no value. They tell V8 that no index is negative or overflows, which saves a third of the time. */
function wordLoop(size: number, spread: Spread, isListed: boolean): string {
  const many = 16;
  const masked = (x: string): string => `(${x}) & ${2 ** 30 - 1}`;
  const round = (count: number): string => {
    const index = (x: string, side: Spread, nth: number): string => {
      if (!(spread & side)) return `${x} + ${nth}`;
      return isListed ? masked(`${x} + (starts[i + ${nth}] >> ${Math.log2(size)})`) : x;
    };
    const step = (x: string, side: Spread): string => (spread & side && !isListed ? `${x} += ${x}Step;` : '');
    const enter = (x: string, side: Spread): string =>
      isListed && spread & side ? `${x} |= 0;` : `${x} = ${masked(x)};`;
    const leave = (x: string, side: Spread): string => (spread & side ? '' : `${x} += ${count};`);
    const both = (part: typeof step): string => `${part('a', Spread.from)} ${part('b', Spread.to)}`;
    const moves = Array.from(
      { length: count },
      (_, nth) => `to[${index('b', Spread.to, nth)}] = from[${index('a', Spread.from, nth)}]; ${both(step)}`,
    );
    return `for (; i <= end - ${count}; i += ${count}) { i = ${masked('i')}; ${both(enter)} ${moves.join('\n')} ${both(leave)} }`;
  };
  return `(from, to, a, b, aStep, bStep, i, end, starts) => {
    a |= 0; b |= 0; i |= 0; end |= 0; aStep &= ${MAX_WORD_STEP}; bStep &= ${MAX_WORD_STEP};
    ${round(many)} ${round(1)}
  }`;
}

/** The loop for items whose stretches are `table`'s pairs of offset and length. */
export function moveLoop(
  table: readonly number[],
  spread: Spread,
  isListed: boolean,
  reach: Reach,
): MoveLoop {
  return compile<MoveLoop>(`move ${table} ${spread} ${isListed} ${reach}`, () => {
    if (reach === Reach.words) return wordLoop(table[1], spread, isListed);
    const whole = (x: string): string => (reach === Reach.farBytes ? x : `(${x}) | 0`);
    const place = (x: string, side: Spread): string =>
      isListed && spread & side ? whole(`${x} + starts[k]`) : x;
    // Small items go many to a round. That also keeps V8 from inlining the loop, which halves its speed.
    const many = table.length === 2 && table[1] <= 8 ? 16 : 4;
    const one = `{
      const p = ${place('a', Spread.from)}, q = ${place('b', Spread.to)};
      ${item(table, spread)}
      a = ${whole('a + aStep')}; b = ${whole('b + bStep')};${isListed ? ' k++;' : ''}
    }`;
    return `(from, to, a, b, aStep, bStep, i, end, starts) => {
      ${['a', 'b', 'aStep', 'bStep', 'i', 'end'].map((x) => `${x} = ${whole(x)};`).join(' ')}
      let k = i, x = 0.5;
      for (; i <= end - ${many}; i += ${many}) { ${one.repeat(many)} }
      for (; i < end; i++) ${one}
    }`;
  });
}
