import type { Packed } from './parcel.js';

/** Long enough to hide a message's cost, short enough to keep the load even. */
const TARGET_MS = 1;
/** A worker whose last batch was this short gets a second one to start on while its results travel. */
const PREFETCH_MS = 10;

/** A batch takes no more inputs once it has this many bytes. */
export const BATCH_BYTES = 2 ** 18;

/** One entry of the task table. */
export interface TaskRef {
  readonly id: number;
  readonly name: string;
}

/** Tasks that travel together. */
export interface Batch<Item = unknown> {
  /** What the job needs to deliver each task's result. */
  readonly items: Item[];
  /** `arity` arguments for each task. */
  readonly args: Packed[];
}

/** Runs of one task that belong together. The dispatcher takes them in batches. */
export abstract class Job<Item = unknown> {
  /** How many tasks the next batch should have. */
  size = 1;
  mayPrefetch = false;
  /** Whether the first argument says which tiles the others stand for. */
  readonly onTiles: boolean = false;
  /** Tasks that a worker has handed back. They go first. */
  protected readonly returned: Batch<Item>[] = [];

  constructor(
    readonly task: TaskRef,
    readonly arity: number,
    private readonly largest: number,
  ) {}

  /** How many tasks are known to wait for a worker. */
  get waiting(): number {
    return this.returned.reduce((sum, { items }) => sum + items.length, this.fresh);
  }

  /** Whether more tasks may follow those that wait. */
  get isOpenEnded(): boolean {
    return false;
  }

  /** At most `limit` tasks, or undefined if none is ready. */
  take(limit: number): Batch<Item> | undefined {
    const batch = this.returned[0];
    if (batch === undefined) return this.takeFresh(limit);
    if (batch.items.length <= limit) return this.returned.shift();
    return { items: batch.items.splice(0, limit), args: batch.args.splice(0, limit * this.arity) };
  }

  /** Learns that a worker ran the first `count` tasks of `batch`, and takes back the rest. */
  ran(batch: Batch<Item>, count: number, milliseconds: number): void {
    const isCut = count < batch.items.length;
    if (isCut)
      this.returned.push({ items: batch.items.splice(count), args: batch.args.slice(count * this.arity) });
    const fitting = Math.floor((count * TARGET_MS) / milliseconds);
    this.size = Math.max(1, Math.min(fitting, isCut ? count : Math.max(this.size, 2 * count), this.largest));
    this.mayPrefetch = milliseconds < PREFETCH_MS;
  }

  protected abstract get fresh(): number;
  protected abstract takeFresh(limit: number): Batch<Item> | undefined;
  /** Delivers a result for each item. Those at the positions `failed` are error reports. */
  abstract deliver(items: Item[], results: unknown[], failed: number[], rank: number): void;
  /** Drops the tasks that have not started, because the pool is ending. */
  abstract abandon(reason: unknown): void;
}
