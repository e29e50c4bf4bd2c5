import { type Elements, type ElementType, elementAt, wordsOf, wordsPerElement } from '../elements.js';
import type { Team } from '../team.js';

/** Whether `a` belongs strictly after `b`. */
export type IsAfter = (a: unknown, b: unknown) => boolean;

/**
 * Cuts each rank's sorted `keys` so that, over all ranks, exactly `targets[i]` of the least lie before cut i.
 * Equal keys count in rank order, so the cuts are exact however many there are. Collective.
 *
 * It is a quickselect for all cuts at once: each lies in a window on every rank, which a pivot narrows in
 * each round. Rounds grow with the logarithm of the length, and no rank holds more than one key a cut.
 */
export function findCuts(
  team: Team,
  type: ElementType,
  keys: Elements,
  targets: readonly number[],
  length: number,
  isAfter: IsAfter,
  mayThrow: boolean,
): number[] {
  const { comm } = team;
  const windows = targets.map((target) => new Window(target, keys.length, length));
  const width = wordsPerElement(type);
  const keyWords = wordsOf(type, keys);
  const pivots = type.array(targets.length);
  const pivotWords = wordsOf(type, pivots);
  const pivotBytes = new Uint8Array(pivots.buffer, pivots.byteOffset, pivots.byteLength);
  const sums = new Float64Array(targets.length);
  const inPlace = { out: sums };

  for (let round = 0; windows.some((window) => window.isOpen); round++) {
    for (const [i, window] of windows.entries()) sums[i] = window.high - window.low;
    comm.exscan(sums, 'sum', inPlace);
    pivotBytes.fill(0);
    for (const [i, window] of windows.entries()) {
      const at = window.choosePivot(round, sums[i]);
      for (let w = 0; at >= 0 && w < width; w++)
        pivotWords[i * width + w] = keyWords[at * width + w] as never;
    }
    comm.allreduce(pivotBytes, 'bor', { out: pivotBytes });
    team.attempt(() => {
      for (const [i, window] of windows.entries()) window.locate(keys, elementAt(pivots, i), isAfter);
    });
    if (mayThrow) team.meet();
    for (const [i, window] of windows.entries()) sums[i] = window.split;
    comm.allreduce(sums, 'sum', inPlace);
    for (const [i, window] of windows.entries()) window.narrow(sums[i]);
  }
  return windows.map((window) => window.cut);
}

/** The positions `low` … `high` that one cut may still have on this rank, and their sums over all ranks. */
class Window {
  low = 0;
  /** Where the pivot falls among this rank's keys. */
  split = 0;
  #lowSum = 0;
  /** Whether the pivot comes from a lower rank (-1), this one (0) or a higher one (1). */
  #pivotSide = 0;

  constructor(
    private readonly target: number,
    public high: number,
    private highSum: number,
  ) {}

  get isOpen(): boolean {
    return this.#lowSum < this.target && this.target < this.highSum;
  }

  get cut(): number {
    return this.#lowSum === this.target ? this.low : this.high;
  }

  /** The pivot's position if this rank supplies it, else -1. `before` is the size of the lower ranks' windows. */
  choosePivot(round: number, before: number): number {
    if (!this.isOpen) return -1;
    const size = this.high - this.low;
    const total = this.highSum - this.#lowSum;
    const wanted = this.target - this.#lowSum;
    // Three guesses take turns: that the ranks hold like keys, that they hold them in order, and none at all.
    const guess = round % 3;
    const chosen = (guess === 1 ? wanted : Math.floor(((round * GOLDEN_RATIO) % 1) * total)) - before;
    this.#pivotSide = chosen < 0 ? -1 : chosen < size ? 0 : 1;
    if (this.#pivotSide !== 0) return -1;
    this.split = this.low + (guess === 0 ? Math.min(size - 1, Math.floor((wanted / total) * size)) : chosen);
    return this.split;
  }

  locate(keys: Elements, pivot: unknown, isAfter: IsAfter): void {
    if (!this.isOpen || this.#pivotSide === 0) return;
    let { low, high } = this;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const key = elementAt(keys, middle);
      if (this.#pivotSide > 0 ? !isAfter(key, pivot) : isAfter(pivot, key)) low = middle + 1;
      else high = middle;
    }
    this.split = low;
  }

  /** `below` keys come before the pivot, on all ranks together. */
  narrow(below: number): void {
    if (!this.isOpen) return;
    if (below >= this.target) {
      this.high = this.split;
      this.highSum = below;
    } else {
      this.low = this.split + (this.#pivotSide === 0 ? 1 : 0);
      this.#lowSum = below + 1;
    }
  }
}

/** Its multiples spread evenly over the unit interval, alike on every rank. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
