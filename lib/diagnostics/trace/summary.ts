// Where each rank's time went.
import { writeSync } from 'node:fs';
import { state } from '../internals.js';
import { next, post } from '../side.js';

/** With more ranks than this, each gets one line. The trace has the rest. */
const MOST_TABLES = 16;
const ROWS_IN_LINE = 4;

/** A rank's totals. Times are in microseconds. */
export interface Totals {
  elapsed: number;
  messages: number;
  bytes: number;
  /** By call. */
  calls: Record<string, { time: number; count: number }>;
  problem?: string;
}

const seconds = (time: number): string => `${(time / 1e6).toFixed(3)} s`;

function describe(rank: number, { elapsed, messages, bytes, calls, problem }: Totals): string {
  const rows = Object.entries(calls).sort((a, b) => b[1].time - a[1].time);
  const computing = rows.reduce((left, [, { time }]) => left - time, elapsed);
  rows.unshift(['computing', { time: Math.max(0, computing), count: 0 }]);
  const share = (time: number): string => `${Math.round((100 * time) / elapsed)}%`;
  const cut = problem === undefined ? '' : `; its timeline stops early, because ${problem}`;
  const head = `  rank ${rank}: ${seconds(elapsed)}, sent ${messages} ${messages === 1 ? 'message' : 'messages'} of ${bytes} bytes in all${cut}`;
  if (state.size > MOST_TABLES) {
    const largest = rows.slice(0, ROWS_IN_LINE).map(([name, { time }]) => `${name} ${share(time)}`);
    return `${head}; ${largest.join(', ')}\n`;
  }
  const width = Math.max(...rows.map(([name]) => name.length));
  const table = rows.map(([name, { time, count }]) => {
    const calls = count === 0 ? '' : `  ${count} ${count === 1 ? 'call' : 'calls'}`;
    return `    ${name.padEnd(width)} ${seconds(time).padStart(10)} ${share(time).padStart(4)}${calls}\n`;
  });
  return `${head}\n${table.join('')}`;
}

/** Collective. Rank 0 prints the ranks' totals, holding one at a time. */
export function printSummary(path: string, totals: Totals): void {
  if (state.rank !== 0) {
    next('totals?');
    post(0, 'totals', totals);
    return;
  }
  writeSync(2, `mpi4node: wrote the trace ${path}\n${describe(0, totals)}`);
  for (let rank = 1; rank < state.size; rank++) {
    post(rank, 'totals?');
    writeSync(2, describe(rank, next('totals')));
  }
}
