import { performance } from 'node:perf_hooks';
import { checkInteger, invalid } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';

const TERMINAL_INTERVAL_MS = 100;
const LINE_INTERVAL_MS = 1000;
const BAR_WIDTH = 24;

function duration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

/** Shows progress on stderr: a bar on a terminal, elsewhere a plain line now and then. Calls are local. */
export class ProgressBar {
  readonly #total: number | undefined;
  readonly #label: string;
  readonly #started = performance.now();
  #shown = this.#started;
  #done = 0;
  #finished = false;

  /** `total` is the number of steps, if that is known. */
  constructor(total?: number, options?: { label?: string }) {
    const { label = '' } = checkOptions(options, 'label');
    if (typeof label !== 'string') throw invalid('label', 'a string', label);
    this.#total = total === undefined ? undefined : checkInteger(total, 'total');
    this.#label = label && `${label}: `;
  }

  /** Says that `done` steps have ended so far. */
  update(done: number): void {
    this.#done = checkInteger(done, 'done', 0, this.#total);
    const now = performance.now();
    // Lines grow rarer, so that a long job does not flood its log.
    const interval = process.stderr.isTTY
      ? TERMINAL_INTERVAL_MS
      : Math.max(LINE_INTERVAL_MS, (now - this.#started) / 20);
    if (!this.#finished && done !== this.#total && now - this.#shown >= interval) this.#show(now);
  }

  /** Prints the last line. Further calls do nothing. */
  finish(): void {
    if (this.#finished) return;
    this.#finished = true;
    this.#show(performance.now());
  }

  #show(now: number): void {
    this.#shown = now;
    const { stderr } = process;
    const [done, total, elapsed] = [this.#done, this.#total, now - this.#started];
    let text = `${done} in ${duration(elapsed)}`;
    if (total !== undefined) {
      const share = total === 0 ? 1 : done / total;
      const bar = stderr.isTTY ? `[${'#'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '.')}] ` : '';
      const left = this.#finished || done === 0 ? '' : `, ${duration(elapsed / share - elapsed)} left`;
      text = `${bar}${done}/${total} (${Math.floor(100 * share)}%) in ${duration(elapsed)}${left}`;
    }
    text = this.#label + text;
    if (!stderr.isTTY) stderr.write(`${text}\n`);
    else stderr.write(`\r${text.slice(0, (stderr.columns || 80) - 1)}\x1b[K${this.#finished ? '\n' : ''}`);
  }
}
