import { compile } from '../../codegen/compile.js';
import { unrolledLoop } from '../../codegen/unrolled-loop.js';
import type { TypedArray } from '../../datatype/index.js';
import {
  type Elements,
  type ElementType,
  isNumeric,
  typeKey,
  wordsOf,
  wordsPerElement,
} from '../elements.js';
import type { Combiner } from '../loop/combiner.js';
import { convert, load, store } from '../loop/fragments.js';

type Move = (...args: unknown[]) => void;

/** What a loop does to each element. Its `statement` has the array's offset in `at` and the ordinal in `nth`. */
interface Step {
  readonly key: string;
  readonly isGather: boolean;
  /** Whether each element is one entry of a typed array, and no function of the user's is called. */
  readonly isPlain: boolean;
  statement(): string;
}

/** An ordered choice of an array's elements. */
export abstract class Selection {
  abstract readonly count: number;
  /** The offset of the first element if all are adjacent and in order, else -1. */
  abstract readonly adjacentAt: number;
  protected abstract readonly kind: string;
  protected abstract readonly table: ArrayLike<number>;
  /** Finding the loop takes longer than a halo's few elements do. */
  #gatherer: { type: ElementType; loop: Move } | undefined;

  /** A loop over `table` that runs a step's `statement`. */
  protected abstract loop(statement: string): string;

  /** Copies the chosen elements of `array` into `packed`. */
  gather(type: ElementType, array: Elements, packed: Elements): void {
    const words = wordsOf(type, array);
    if (this.#gatherer?.type !== type)
      this.#gatherer = { type, loop: this.compiled(copying(type, true), words) };
    this.#gatherer.loop(words, wordsOf(type, packed), this.table, this.count);
  }

  /** Copies `packed` over the chosen elements of `array`, or combines it into them, in order. */
  scatter(type: ElementType, packed: Elements, array: Elements, combiner?: Combiner): void {
    const { table, count } = this;
    if (combiner) {
      this.compiled(combining(type, combiner), array)(array, packed, table, count, combiner.fn, convert);
      return;
    }
    const words = wordsOf(type, array);
    if (this.adjacentAt >= 0)
      words.set(wordsOf(type, packed) as never, this.adjacentAt * wordsPerElement(type));
    else this.compiled(copying(type, false), words)(words, wordsOf(type, packed), table, count);
  }

  /** The loop that takes `step` on arrays like `array`. */
  protected compiled({ key, statement }: Step, _array: Elements): Move {
    return compile(
      `${this.kind} ${key}`,
      () => `function move(array, packed, table, count, combine, convert) { ${this.loop(statement())} }`,
    );
  }
}

/** Copies between two arrays of `wordsOf`. */
function copying(type: ElementType, isGather: boolean): Step {
  const width = wordsPerElement(type);
  const statement = () => {
    const word = width === 1 ? '' : ` * ${width} + w`;
    const [spread, dense] = [`array[at${word}]`, `packed[nth${word}]`];
    const copy = isGather ? `${dense} = ${spread};` : `${spread} = ${dense};`;
    return width === 1 ? copy : `for (let w = 0; w < ${width}; w++) ${copy}`;
  };
  return {
    key: `${isGather ? 'gather' : 'scatter'} ${typeKey(type)}`,
    isGather,
    isPlain: width === 1,
    statement,
  };
}

function combining(type: ElementType, combiner: Combiner): Step {
  return {
    key: `combine ${combiner.key}`,
    isGather: false,
    isPlain: isNumeric(type) && !combiner.callback,
    statement: () => `let value = ${load(type, 'array', 'at')};
      const next = ${load(type, 'packed', 'nth')};
      ${combiner.source('value', 'next')} ${store(type, 'array', 'at', 'value')}`,
  };
}

const STAGED = 1024;
const CACHED_BYTES = 2 ** 23;

/** Elements at arbitrary offsets, which may repeat. */
export class Offsets extends Selection {
  readonly count: number;
  readonly adjacentAt = -1;
  protected readonly kind: string;

  constructor(protected readonly table: Int32Array | Uint32Array | Float64Array) {
    super();
    this.count = table.length;
    this.kind = table[Symbol.toStringTag];
  }

  /**
   * Beyond the cache, the fewer instructions an element takes, the more misses are under way at once. So offsets
   * and elements pass through two short arrays that are constants to V8.
   */
  protected override compiled(step: Step, array: Elements): Move {
    const isFar = this.count >= STAGED && array.byteLength > CACHED_BYTES;
    if (!isFar || !step.isPlain) return super.compiled(step, array);
    const source = () => `(() => {
      const table = new ${this.kind}(${STAGED}), packed = new ${(array as TypedArray)[Symbol.toStringTag]}(${STAGED});
      return function move(array, elements, offsets, first, count, convert) {
        const begin = 0, end = count & ${2 * STAGED - 1};
        table.set(offsets.subarray(first, first + end));
        ${step.isGather ? '' : 'packed.set(elements.subarray(first, first + end));'}
        ${unrolledLoop(16, () => `const nth = at; { const at = table[nth]; ${step.statement()} }`)}
        ${step.isGather ? 'elements.set(packed.subarray(0, end), first);' : ''}
      };
    })()`;
    const move = compile<Move>(`staged ${this.kind} ${step.key}`, source);
    return (spread, elements) => {
      const { table, count } = this;
      for (let first = 0; first < count; first += STAGED)
        move(spread, elements, table, first, Math.min(STAGED, count - first), convert);
    };
  }

  protected loop(statement: string): string {
    const turn = (lane: number) => `{ const nth = done + ${lane} | 0, at = table[nth]; ${statement} }`;
    const turns = [0, 1, 2, 3, 4, 5, 6, 7].map(turn).join(' ');
    return `let done = 0;
      for (const lastTurn = count - 8; done <= lastTurn; done += 8) { ${turns} }
      for (; done < count; done++) ${turn(0)}`;
  }
}

const LONG_RUN = 64;

/** Runs of adjacent elements. Evenly spaced runs of one length, such as a grid's column, take constant space. */
export class Runs extends Selection {
  count = 0;
  protected readonly kind = 'runs';
  /** Groups of four numbers: offset, length, repeats, stride. */
  protected readonly table: number[] = [];
  #runs = 0;

  get adjacentAt(): number {
    return this.table.length === 4 && this.table[2] === 1 ? this.table[0] : -1;
  }

  /** Appends the `length` elements from `offset` on, and as many again every `stride`, `times` in all. */
  add(offset: number, length: number, times = 1, stride = 0): this {
    if (length === 0) return this;
    this.count += length * times;
    const { table } = this;
    const last = table.length - 4;
    if (last >= 0 && times === 1) {
      const gap = offset - table[last];
      const repeats = table[last + 2];
      if (repeats === 1 && gap === table[last + 1]) {
        table[last + 1] += length;
        return this;
      }
      if (length === table[last + 1] && (repeats === 1 || gap === repeats * table[last + 3])) {
        table[last + 2]++;
        this.#runs++;
        if (repeats === 1) table[last + 3] = gap;
        return this;
      }
    }
    table.push(offset, length, times, stride);
    this.#runs += times;
    return this;
  }

  override gather(type: ElementType, array: Elements, packed: Elements): void {
    if (!this.#copyWhole(type, array, packed, true)) super.gather(type, array, packed);
  }

  override scatter(type: ElementType, packed: Elements, array: Elements, combiner?: Combiner): void {
    if (combiner || !this.#copyWhole(type, array, packed, false))
      super.scatter(type, packed, array, combiner);
  }

  /** Copies each run in one call, if they are long enough for that to be quicker. */
  #copyWhole(type: ElementType, array: Elements, packed: Elements, isGather: boolean): boolean {
    if (this.count < LONG_RUN * this.#runs) return false;
    const { table } = this;
    const width = wordsPerElement(type);
    const [spread, dense] = [wordsOf(type, array), wordsOf(type, packed)];
    for (let group = 0, nth = 0; group < table.length; group += 4) {
      const length = table[group + 1] * width;
      for (let repeat = 0; repeat < table[group + 2]; repeat++, nth += length) {
        const at = (table[group] + repeat * table[group + 3]) * width;
        if (isGather) dense.set(spread.subarray(at, at + length) as never, nth);
        else spread.set(dense.subarray(nth, nth + length) as never, at);
      }
    }
    return true;
  }

  protected loop(statement: string): string {
    return `let nth = 0;
      for (let group = 0; group < table.length; group += 4) {
        const length = table[group + 1], stride = table[group + 3];
        if (length === 1) {
          for (let at = table[group], end = nth + table[group + 2]; nth < end; at += stride, nth++) { ${statement} }
        } else for (let left = table[group + 2], start = table[group]; left > 0; left--, start += stride) {
          for (let at = start, end = start + length; at < end; at++, nth++) { ${statement} }
        }
      }`;
  }
}

/** What is sent to, or received from, one rank. */
export interface Transfer {
  readonly rank: number;
  readonly selection: Selection;
}

/** Collects runs by rank. */
export class RunsByRank {
  readonly #runs: Runs[] = [];

  add(rank: number, offset: number, length: number, times = 1, stride = 0): void {
    this.#runs[rank] ??= new Runs();
    this.#runs[rank].add(offset, length, times, stride);
  }

  /** In rank order. */
  transfers(): Transfer[] {
    return this.#runs.flatMap((selection, rank) => (selection.count > 0 ? [{ rank, selection }] : []));
  }
}
