// Counts what each distributed algorithm costs its busiest rank, and prints Markdown tables.

import { parseArgs } from 'node:util';
import { table } from '../bench/report.js';
import { main } from '../setup/command.js';
import { integerOption, LAUNCH_OPTIONS, useLaunchOptions } from '../test/options.js';
import { countCosts } from './count.js';
import { COUNTERS } from './meter.js';

const USAGE = `Usage: npm run costs -- [FILTER...] [--ranks 2,4,8,16,32] [--mpiexec PATH] [--node PATH]
Counts the cases whose names contain a FILTER, in one job for each number of ranks.`;

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

/** `jobs` has the result of `countCosts` for each of `sizes`. */
function report(sizes, jobs) {
  const names = Object.keys(jobs[0].shared);
  const cell = (mode, name, counter) =>
    jobs.map((job) => compact.format(job[mode][name][counter])).join(' / ');
  const tableOf = (mode, cases) =>
    table(cases, {
      Case: String,
      ...Object.fromEntries(
        Object.entries(COUNTERS).map(([counter, heading]) => [heading, (name) => cell(mode, name, counter)]),
      ),
    });
  const traffic = Object.keys(COUNTERS).slice(0, -2);
  const differs = (name) =>
    traffic.some((counter) => cell('shared', name, counter) !== cell('apart', name, counter));

  console.log(`The most on any rank, on ${sizes.join(' / ')} ranks, without shared memory:\n`);
  console.log(tableOf('apart', names));
  console.log('\nWith shared memory, where the traffic differs:\n');
  console.log(tableOf('shared', names.filter(differs)) || 'Nowhere.');
}

await main(async () => {
  const options = {
    ...LAUNCH_OPTIONS,
    ranks: { type: 'string', default: '2,4,8,16,32' },
    help: { type: 'boolean' },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  const sizes = values.ranks.split(',').map((size) => integerOption('ranks', size, 2));
  useLaunchOptions(values);
  const jobs = [];
  for (const size of sizes) jobs.push(await countCosts(size, positionals));
  if (Object.keys(jobs[0].shared).length === 0)
    throw new RangeError(`Expected part of a case's name but received ${positionals}`);
  report(sizes, jobs);
});
