import { onAbort } from './abort.js';
import type { Dispatcher } from './dispatcher.js';
import { BATCH_BYTES, type Batch, Job, type TaskRef } from './job.js';
import { type Packed, sizeOf } from './parcel.js';
import { type Report, TaskError } from './task-error.js';

const LARGEST_BATCH = 1024;

class Call {
  readonly promise: Promise<unknown>;
  resolve!: (value: unknown) => void;
  reject!: (error: unknown) => void;

  constructor(readonly args: Packed[]) {
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }
}

/** The open `call`s of one task with one number of arguments. */
export class Calls extends Job<Call> {
  private readonly unsettled = new Set<Call>();
  /** Calls that no worker has had, the next one last; and after those, the newest, in order. */
  private front: Call[] = [];
  private back: Call[] = [];

  constructor(
    private readonly dispatcher: Dispatcher,
    task: TaskRef,
    arity: number,
  ) {
    super(task, arity, LARGEST_BATCH);
  }

  add(args: Packed[], signal: AbortSignal | undefined): Promise<unknown> {
    const call = new Call(args);
    if (this.unsettled.add(call).size === 1) this.dispatcher.hold();
    this.back.push(call);
    this.dispatcher.add(this);
    if (signal !== undefined) {
      const { resolve, reject } = call;
      const unhook = onAbort(signal, () => this.settle(call, call.reject, signal.reason));
      const unhooked = (end: typeof resolve) => (outcome: unknown) => {
        unhook();
        end(outcome);
      };
      [call.resolve, call.reject] = [unhooked(resolve), unhooked(reject)];
    }
    return call.promise;
  }

  private settle(call: Call, end: (outcome: unknown) => void, outcome: unknown): void {
    if (!this.unsettled.delete(call)) return;
    end(outcome);
    if (this.unsettled.size > 0) return;
    // The next calls may be slow ones.
    this.size = 1;
    this.front = [];
    this.back = [];
    this.dispatcher.remove(this);
    this.dispatcher.letGo();
  }

  override ran(batch: Batch<Call>, count: number, milliseconds: number): void {
    super.ran(batch, count, milliseconds);
    // Some may have been cancelled since, which takeFresh looks for.
    for (const call of this.returned.pop()?.items.reverse() ?? []) this.front.push(call);
  }

  protected get fresh(): number {
    return Math.min(this.front.length + this.back.length, this.unsettled.size);
  }

  protected takeFresh(limit: number): Batch<Call> | undefined {
    const batch: Batch<Call> = { items: [], args: [] };
    for (let bytes = 0; batch.items.length < limit && bytes < BATCH_BYTES; ) {
      if (this.front.length === 0) [this.front, this.back] = [this.back.reverse(), this.front];
      const call = this.front.pop();
      if (call === undefined) break;
      if (!this.unsettled.has(call)) continue;
      batch.items.push(call);
      for (const argument of call.args) {
        batch.args.push(argument);
        bytes += sizeOf(argument);
      }
    }
    return batch.items.length > 0 ? batch : undefined;
  }

  deliver(calls: Call[], results: unknown[], failed: number[], rank: number): void {
    for (const i of failed)
      this.settle(calls[i], calls[i].reject, new TaskError(this.task.name, rank, 0, results[i] as Report));
    for (let i = 0; i < calls.length; i++) this.settle(calls[i], calls[i].resolve, results[i]);
  }

  abandon(reason: unknown): void {
    for (const call of this.unsettled) {
      // An unhandled rejection would hide the error that ends the pool.
      call.promise.catch(() => {});
      this.settle(call, call.reject, reason);
    }
  }
}
