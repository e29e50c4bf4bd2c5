// Times rows in mpi4node. measure.py and measure.h do the same for the peers.
// A program's arguments are the seconds to spend on a row, then the rows. It prints `row value` lines.
import { init } from 'mpi4node';

const SAMPLES = 7;

export const world = init();

/** Seconds that the slowest rank takes for `run(count)`. */
async function time(run, count) {
  world.barrier();
  const started = performance.now();
  await run(count);
  return world.allreduce((performance.now() - started) / 1000, 'max');
}

async function nanoseconds({ run, operations = 1 }, seconds) {
  // Finding the batch size is also the warm-up.
  let count = 1;
  for (let spent = 0; spent < seconds / 3; ) {
    const elapsed = await time(run, count);
    spent += elapsed;
    if (elapsed < seconds / SAMPLES / 2) count *= 2;
  }
  const samples = new Float64Array(SAMPLES);
  for (let i = 0; i < SAMPLES; i++) samples[i] = await time(run, count);
  return (samples.sort()[SAMPLES >> 1] * 1e9) / (count * operations);
}

/**
 * Measures the rows that were asked for. `rows` maps each name to a function that sets the row up and returns
 * `{run(count), check(), operations = 1, free()}`: `run` repeats the work, and each repeat is `operations`
 * operations. A row that is not a time returns `{value()}` in place of `run`. Any of these may be async.
 */
export async function measure(rows) {
  const [seconds, ...names] = process.argv.slice(2);
  for (const name of names) {
    const row = await rows[name]();
    const value = await (row.value ? row.value() : nanoseconds(row, Number(seconds)));
    await row.check();
    await row.free?.();
    if (world.rank === 0) console.log(`${name} ${value}`);
  }
}
