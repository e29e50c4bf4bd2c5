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

/** The longest step of a loop over words. */
export const MAX_WORD_STEP = 2 ** 24 - 1;

/** Steps of up to so many words are written into their loop, which then takes a third less time. */
export const MAX_FIXED_STEP = 8;

/** What a loop over words is compiled for. */
export interface WordLoopKind {
  readonly spread: Spread;
  /** Whether a spread side adds `starts`, which count words too. */
  readonly isListed: boolean;
  /** The step of a spread side, or 0 if it is left to the arguments. */
  readonly fixedStep: number;
  readonly operator: '=' | '+=';
}

/** The masks change no value. They tell V8 that no index is negative or overflows, which saves a third of the time. */
function wordSource({ spread, isListed, fixedStep, operator }: WordLoopKind): string {
  const masked = (x: string): string => `(${x}) & ${2 ** 30 - 1}`;
  /** How the place `x` enters a round of `count` words, indexes each, moves on after it, and leaves. */
  const sideOf = (x: string, side: Spread, count: number) => {
    const enter = `${x} = ${masked(x)};`;
    const step = spread & side ? fixedStep : 1;
    if (step > 0)
      return {
        enter,
        at: (nth: number) => `${x} + ${nth * step}`,
        next: '',
        leave: `${x} += ${count * step};`,
      };
    if (!isListed) return { enter, at: () => x, next: `${x} += ${x}Step;`, leave: '' };
    return {
      enter: `${x} |= 0;`,
      at: (nth: number) => masked(`${x} + starts[i + ${nth}]`),
      next: '',
      leave: '',
    };
  };
  const round = (count: number): string => {
    const [a, b] = [sideOf('a', Spread.from, count), sideOf('b', Spread.to, count)];
    const moves = Array.from(
      { length: count },
      (_, nth) => `to[${b.at(nth)}] ${operator} from[${a.at(nth)}]; ${a.next} ${b.next}`,
    );
    return `for (; i <= end - ${count}; i += ${count}) {
      i = ${masked('i')}; ${a.enter} ${b.enter} ${moves.join('\n')} ${a.leave} ${b.leave}
    }`;
  };
  return `(from, to, a, b, aStep, bStep, i, end, starts) => {
    a |= 0; b |= 0; i |= 0; end |= 0; aStep &= ${MAX_WORD_STEP}; bStep &= ${MAX_WORD_STEP};
    ${round(16)} ${round(1)}
  }`;
}

/** The loop over two arrays of the kind `arrayName`. An item is one element, and places and steps count those. */
export function wordLoop(arrayName: string, kind: WordLoopKind): MoveLoop {
  const { spread, isListed, fixedStep, operator } = kind;
  return compile(`words ${arrayName} ${spread} ${isListed} ${fixedStep} ${operator}`, () => wordSource(kind));
}

/**
 * The loop over two DataViews, for items whose stretches are `table`'s pairs of offset and length. Unless `isFar`,
 * all offsets are 32-bit integers, which V8 cannot know by itself.
 */
export function byteLoop(
  table: readonly number[],
  spread: Spread,
  isListed: boolean,
  isFar: boolean,
): MoveLoop {
  return compile<MoveLoop>(`move ${table} ${spread} ${isListed} ${isFar}`, () => {
    const whole = (x: string): string => (isFar ? x : `(${x}) | 0`);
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

/** V8's best compiler takes up a function after so many calls, however long each runs. */
export const ITEMS_PER_CALL = 512;

/** Runs `loop` over `count` items. */
export function runLoop(
  loop: MoveLoop,
  from: ArrayBufferView,
  to: ArrayBufferView,
  a: number,
  b: number,
  aStep: number,
  bStep: number,
  count: number,
  starts: Int32Array | undefined,
): void {
  for (let i = 0; i < count; i += ITEMS_PER_CALL)
    loop(
      from,
      to,
      a + i * aStep,
      b + i * bStep,
      aStep,
      bStep,
      i,
      Math.min(count, i + ITEMS_PER_CALL),
      starts,
    );
}
