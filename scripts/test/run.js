import { readdirSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { launcher, rankCounts, twoHostsObstacle } from './launch.js';
import { integerOption, LAUNCH_OPTIONS, useLaunchOptions } from './options.js';
import { runFile } from './run-file.js';

const USAGE = `Usage: node scripts/test/run.js [FILTER...] [OPTION...]
Runs each test/**/*.test.js under mpiexec, and each test/**/*.job.js as a plain process.
A filter is a file, or a part of the paths to run.

  --ranks 1,2      rank counts (MPI4NODE_TEST_RANKS; default 1,2,3,5)
  --mpiexec PATH   the launcher (MPI4NODE_TEST_MPIEXEC; default mpiexec)
  --node PATH      the Node binary (MPI4NODE_TEST_NODE; default this one)
  --two-hosts      4 ranks on two hosts made of network namespaces (needs root)
  --check          run every job under MPI4NODE_CHECK=1
  --grep TEXT      only tests whose names contain TEXT
  --timeout S      seconds that a test may take unless it sets its own limit (default 60)
  --jobs N         files to run at once (default: one for every two cores; 1 on MPICH)
  --verbose        show what tests print, as they print it`;

const TEST_ROOT = fileURLToPath(new URL('../../test', import.meta.url));

function findFiles(filters) {
  const all = readdirSync(TEST_ROOT, { recursive: true })
    .filter((path) => /\.(test|job)\.js$/.test(path) && !/(^|\/)(fixtures|node_modules)\//.test(path))
    .map((path) => relative('.', join(TEST_ROOT, path)))
    .sort();
  const chosen = filters.flatMap((filter) => {
    if (statSync(filter, { throwIfNoEntry: false })?.isFile()) return [relative('.', filter)];
    const matches = all.filter((path) => path.includes(filter));
    if (matches.length === 0) throw new Error(`No test file matches ${filter}`);
    return matches;
  });
  return filters.length > 0 ? [...new Set(chosen)] : all;
}

function configure() {
  const text = { type: 'string' };
  const flag = { type: 'boolean' };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      ...LAUNCH_OPTIONS,
      ...{ ranks: text, grep: text, timeout: text, jobs: text },
      ...{ 'two-hosts': flag, check: flag, verbose: flag, help: flag },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  // Through the environment, these reach the jobs that test files launch too.
  useLaunchOptions(values);
  if (values.ranks) process.env.MPI4NODE_TEST_RANKS = values.ranks;
  if (values.check) process.env.MPI4NODE_CHECK = '1';
  for (const count of process.env.MPI4NODE_TEST_RANKS?.split(',') ?? []) integerOption('ranks', count);
  const twoHosts = values['two-hosts'];
  const obstacle = twoHosts && twoHostsObstacle();
  if (obstacle) throw new Error(obstacle);
  const counts = twoHosts ? [4] : rankCounts();
  const { vendor, version } = launcher();
  const runs = findFiles(positionals).flatMap((file) =>
    file.endsWith('.job.js') ? [{ file }] : counts.map((ranks) => ({ file, ranks, twoHosts })),
  );
  console.log(`${vendor} ${version}, ranks: ${counts.join(', ')}${twoHosts ? ' on two hosts' : ''}`);
  // MPICH's ranks spin while they wait, so its jobs would starve each other.
  const defaultJobs = vendor === 'MPICH' ? 1 : Math.ceil(availableParallelism() / 2);
  return {
    runs,
    jobs: values.jobs ? integerOption('jobs', values.jobs) : defaultJobs,
    timeout: integerOption('timeout', values.timeout ?? '60') * 1000,
    grep: values.grep,
    onOutput: values.verbose ? (output) => process.stdout.write(output) : undefined,
  };
}

const indent = (text, width) => text.replace(/^/gm, ' '.repeat(width));

function report({ file, ranks }, { tests, output, ms }, totals) {
  const label = ranks ? `${file} on ${ranks} ${ranks === 1 ? 'rank' : 'ranks'}` : file;
  const failed = tests.filter(({ errors }) => errors.length > 0);
  const skipped = tests.filter(({ errors, skipped }) => skipped && errors.length === 0);
  const passed = tests.length - failed.length - skipped.length;
  console.log(
    `${failed.length > 0 ? 'FAIL' : 'ok  '} ${label} (${passed}/${tests.length}, ${(ms / 1000).toFixed(1)} s)`,
  );
  for (const test of skipped) console.log(`  skip ${test.name}: ${test.skipped}`);
  for (const { name, errors } of failed) console.log(`  FAIL ${name}\n${indent(errors.join('\n'), 4)}`);
  if (failed.length > 0 && output) console.log(`  Output:\n${indent(output.slice(-8000), 4)}`);
  totals.passed += passed;
  totals.skipped += skipped.length;
  totals.failures.push(...failed.map(({ name }) => `${label}: ${name}`));
}

async function main() {
  const { runs, jobs, ...options } = configure();
  const totals = { passed: 0, skipped: 0, failures: [] };
  const queue = runs.values();
  const work = async () => {
    for (const next of queue) report(next, await runFile(next.file, { ...options, ...next }), totals);
  };
  await Promise.all(Array.from({ length: jobs }, work));

  const { passed, skipped, failures } = totals;
  if (failures.length > 0) console.log(`\nFailed:\n${indent(failures.join('\n'), 2)}`);
  console.log(`\n${passed} passed, ${failures.length} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`);
  process.exitCode = failures.length === 0 && passed + skipped > 0 ? 0 : 1;
}

// Exiting, unlike dying of the signal, ends the jobs that are running.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

main().catch((error) => {
  console.error(error.message);
  process.exit(2);
});
