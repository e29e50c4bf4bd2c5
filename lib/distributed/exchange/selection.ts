import { kernels } from '../../binding/kernels.js';
import { compile } from '../../codegen/compile.js';
import { type Elements, type ElementType, typeKey, wordsOf, wordsPerElement } from '../elements.js';
import type { Combiner } from '../loop/combiner.js';
import { convert, load, store } from '../loop/fragments.js';

type Move = (...args: unknown[]) => void;

/** An ordered choice of an array's elements. */
export abstract class Selection {
  abstract readonly count: number;
  /** The offset of the first element if all are adjacent and in order, else -1. */
  abstract readonly adjacentAt: number;
  protected abstract readonly kind: string;
  protected abstract readonly table: ArrayLike<number>;
  /** Finding the loop takes longer than a halo's few elements do. */
  #gatherer: { type: ElementType; loop: Move } | undefined;

  /** A loop over `table` that runs `statement` with the array's offset in `at` and the ordinal in `nth`. */
  protected abstract loop(statement: string): string;

  /** Runs a compiled `loop`. */
  protected run(move: Move, _type: ElementType, array: Elements, packed: Elements, combine?: unknown): void {
    move(array, packed, this.table, combine, convert, 0, this.count);
  }

  /** Copies the chosen elements of `array` into `packed`. */
  gather(type: ElementType, array: Elements, packed: Elements): void {
    if (this.#gatherer?.type !== type) {
      const source = () => copyElement(type, 'packed', 'nth', 'array', 'at');
      this.#gatherer = { type, loop: this.#compiled(`gather ${typeKey(type)}`, source) };
    }
    this.run(this.#gatherer.loop, type, wordsOf(type, array), wordsOf(type, packed));
  }

  /** Copies `packed` over the chosen elements of `array`, or combines it into them, in order. */
  scatter(type: ElementType, packed: Elements, array: Elements, combiner?: Combiner): void {
    if (combiner) {
      const source = () => `let value = ${load(type, 'array', 'at')};
        const next = ${load(type, 'packed', 'nth')};
        ${combiner.source('value', 'next')} ${store(type, 'array', 'at', 'value')}`;
      this.run(this.#compiled(`combine ${combiner.key}`, source), type, array, packed, combiner.fn);
    } else if (this.adjacentAt >= 0) {
      wordsOf(type, array).set(wordsOf(type, packed) as never, this.adjacentAt * wordsPerElement(type));
    } else {
      const source = () => copyElement(type, 'array', 'at', 'packed', 'nth');
      this.run(
        this.#compiled(`scatter ${typeKey(type)}`, source),
        type,
        wordsOf(type, array),
        wordsOf(type, packed),
      );
    }
  }

  #compiled(key: string, statement: () => string): Move {
    return compile(
      `${this.kind} ${key}`,
      () =>
        `function move(array, packed, table, combine, convert, first, last) { ${this.loop(statement())} }`,
    );
  }
}

/** A statement that copies one element between two arrays of `wordsOf`. */
function copyElement(
  type: ElementType,
  to: string,
  toIndex: string,
  from: string,
  fromIndex: string,
): string {
  const width = wordsPerElement(type);
  if (width === 1) return `${to}[${toIndex}] = ${from}[${fromIndex}];`;
  return `for (let w = 0; w < ${width}; w++) ${to}[${toIndex} * ${width} + w] = ${from}[${fromIndex} * ${width} + w];`;
}

/** The cache lines of this many elements fit the second-level cache many times over. */
const PREFETCHED = 1024;
const CACHED_BYTES = 2 ** 23;

/** Elements at arbitrary offsets, which may repeat. */
export class Offsets extends Selection {
  readonly count: number;
  readonly adjacentAt = -1;
  protected readonly kind: string;

  constructor(protected readonly table: Int32Array | Uint32Array | Float64Array) {
    super();
    this.count = table.length;
    this.kind = table.constructor.name;
  }

  protected override run(
    move: Move,
    type: ElementType,
    array: Elements,
    packed: Elements,
    combine?: unknown,
  ): void {
    const { table, count } = this;
    const isFar = count >= PREFETCHED && array.byteLength > CACHED_BYTES;
    for (let first = 0, step = isFar ? PREFETCHED : count; first < count; first += step) {
      const size = Math.min(step, count - first);
      if (isFar) kernels.prefetchAt(wordsOf(type, array), type.extent, table, first, size);
      move(array, packed, table, combine, convert, first, first + size);
    }
  }

  protected loop(statement: string): string {
    const turn = (lane: number) => `{ const nth = done + ${lane}, at = table[nth]; ${statement} }`;
    return `let done = first;
      for (const lastTurn = last - 8; done <= lastTurn; done += 8) { ${[0, 1, 2, 3, 4, 5, 6, 7].map(turn).join(' ')} }
      for (; done < last; done++) ${turn(0)}`;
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
