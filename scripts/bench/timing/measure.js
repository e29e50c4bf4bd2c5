// Times rows in mpi4node. measure.py and measure.h do the same for the peers.
// A program's arguments are a folder with a pipe for each rank, the seconds that a sample takes, and the rows.
import { openSync, readSync } from 'node:fs';
import { init } from 'mpi4node';

/** A row is warm when so many samples' time has brought no gain of 5% and no compiling, or at the latest after the longer time. */
const [SETTLED, LONGEST_WARM_UP] = [5, 170];
/** V8 compiles a function after thousands of calls, so an operation of fewer seconds must also run that often. */
const [BRIEF, CALLS] = [1e-3, 12_000];
const [NAP_MS, MOST_NAPS] = [0.2, 500];
const bed = new Int32Array(new SharedArrayBuffer(4));

export const world = init();

export const [folder, seconds, ...names] = process.argv.slice(2);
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

/**
 * Sleeps while V8's threads have work. They share this rank's core, and would take it from the next sample.
 * Returns whether they had any.
 */
function letCompilersFinish() {
  let naps = 0;
  for (let isBusy = true; isBusy && naps < MOST_NAPS; naps++) {
    const before = process.cpuUsage();
    Atomics.wait(bed, 0, 0, NAP_MS);
    const { user, system } = process.cpuUsage(before);
    isBusy = user + system > (NAP_MS * 1000) / 2;
  }
  return naps > 1;
}

/**
 * Finds a row's batch size, and warms the row up until it has stopped getting faster.
 * Returns a function that takes a sample, in ns.
 */
async function sampler({ run, operations = 1, stretch = 1 }) {
  const goal = seconds * stretch;
  const batch = async () => {
    const elapsed = await time(run, count);
    return { elapsed, compiled: world.allreduce(letCompilersFinish(), 'lor') };
  };
  let [count, best] = [1, Number.POSITIVE_INFINITY];
  let [spent, settled, calls] = [0, 0, 0];
  const isWarm = () => settled >= SETTLED * goal && (calls >= CALLS || best / operations > BRIEF);
  while (!isWarm() && spent < Math.min(LONGEST_WARM_UP * goal, 1)) {
    const { elapsed, compiled } = await batch();
    spent += elapsed;
    calls += count * operations;
    settled = compiled || elapsed / count < 0.95 * best ? 0 : settled + elapsed;
    best = Math.min(best, elapsed / count);
    if (elapsed < goal / 2) count = Math.min(8 * count, Math.floor((count * goal) / elapsed));
  }
  return async () => ((await batch()).elapsed * 1e9) / (count * operations);
}

/**
 * Measures the rows that were asked for. `rows` maps each name to a function that sets the row up and returns
 * `{run(count), check(), operations = 1, free()}`: `run` repeats the work, and each repeat is `operations`
 * operations. `stretch` makes its samples so many times longer. If `check` returns a number, that is the row's digest.
 * A row that is not a time returns `{value()}` in place of `run`. Any of these may be async.
 */
export async function measure(rows) {
  let digest = 0;
  for (const name of names) {
    nextTurn(digest);
    const row = await rows[name]();
    const sample = row.value ?? (await sampler(row));
    for (let value; nextTurn(value); ) value = await sample();
    const outcome = await row.check();
    digest = typeof outcome === 'number' ? outcome : 0;
    await row.free?.();
  }
  nextTurn(digest);
}
