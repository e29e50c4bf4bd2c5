import type { Dispatcher } from './dispatcher.js';
import { type Entry, Feed, type TaskOptions } from './feed.js';
import type { TaskRef } from './job.js';

const LARGEST_BATCH = 2048;

/** A `map`: it keeps every result, in the order of the inputs. */
export class Mapping extends Feed {
  readonly promise: Promise<unknown[]>;
  private readonly results: unknown[] = [];
  private resolve!: (results: unknown[]) => void;
  private reject!: (error: unknown) => void;

  constructor(dispatcher: Dispatcher, task: TaskRef, inputs: unknown, options: TaskOptions | undefined) {
    super(dispatcher, task, LARGEST_BATCH, inputs, options);
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    dispatcher.hold();
    this.start();
  }

  protected get room(): number {
    return LARGEST_BATCH;
  }

  protected accept({ index }: Entry, result: unknown): void {
    const { results } = this;
    // A store far past the end would turn the array into a hash table.
    while (results.length < index) results.push(undefined);
    results[index] = result;
  }

  protected end(failure?: { error: unknown }): void {
    if (failure) this.reject(failure.error);
    else this.resolve(this.results);
    this.dispatcher.letGo();
  }

  override abandon(reason: unknown): void {
    // An unhandled rejection would hide the error that ends the pool.
    this.promise.catch(() => {});
    super.abandon(reason);
  }
}
