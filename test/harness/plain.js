// The uvu suite of one test file. Importing this does not start MPI, so *.job.js files use it directly.
import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { suite } from 'uvu';
import { endOf, readJournals, record } from '../../scripts/test/journal.js';

/** Set by the runner. Without it (`mpiexec -n 2 node x.test.js`), uvu reports on each rank. */
const runner = JSON.parse(process.env.MPI4NODE_TEST_RUN ?? 'null');
delete process.env.MPI4NODE_TEST_RUN; // a test's child processes are not part of this run
const rank = runner?.size > 1 ? Number(process.env.OMPI_COMM_WORLD_RANK ?? process.env.PMI_RANK) : 0;
const log = (event) => runner && record(runner.directory, rank, event);

process.prependListener('exit', (code) => log({ type: 'exit', code }));

const tests = suite();
const names = [];

class Skip extends Error {}

/** Ends the running test as skipped. */
export function skip(reason) {
  throw new Skip(reason);
}

/** For `skip`: a test whose ranks disagree on purpose, to see an error that check mode turns into a report. */
export const mismatchUnderCheck =
  process.env.MPI4NODE_CHECK === '1' && 'its ranks disagree on purpose, for which check mode ends the job';

/** A folder that all ranks of this run share. The runner removes it afterwards. */
export function scratchDirectory() {
  const path = join(runner?.directory ?? tmpdir(), runner ? 'scratch' : `mpi4node-test-${process.ppid}`);
  mkdirSync(path, { recursive: true });
  return path;
}

/** The path of `name` in that folder. */
export const scratch = (name) => join(scratchDirectory(), name);

function describe(error) {
  if (!(error instanceof Error)) return `Thrown: ${inspect(error)}`;
  const lines = [error.stack, error.details, error.cause && `Caused by ${describe(error.cause)}`];
  return lines
    .filter(Boolean)
    .join('\n')
    .replace(/\n +at .*(node:internal|node_modules\/uvu|harness\/plain\.js).*/g, '');
}

async function attempt(index, body, options) {
  log({ type: 'start', index, timeout: options.timeout });
  try {
    if (options.skip) skip(options.skip);
    await body();
    log({ type: 'end', index });
  } catch (error) {
    if (error instanceof Skip)
      return log({ type: 'end', index, skipped: error.message || 'no reason given' });
    if (!runner) throw error;
    log({ type: 'end', index, error: describe(error) });
    // Going on alone would pair this rank's next calls with calls of the failed test.
    while (!readJournals(runner.directory, runner.size).every((events) => endOf(events, index)))
      await sleep(10);
  }
}

/**
 * Declares a test: `test(name, body)` or `test(name, {skip, timeout}, body)`.
 * `skip` is a reason, or falsy to run the test. `timeout` is in ms. Every rank must declare the same tests.
 */
export function test(name, ...rest) {
  const body = rest.pop();
  if (typeof body !== 'function') throw new TypeError(`Expected a function for the body of "${name}"`);
  if (runner?.grep && !name.includes(runner.grep)) return;
  const index = names.push(name) - 1;
  tests(name, () => attempt(index, body, rest[0] ?? {}));
}

// uvu drops a hook's error, so it is thrown again where it ends the process.
const hook = (register) => (body) =>
  register(async () => {
    try {
      await body();
    } catch (error) {
      await new Promise(() =>
        process.nextTick(() => {
          throw error;
        }),
      );
    }
  });
test.before = Object.assign(hook(tests.before), { each: hook(tests.before.each) });
test.after = Object.assign(hook(tests.after), { each: hook(tests.after.each) });

// Importing the entry module resolves once it has run to its end, top-level awaits included.
import(pathToFileURL(process.argv[1]).href).then(() => {
  log({ type: 'plan', names });
  tests.run();
});
