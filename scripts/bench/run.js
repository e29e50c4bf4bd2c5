import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { launcher, twoHostsObstacle } from '../test/launch.js';
import { integerOption } from '../test/options.js';
import { groupBy, worstFirst } from './figures.js';
import { familyTable, meanTable, rowTable } from './report.js';
import { configurationsOf, saveRun } from './results.js';
import { runSuite } from './rounds.js';
import { loadRows } from './suites.js';
import { findMpiexec, findNodes } from './tools.js';

const USAGE = `Usage: node scripts/bench/run.js [FILTER...] [OPTION...]
Times mpi4node, C and mpi4py in turn on 2 ranks. A filter is a regular expression for a part of "suite/row".

  --skip FILTER       leave these rows out; may be repeated
  --quick             one round
  --rounds N          the number of rounds (default: 5, and 1 for the sweep)
  --list              name the rows and run nothing
  --mpiexec MPI       a launcher's path, or conda-forge's openmpi5 or mpich5
                      (default: MPI4NODE_BENCH_MPIEXEC, or openmpi5)
  --node NODE         a path, or a major version: MPI4NODE_BENCH_NODE24 and so on, or else from npm
                      May be repeated (default: 24 and 20)
  --no-shared-memory  set MPI4NODE_SHARED_MEMORY=0
  --two-hosts         put the ranks on two hosts made of network namespaces; needs root

Results are added to bench-results/, from which scripts/bench/publish.js writes the docs' tables and chart.
Missing tools are installed in MPI4NODE_CACHE (default ~/.cache/mpi4node).`;

const [text, texts, flag] = [{ type: 'string' }, { type: 'string', multiple: true }, { type: 'boolean' }];
const OPTIONS = {
  skip: texts,
  quick: flag,
  rounds: text,
  list: flag,
  mpiexec: text,
  node: texts,
  'no-shared-memory': flag,
  'two-hosts': flag,
  help: flag,
};

function select(rows, filters, skipped = []) {
  const matches = (filter, { id }) => new RegExp(filter).test(id);
  const unmatched = [...filters, ...skipped].find((filter) => !rows.some((row) => matches(filter, row)));
  if (unmatched) throw new Error(`No row matches ${unmatched}; --list names them`);
  const matchesAny = (list, row) => list.some((filter) => matches(filter, row));
  return rows.filter(
    (row) => (filters.length === 0 || matchesAny(filters, row)) && !matchesAny(skipped, row),
  );
}

function settingsOf(values) {
  const rounds =
    values.rounds === undefined ? (values.quick ? 1 : undefined) : integerOption('rounds', values.rounds);
  const twoHosts = values['two-hosts'] === true;
  const obstacle = twoHosts && twoHostsObstacle();
  if (obstacle) throw new Error(obstacle);
  const sharedMemory = !values['no-shared-memory'] && process.env.MPI4NODE_SHARED_MEMORY !== '0';
  const scratch = mkdtempSync(join(tmpdir(), 'mpi4node-bench-'));
  process.on('exit', () => rmSync(scratch, { recursive: true }));
  return {
    mpiexec: findMpiexec(values.mpiexec),
    nodes: findNodes(values.node),
    rounds,
    twoHosts,
    sharedMemory,
    scratch,
  };
}

function emptyRun({ mpiexec, twoHosts, sharedMemory }) {
  const { vendor, version } = launcher(mpiexec);
  const git = spawnSync('git', ['describe', '--always', '--dirty'], {
    cwd: import.meta.dirname,
    encoding: 'utf8',
  });
  return {
    date: new Date().toISOString(),
    commit: git.stdout?.trim() ?? '',
    machine: `${availableParallelism()} cores of ${cpus()[0].model}`,
    mpi: `${vendor} ${version}`,
    setting: [twoHosts && 'two hosts', !sharedMemory && 'no shared memory'].filter(Boolean).join(', '),
    results: [],
  };
}

async function main() {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  const allRows = await loadRows();
  const rows = select(allRows, positionals, values.skip).filter(
    (row) => !(row.oneHost && values['two-hosts']),
  );
  if (values.list) return console.log(rows.map(({ id }) => id).join('\n'));

  const settings = settingsOf(values);
  const run = emptyRun(settings);
  const print = (text) => text && console.log(`\n${text}`);
  console.log(`${[run.mpi, '2 ranks', run.setting, run.machine].filter(Boolean).join(', ')}`);
  console.log(
    "Ratios are mpi4node's speed over the peer's. The row that is slowest against its best peer comes first.",
  );
  for (const [suite, own] of groupBy(rows, (row) => row.suite)) {
    run.results.push(...(await runSuite(own, settings)));
    saveRun(run);
    const [first, ...others] = configurationsOf([run], own);
    if (first) print(`${suite}\n${rowTable(worstFirst(first.results), others)}`);
  }
  const configurations = configurationsOf([run], allRows);
  print(meanTable(configurations, allRows));
  const families = familyTable(configurations, allRows);
  print(
    families && `The geometric mean against mpi4py, the worst row, and the rows under the floor\n${families}`,
  );
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
