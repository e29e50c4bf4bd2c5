// Times rows in mpi4node. measure.py and measure.h do the same for the peers.
// A program's arguments are a folder with a pipe for each rank, the seconds that a sample takes, and the rows.
import { openSync, readSync } from 'node:fs';
import { init } from 'mpi4node';

const WARM_UP_SAMPLES = 5;

export const world = init();

const [folder, seconds, ...names] = process.argv.slice(2);
const pipe = openSync(`${folder}/${world.rank}`);

/** Hands `value` to the runner and sleeps until the next turn. Returns whether that turn is for a sample. */
function nextTurn(value = 0) {
  world.barrier();
  if (world.rank === 0) console.log(`value ${value}`);
  const letter = Buffer.alloc(1);
  readSync(pipe, letter);
  return letter.toString() === 's';
}

/** Seconds that the slowest rank takes for `run(count)`. */
async function time(run, count) {
  world.barrier();
  const started = performance.now();
  await run(count);
  return world.allreduce((performance.now() - started) / 1000, 'max');
}

/** Warms a row up while finding its batch size. Returns a function that takes a sample, in ns. */
async function sampler({ run, operations = 1 }) {
  let count = 1;
  for (let spent = 0; spent < seconds * WARM_UP_SAMPLES; ) {
    const elapsed = await time(run, count);
    spent += elapsed;
    if (elapsed < seconds / 2) count *= 2;
  }
  return async () => ((await time(run, count)) * 1e9) / (count * operations);
}

/**
 * Measures the rows that were asked for. `rows` maps each name to a function that sets the row up and returns
 * `{run(count), check(), operations = 1, free()}`: `run` repeats the work, and each repeat is `operations`
 * operations. A row that is not a time returns `{value()}` in place of `run`. Any of these may be async.
 */
export async function measure(rows) {
  for (const name of names) {
    nextTurn();
    const row = await rows[name]();
    const sample = row.value ?? (await sampler(row));
    for (let value; nextTurn(value); ) value = await sample();
    await row.check();
    await row.free?.();
  }
  nextTurn();
}
