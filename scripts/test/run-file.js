// Runs one test file once, watches it from outside, and merges what its ranks logged.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endOf, readJournals } from './journal.js';
import { launch, nodePath, run } from './launch.js';

/** How long the other ranks get to finish a test that has failed on one. */
const GRACE = 2000;
const UVU_PROGRESS = /• | {2}\(\d+ \/ \d+\)\n|^ {2}(Total|Passed|Skipped|Duration): .*\n/gm;

/** Why the job should be stopped now, if it should. A rank inside MPI cannot run a timer of its own. */
function reasonToStop(journals, started, timeout) {
  const events = journals.flat();
  const latest = events.reduce((time, event) => Math.max(time, event.time), started);
  const idle = Date.now() - latest;
  const abandoned = events.some(({ error, index }) => error && journals.some((own) => !endOf(own, index)));
  if (abandoned && idle > GRACE) return 'stuck after the failure on another rank';
  // MPICH's launcher lets the other ranks run on when one exits before it has started MPI.
  const exit = events.find(({ type, code }) => type === 'exit' && code !== 0);
  if (exit && idle > GRACE) return `a rank exited with code ${exit.code}`;
  const running = journals.map((own) => own.at(-1)).find((event) => event?.type === 'start');
  const limit = running?.timeout ?? timeout;
  if (idle > limit) return `timed out after ${limit / 1000} s`;
}

/** One entry for each distinct message, led by the ranks that gave it. */
function describe(messages) {
  const distinct = [...new Set(messages)].filter(Boolean);
  return distinct.map((message) => {
    const ranks = messages.flatMap((other, rank) => (other === message ? [rank] : []));
    return `[rank ${ranks.join(', ')}] ${message}`;
  });
}

function merge(journals, ending) {
  const plans = journals.map((events) => events.find(({ type }) => type === 'plan')?.names);
  if (plans.some((plan) => !plan)) {
    const messages = plans.map((plan) => !plan && (ending ?? 'ended without declaring its tests'));
    return [{ name: '(loading the file)', errors: describe(messages) }];
  }
  if (new Set(plans.map((plan) => JSON.stringify(plan))).size > 1) {
    return [{ name: '(loading the file)', errors: ['the ranks declared different tests'] }];
  }
  const tests = [];
  for (const [index, name] of plans[0].entries()) {
    const ends = journals.map((events) => endOf(events, index));
    const errors = describe(
      ends.map((end) => (end ? end.error : (ending ?? 'exited before the test ended'))),
    );
    tests.push({ name, errors, skipped: ends.find((end) => end?.skipped)?.skipped });
    if (ends.includes(undefined)) {
      const left = plans[0].length - index - 1;
      if (left > 0) errors.push(`${left} later ${left === 1 ? 'test' : 'tests'} in this file did not run`);
      return tests;
    }
  }
  return ending ? [...tests, { name: '(after the last test)', errors: [ending] }] : tests;
}

/**
 * Runs `file` on `ranks` ranks, or as a plain process without them.
 * Resolves to `{tests: [{name, errors, skipped}], output, ms}`.
 */
export async function runFile(file, { ranks, twoHosts, timeout, grep, onOutput }) {
  const directory = mkdtempSync(join(tmpdir(), 'mpi4node-test-'));
  const size = ranks ?? 1;
  const started = Date.now();
  const stopper = new AbortController();
  const watchdog = setInterval(() => {
    const reason = reasonToStop(readJournals(directory, size), started, timeout);
    if (reason) stopper.abort(reason);
  }, 250);
  try {
    const env = { MPI4NODE_TEST_RUN: JSON.stringify({ directory, size, grep }), NO_COLOR: '1' };
    // Spares each start Open MPI's search for network hardware. Jobs that tests launch keep the default.
    if (ranks) env.OMPI_MCA_pml = process.env.OMPI_MCA_pml ?? 'ob1';
    const options = { ranks, twoHosts, env, onOutput, timeout: Infinity, signal: stopper.signal };
    const args = ['--enable-source-maps', '--expose-gc', file];
    const { code, signal, output, ms } = await (ranks
      ? launch(args, options)
      : run([nodePath(), ...args], options));
    const crash = code === 0 ? undefined : `the job ended with ${signal ?? `exit code ${code}`}`;
    const tests = merge(readJournals(directory, size), stopper.signal.reason ?? crash);
    if (tests.length === 0 && !grep) tests.push({ name: '(loading the file)', errors: ['it has no tests'] });
    return { tests, output: output.replace(UVU_PROGRESS, '').trim(), ms };
  } finally {
    clearInterval(watchdog);
    rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}
