// The inputs of a `map` or a `stream`, pulled from their iterable as workers need them.
import { performance } from 'node:perf_hooks';
import { kindOf } from '../datatype/typed-array.js';
import { checkSignal, invalid, outOfRange } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import type { SignalOption } from '../runtime/request.js';
import { onAbort } from './abort.js';
import type { Dispatcher } from './dispatcher.js';
import { BATCH_BYTES, type Batch, Job, type TaskRef } from './job.js';
import { pack, sizeOf } from './parcel.js';
import { ProgressBar } from './progress-bar.js';
import { type Report, reportOf, TaskError } from './task-error.js';

/** The options of `map` and `stream`. */
export interface TaskOptions extends SignalOption {
  /** `true` shows a bar on stderr. A function is told how many tasks have ended, and of how many if known. */
  progress?: boolean | ((done: number, total: number | undefined) => void);
  /** `'throw'`, the default, stops at the first error. `'collect'` gives each `TaskError` as a result. */
  onError?: 'throw' | 'collect';
}

/** A task of a feed. */
export interface Entry {
  readonly index: number;
  readonly input: unknown;
}

/** How long a slow iterator may keep the event loop waiting. */
const PULL_MS = 2;

export abstract class Feed extends Job<Entry> {
  protected pulled = 0;
  protected isStopped = false;
  private readonly iterator: Iterator<unknown> | AsyncIterator<unknown>;
  private readonly isAsync: boolean;
  private readonly total: number | undefined;
  private readonly collects: boolean;
  protected readonly signal: AbortSignal | undefined;
  private readonly progress: TaskOptions['progress'];
  private bar: ProgressBar | undefined;
  private unhook: (() => void) | undefined;
  private done = 0;
  private isExhausted = false;
  /** Why no more inputs can be had. It ends the feed once the earlier inputs have their results. */
  private inputFailure: { error: unknown } | undefined;
  private isPulling = false;
  /** Inputs that have been pulled and not yet taken. */
  private ready: Batch<Entry> = { items: [], args: [] };
  private readyBytes = 0;

  constructor(
    protected readonly dispatcher: Dispatcher,
    task: TaskRef,
    largest: number,
    inputs: unknown,
    options: TaskOptions | undefined,
  ) {
    super(task, 1, largest);
    const {
      progress = false,
      onError = 'throw',
      signal,
    } = checkOptions(options, 'progress', 'onError', 'signal');
    if (typeof progress !== 'boolean' && typeof progress !== 'function')
      throw invalid('progress', 'a boolean or a function', progress);
    if (onError !== 'throw' && onError !== 'collect')
      throw outOfRange('onError', "'throw' or 'collect'", onError);
    this.signal = checkSignal(signal);
    this.progress = progress;
    this.collects = onError === 'collect';
    // The copy keeps later changes to the list from reaching the tasks.
    const list = Array.isArray(inputs) || kindOf(inputs) ? (inputs as unknown[]).slice() : undefined;
    const source = (list ?? inputs) as Iterable<unknown> & AsyncIterable<unknown>;
    this.isAsync = typeof source?.[Symbol.asyncIterator] === 'function';
    if (typeof source === 'string' || (!this.isAsync && typeof source?.[Symbol.iterator] !== 'function'))
      throw invalid('inputs', 'an array or another iterable', inputs);
    this.iterator = this.isAsync ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
    this.total = list?.length;
  }

  /** How many more inputs may be pulled now. */
  protected abstract get room(): number;
  /** Takes one task's result, or its collected error. */
  protected abstract accept(entry: Entry, result: unknown, failed: boolean): void;
  /** Called once, after the last result or with the error that ends the feed. */
  protected abstract end(failure?: { error: unknown }): void;

  protected start(): void {
    const { signal } = this;
    if (signal?.aborted) {
      this.stop({ error: signal.reason });
      return;
    }
    if (this.progress === true) this.bar = new ProgressBar(this.total, { label: this.task.name });
    this.unhook = signal && onAbort(signal, () => this.stop({ error: signal.reason }));
    this.dispatcher.add(this);
    if (this.total === 0) this.stop();
  }

  abandon(error: unknown): void {
    this.stop({ error });
  }

  protected stop(failure?: { error: unknown }): void {
    if (this.isStopped) return;
    this.isStopped = true;
    this.dispatcher.remove(this);
    this.unhook?.();
    this.bar?.finish();
    // Not awaited, as an async iterator may be waiting for an input that never comes. Nobody is left to
    // hear that it failed to close.
    if (!this.isExhausted)
      Promise.resolve()
        .then(() => this.iterator.return?.())
        .catch(() => {});
    this.end(failure);
  }

  private get hasAllInputs(): boolean {
    return this.isExhausted || this.inputFailure !== undefined;
  }

  private stopIfDone(): void {
    if (this.done === this.total || (this.hasAllInputs && this.done === this.pulled))
      this.stop(this.inputFailure);
  }

  private failInputs(error: unknown): void {
    this.inputFailure = { error };
    this.stopIfDone();
  }

  override get isOpenEnded(): boolean {
    return this.total === undefined && !this.hasAllInputs;
  }

  protected get fresh(): number {
    return (
      this.ready.items.length + (this.total === undefined || this.hasAllInputs ? 0 : this.total - this.pulled)
    );
  }

  private wants(limit: number): boolean {
    const isOver = this.hasAllInputs || this.isStopped;
    return !isOver && this.ready.items.length < limit && this.readyBytes < BATCH_BYTES && this.room > 0;
  }

  private keep(next: IteratorResult<unknown>): void {
    if (next.done) {
      this.isExhausted = true;
      this.stopIfDone();
      return;
    }
    try {
      const packed = pack(next.value);
      this.ready.args.push(packed);
      this.readyBytes += sizeOf(packed);
    } catch (cause) {
      throw new TypeError(`Input ${this.pulled} cannot be sent: ${reportOf(cause).message}`, { cause });
    }
    this.ready.items.push({ index: this.pulled++, input: next.value });
  }

  private pull(limit: number): void {
    const deadline = performance.now() + PULL_MS;
    while (this.wants(limit)) {
      const next = this.iterator.next() as IteratorResult<unknown>;
      this.keep(next);
      const wasQuick = this.total !== undefined && typeof next.value === 'number';
      if (!wasQuick && performance.now() > deadline) break;
    }
  }

  private async pullAsync(): Promise<void> {
    this.isPulling = true;
    try {
      while (this.wants(this.size)) {
        this.keep(await this.iterator.next());
        this.dispatcher.wake();
      }
    } catch (error) {
      this.failInputs(error);
    }
    this.isPulling = false;
  }

  protected takeFresh(limit: number): Batch<Entry> | undefined {
    try {
      if (!this.isAsync) this.pull(limit);
    } catch (error) {
      this.failInputs(error);
    }
    const batch = this.ready;
    this.ready = { items: [], args: [] };
    this.readyBytes = 0;
    if (this.isAsync && !this.isPulling) this.pullAsync();
    return batch.items.length > 0 && !this.isStopped ? batch : undefined;
  }

  deliver(entries: Entry[], results: unknown[], failed: number[], rank: number): void {
    for (let i = 0, errors = 0; i < entries.length && !this.isStopped; i++) {
      if (errors < failed.length && failed[errors] === i) {
        errors++;
        const error = new TaskError(this.task.name, rank, entries[i].index, results[i] as Report);
        if (this.collects) this.accept(entries[i], error, true);
        else this.stop({ error });
      } else this.accept(entries[i], results[i], false);
    }
    if (this.isStopped) return;
    this.done += entries.length;
    this.bar?.update(this.done);
    try {
      if (typeof this.progress === 'function') this.progress.call(undefined, this.done, this.total);
    } catch (error) {
      this.stop({ error });
    }
    this.stopIfDone();
  }
}
