// Figures as they are printed. Ratios and verdicts are worked out from these, so a reader can check them.
import { FLOOR, geometricMean, printed } from './targets.js';

const NS = { ns: 1, µs: 1e3, ms: 1e6, '%': 1 };

const inUnit = (value, { unit, bytes }) => (unit === 'GB/s' ? bytes / value : value / NS[unit]);
const fromUnit = (shown, { unit, bytes }) => (unit === 'GB/s' ? bytes / shown : shown * NS[unit]);

export function figure(value, row) {
  if (value === undefined) return '';
  const shown = inUnit(value, row);
  return shown >= 99.95 ? shown.toFixed(0) : shown.toPrecision(3);
}

/** `{ours, c, mpi4py}` with no more digits than are printed. */
export function rounded(figures, row) {
  const round = (value) => value && fromUnit(Number(figure(value, row)), row);
  return { ours: round(figures.ours), c: round(figures.c), mpi4py: round(figures.mpi4py) };
}

/** The speed of mpi4node over that of a peer; NaN if the row lacks the peer. */
export function speed(result, peer = 'mpi4py') {
  const figures = rounded(result, result.row);
  return figures[peer] / figures.ours;
}

export const times = (ratio) => (Number.isNaN(ratio) ? '' : `${printed(ratio).toFixed(2)}×`);
export const isUnderFloor = (result) => printed(speed(result)) < FLOOR;
export const meanSpeed = (results, peer) => geometricMean(results.map((result) => speed(result, peer)));

/** The results from the slowest against its best peer to the fastest, and then those without a peer. */
export function worstFirst(results) {
  const least = (result) =>
    Math.min(Number.MAX_VALUE, ...result.row.peers.map((peer) => speed(result, peer)));
  return results.toSorted((a, b) => least(a) - least(b));
}

/** The lists of `items` that have the same key, by that key. Items without one are left out. */
export function groupBy(items, keyOf) {
  const keys = new Set(items.map(keyOf).filter(Boolean));
  return new Map([...keys].map((key) => [key, items.filter((item) => keyOf(item) === key)]));
}
