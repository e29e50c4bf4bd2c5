import type { Dispatcher } from './dispatcher.js';
import { type Entry, Feed, type TaskOptions } from './feed.js';
import type { TaskRef } from './job.js';

const LARGEST_BATCH = 256;
/** Batches for each worker that may be pulled ahead of the loop that reads the results. */
const LOOKAHEAD = 2;

/** A `stream`: it holds only the results that its reader has yet to take, and pulls no more while they pile up. */
export class Streaming extends Feed {
  private finished: object[] = [];
  private taken = 0;
  private failure: { error: unknown } | undefined;
  private notify: (() => void) | undefined;

  constructor(dispatcher: Dispatcher, task: TaskRef, inputs: unknown, options: TaskOptions | undefined) {
    super(dispatcher, task, LARGEST_BATCH, inputs, options);
  }

  protected get room(): number {
    // A loop that wants only a few results has few inputs pulled for it.
    const batch = Math.min(this.size, 1 + Math.floor(this.taken / 4));
    return LOOKAHEAD * this.dispatcher.workers.length * batch - (this.pulled - this.taken);
  }

  protected accept({ index, input }: Entry, result: unknown, failed: boolean): void {
    this.finished.push(failed ? { index, input, error: result } : { index, input, value: result });
    this.alert();
  }

  protected end(failure?: { error: unknown }): void {
    this.failure = failure;
    this.alert();
  }

  private alert(): void {
    this.notify?.();
    this.notify = undefined;
  }

  async *read(): AsyncGenerator<object, void, undefined> {
    this.dispatcher.assertOpen();
    this.start();
    try {
      while (this.finished.length > 0 || !this.isStopped) {
        if (this.finished.length === 0) {
          await new Promise<void>((resolve) => {
            this.notify = resolve;
          });
        }
        const results = this.finished;
        this.finished = [];
        for (const result of results) {
          this.signal?.throwIfAborted();
          this.taken++;
          if (this.room === this.size) this.dispatcher.wake();
          yield result;
        }
        this.dispatcher.wake();
      }
      if (this.failure) throw this.failure.error;
    } finally {
      this.stop();
    }
  }
}
