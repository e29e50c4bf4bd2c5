// Rank 0's side of the tasks: it gives the next batch to whichever worker has room.
import { ANY_SOURCE } from '../binding/constants.js';
import type { Communicator } from '../comm/communicator.js';
import { failJob } from '../runtime/failure.js';
import type { Batch, Job } from './job.js';
import { RESULTS_HEADER, receiveParcel, sendParcel, Tag } from './link.js';
import { type Packed, release, sizeOf, unpack } from './parcel.js';

/** What a pool has done so far. */
export interface PoolStats {
  /** Tasks that are known to wait for a worker. */
  queued: number;
  /** Tasks that workers have been given and have not answered. */
  running: number;
  /** Tasks that returned. */
  completed: number;
  /** Tasks that threw. */
  failed: number;
  /** Bytes of arguments and matrices that have left rank 0. */
  bytesSent: number;
  /** Bytes of results and matrices that have reached rank 0. */
  bytesReceived: number;
}

const resolved = Promise.resolve();

export class Dispatcher {
  /** The ranks that run tasks. */
  readonly workers: readonly number[];
  readonly counts = { running: 0, completed: 0, failed: 0, bytesSent: 0, bytesReceived: 0 };
  /** In the order of their turns. */
  private readonly jobs = new Set<Job>();
  /** The one that worked last comes last, and is asked first: it is still awake. */
  private readonly idle: number[];
  /** By rank, the batches that it has been sent, oldest first. */
  private readonly given: { job: Job; batch: Batch }[][];
  /** Work that `close` waits for. */
  private holds = 0;
  private onQuiet: (() => void) | undefined;
  private isScheduled = false;
  private isListening = false;
  private isClosed = false;

  constructor(private readonly comm: Communicator) {
    const ranks = Array.from({ length: comm.size }, (_, rank) => rank);
    this.workers = Object.freeze(comm.size === 1 ? [0] : ranks.slice(1));
    this.idle = this.workers.toReversed();
    this.given = ranks.map(() => []);
  }

  get stats(): PoolStats {
    let queued = 0;
    for (const job of this.jobs) queued += job.waiting;
    return { queued, ...this.counts };
  }

  /** Throws once `main` has ended. */
  assertOpen(): void {
    if (this.isClosed) throw new TypeError('This pool has ended: use it and its matrices inside main');
  }

  /** Keeps the workers until `letGo`. */
  hold(): void {
    this.holds++;
  }

  letGo(): void {
    if (--this.holds === 0) this.onQuiet?.();
  }

  add(job: Job): void {
    this.jobs.add(job);
    this.wake();
  }

  remove(job: Job): void {
    this.jobs.delete(job);
  }

  /** Says that a job may have tasks ready. Calls that are made together can then share a batch. */
  wake(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    resolved.then(this.handOut);
  }

  private readonly handOut = (): void => {
    this.isScheduled = false;
    while (this.idle.length > 0) if (!this.supply(this.idle[this.idle.length - 1], false)) break;
  };

  private supply(rank: number, isPrefetch: boolean): boolean {
    const workers = this.workers.length;
    for (const job of this.jobs) {
      // The last tasks are shared evenly, and none of them waits behind another.
      const share = job.isOpenEnded ? Number.POSITIVE_INFINITY : Math.ceil(job.waiting / workers);
      if (isPrefetch && (!job.mayPrefetch || share <= 1)) continue;
      const batch = job.take(Math.min(job.size, share));
      if (batch === undefined) continue;
      if (this.jobs.size > 1 && this.jobs.delete(job)) this.jobs.add(job);
      for (const argument of batch.args) this.counts.bytesSent += sizeOf(argument);
      this.give(rank, job, batch);
      return true;
    }
    return false;
  }

  /** Sends `batch` to `rank`, which runs it after those that it has. */
  give(rank: number, job: Job, batch: Batch): void {
    const header: Packed[] = [job.task.id, job.arity, batch.items.length, Number(job.onTiles)];
    sendParcel(this.comm, header.concat(batch.args), rank, Tag.batch);
    if (this.given[rank].length === 0) this.idle.splice(this.idle.lastIndexOf(rank), 1);
    this.given[rank].push({ job, batch });
    this.counts.running += batch.items.length;
    if (!this.isListening) this.listen().catch((error) => failJob('lost the results of its pool', error));
  }

  private async listen(): Promise<void> {
    this.isListening = true;
    this.hold();
    while (this.counts.running > 0) {
      const { values, source } = await receiveParcel(this.comm, ANY_SOURCE, Tag.results);
      this.accept(source, values);
    }
    this.isListening = false;
    this.letGo();
  }

  private accept(rank: number, values: Packed[]): void {
    const { counts } = this;
    const given = this.given[rank];
    const { job, batch } = given.shift() as (typeof given)[0];
    const [count, milliseconds] = values as number[];
    const failed = values.slice(RESULTS_HEADER + count) as number[];
    const results: unknown[] = [];
    for (let at = RESULTS_HEADER; at < RESULTS_HEADER + count; at++) {
      if (!job.onTiles) counts.bytesReceived += sizeOf(values[at]);
      results.push(unpack(values[at]));
    }
    // Tasks on tiles share their arguments.
    if (!job.onTiles) for (let at = 0; at < count * job.arity; at++) release(batch.args[at]);
    counts.running -= batch.items.length;
    counts.completed += count - failed.length;
    counts.failed += failed.length;
    job.ran(batch, count, milliseconds);
    job.deliver(batch.items, results, failed, rank);
    if (given.length === 0) this.idle.push(rank);
    this.handOut();
    if (given.length === 1 && this.workers[0] !== 0) this.supply(rank, true);
  }

  /** Refuses new work, and ends the workers' task loops once they are done. `drop` abandons what waits. */
  async close(drop: boolean): Promise<void> {
    this.isClosed = true;
    const abandon = (): void => {
      for (const job of this.jobs) job.abandon(new DOMException('The pool has ended', 'AbortError'));
    };
    if (drop) abandon();
    while (this.holds > 0) {
      await new Promise<void>((resolve) => {
        this.onQuiet = resolve;
      });
    }
    abandon();
    await Promise.all(this.workers.flatMap((rank) => sendParcel(this.comm, [], rank, Tag.batch)));
  }
}
