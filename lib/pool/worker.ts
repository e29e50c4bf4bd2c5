// A worker's side of the tasks: it runs one batch at a time, and one task at a time.
import { performance } from 'node:perf_hooks';
import type { Communicator } from '../comm/communicator.js';
import { isThenable } from '../runtime/scope.js';
import { BATCH_HEADER, RESULTS_HEADER, receiveParcel, sendParcel, Tag } from './link.js';
import { type Packed, pack, release, sizeOf, unpack } from './parcel.js';
import type { Depot } from './placed/depot.js';
import { runOnTiles } from './placed/tile.js';
import { reportOf } from './task-error.js';

export type Task = (...args: unknown[]) => unknown;

/** Past either limit the rest of a batch is handed back, so that slow tasks spread over the workers. */
const BUDGET_MS = 4;
const BUDGET_BYTES = 2 ** 20;

function packResult(value: unknown): Packed {
  try {
    return pack(value);
  } catch (cause) {
    throw new TypeError(`The task's result cannot be sent: ${reportOf(cause).message}`);
  }
}

async function runBatch(batch: Packed[], tasks: readonly Task[], depot: Depot): Promise<Packed[]> {
  const [id, arity, count, isTile] = batch as number[];
  const task: Task = isTile ? (...args) => runOnTiles(depot, tasks[id], args) : tasks[id];
  const results: Packed[] = [0, 0];
  const failed: number[] = [];
  const started = performance.now();
  let elapsed = 0;
  for (let i = 0, bytes = 0; i < count && elapsed < BUDGET_MS && bytes < BUDGET_BYTES; i++) {
    const at = BATCH_HEADER + i * arity;
    let result: Packed;
    try {
      const value = arity === 1 ? task(unpack(batch[at])) : task(...batch.slice(at, at + arity).map(unpack));
      result = packResult(isThenable(value) ? await value : value);
    } catch (error) {
      failed.push(i);
      result = pack(reportOf(error));
    }
    results.push(result);
    bytes += sizeOf(result);
    elapsed = performance.now() - started;
    if (depot.paused) break;
  }
  results[0] = results.length - RESULTS_HEADER;
  results[1] = elapsed;
  return failed.length === 0 ? results : results.concat(failed);
}

/** Runs the batches that rank 0 sends, until it sends an empty one. */
export async function serveTasks(comm: Communicator, tasks: readonly Task[], depot: Depot): Promise<void> {
  for (;;) {
    const { values } = await receiveParcel(comm, 0, Tag.batch);
    if (values.length === 0) return;
    while (depot.paused) await depot.paused;
    const results = await runBatch(values, tasks, depot);
    // A large message moves only while its sender polls, which the next task would prevent.
    for (const request of sendParcel(comm, results, 0, Tag.results)) await request;
    for (const result of results) release(result);
  }
}
