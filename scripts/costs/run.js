// Counts what each distributed algorithm costs its busiest rank, and prints Markdown tables.
import { parseArgs } from 'node:util';
import { countCosts } from './count.js';
import { COUNTERS } from './meter.js';

const USAGE = `Usage: npm run costs -- [FILTER...] [--ranks 2,4,8,16,32] [--mpiexec PATH]
Counts the cases whose names contain a FILTER, in one job for each number of ranks.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ranks: { type: 'string', default: '2,4,8,16,32' },
    mpiexec: { type: 'string' },
    help: { type: 'boolean' },
  },
});
const sizes = values.ranks.split(',').map(Number);
if (values.help || !sizes.every((size) => Number.isInteger(size) && size >= 2)) {
  console.log(USAGE);
  process.exit(values.help ? 0 : 2);
}
if (values.mpiexec) process.env.MPI4NODE_TEST_MPIEXEC = values.mpiexec;

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const [head, ...body] = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])));
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

const jobs = [];
for (const size of sizes) jobs.push(await countCosts(size, positionals));
const names = Object.keys(jobs[0].shared);
if (names.length === 0) throw new RangeError(`Expected part of a case's name but received ${positionals}`);

const head = ['Case', ...Object.values(COUNTERS)];
const rowOf = (mode, name) => [
  name,
  ...Object.keys(COUNTERS).map((counter) =>
    jobs.map((job) => compact.format(job[mode][name][counter])).join(' / '),
  ),
];
const trafficOf = (mode, name) => rowOf(mode, name).slice(0, -2).join();

console.log(`The most on any rank, on ${sizes.join(' / ')} ranks, without shared memory:\n`);
console.log(table([head, ...names.map((name) => rowOf('apart', name))]));
console.log('\nWith shared memory, where the traffic differs:\n');
const differing = names.filter((name) => trafficOf('shared', name) !== trafficOf('apart', name));
console.log(table([head, ...differing.map((name) => rowOf('shared', name))]));
