// A suite is a folder in suites/ with rows.js, ours.js, and peer.py and peer.c where its rows have those peers.
// rows.js exports `rows`, each {name, unit, peers, target?, mean?, bytes?, once?}:
//   unit    'ns', 'µs' or 'ms' for a time, 'GB/s' for the time to move `bytes`, '%' for a value shown as it is
//   peers   those of 'c' and 'mpi4py' that have the row
//   target  from targets.js
//   mean    {name, factor}: rows of all suites with this name must be `factor` times mpi4py, by geometric mean
//   once    measured in the first round only
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { launcher, launchPrograms, succeeded } from '../test/launch.js';
import { meanLines, suiteTable } from './report.js';
import { compile, findMpiexec, findNodes, requirePython, TIMING } from './tools.js';

const USAGE = `Usage: node scripts/bench/run.js [FILTER...] [OPTION...]
Times mpi4node, C and mpi4py in turn on 2 ranks. A filter is a part of "suite/row".

  --quick          one short round in place of five
  --rounds N       the number of rounds
  --list           name the rows and run nothing
  --mpiexec PATH   the launcher (MPI4NODE_BENCH_MPIEXEC; default: conda-forge's Open MPI)
  --node PATH      a Node to time; may be repeated; targets apply to the first
                   (default: MPI4NODE_BENCH_NODE24 and MPI4NODE_BENCH_NODE20, or those versions from npm)

Missing tools are installed in MPI4NODE_CACHE (default ~/.cache/mpi4node).`;

const SUITES = fileURLToPath(new URL('suites', import.meta.url));
const PEER_ENV = {
  PYTHONPATH: TIMING,
  OMP_NUM_THREADS: '1',
  OPENBLAS_NUM_THREADS: '1',
  OPENBLAS_CORETYPE: undefined,
  OPENBLAS_L2_SIZE: undefined,
};

async function loadRows() {
  const load = async (suite) => {
    const { rows } = await import(pathToFileURL(join(SUITES, suite, 'rows.js')).href);
    return rows.map((row) => ({ ...row, suite, id: `${suite}/${row.name}` }));
  };
  return (await Promise.all(readdirSync(SUITES).sort().map(load))).flat();
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The programs that take turns: `{key, rows, command}`. */
function contenders(suite, rows, { mpiexec, nodes, scratch }) {
  const file = (name) => join(SUITES, suite, name);
  const peerCommands = {
    c: () => [compile(file('peer.c'), mpiexec, scratch)],
    mpi4py: () => [requirePython(mpiexec), '-B', '-m', 'mpi4py', file('peer.py')],
  };
  const peers = Object.entries(peerCommands).flatMap(([key, command]) => {
    const own = rows.filter(({ peers }) => peers.includes(key));
    return own.length > 0 ? [{ key, rows: own, command: command() }] : [];
  });
  return [...nodes.map(({ path }, key) => ({ key, rows, command: [path, file('ours.js')] })), ...peers];
}

async function runSuite(suite, rows, settings) {
  const { mpiexec, nodes, rounds, seconds } = settings;
  const programs = contenders(suite, rows, settings);
  const samples = new Map(rows.map((row) => [row, {}]));
  for (let round = 0; round < rounds; round++) {
    // In turn, and in a changing order, because the machine's own speed drifts.
    for (const { key, ...program } of round % 2 === 0 ? programs : programs.toReversed()) {
      const due = program.rows.filter(({ once }) => round === 0 || !once);
      if (due.length === 0) continue;
      const command = [...program.command, String(seconds), ...due.map(({ name }) => name)];
      const options = { mpiexec, dedicated: true, env: PEER_ENV, timeout: 600_000 };
      const { stdout } = succeeded(await launchPrograms([{ ranks: 2, command }], options));
      const values = new Map(stdout.split('\n').map((line) => line.split(' ')));
      for (const row of due) {
        const value = Number(values.get(row.name));
        if (!Number.isFinite(value)) throw new Error(`${command.join(' ')} gave no value for ${row.name}`);
        samples.get(row)[key] = [...(samples.get(row)[key] ?? []), value];
      }
    }
  }
  return [...samples].map(([row, own]) => ({
    row,
    rounds: own[0].map((ours, i) => ({ ours, c: own.c?.[i], mpi4py: own.mpi4py?.[i] })),
    nodes: nodes.map((_, key) => median(own[key])),
    ...Object.fromEntries(row.peers.map((peer) => [peer, median(own[peer])])),
  }));
}

async function main() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const options = {
    quick: flag,
    list: flag,
    help: flag,
    rounds: text,
    mpiexec: text,
    node: { ...text, multiple: true },
  };
  const { values, positionals: filters } = parseArgs({ options, allowPositionals: true });
  if (values.help) return console.log(USAGE);

  const allRows = await loadRows();
  const unmatched = filters.find((filter) => !allRows.some(({ id }) => id.includes(filter)));
  if (unmatched) throw new Error(`No row matches ${unmatched}; --list names them`);
  const rows = allRows.filter(
    ({ id }) => filters.length === 0 || filters.some((filter) => id.includes(filter)),
  );
  if (values.list) return console.log(rows.map(({ id }) => id).join('\n'));

  const rounds = Number(values.rounds ?? (values.quick ? 1 : 5));
  if (!Number.isInteger(rounds) || rounds < 1) {
    throw new RangeError(`Expected a positive integer for --rounds but received ${values.rounds}`);
  }
  const mpiexec = findMpiexec(values.mpiexec);
  const nodes = findNodes(values.node);
  const labels = nodes.map(({ label }) => label);
  const scratch = mkdtempSync(join(tmpdir(), 'mpi4node-bench-'));
  process.on('exit', () => rmSync(scratch, { recursive: true }));
  const settings = { mpiexec, nodes, rounds, scratch, seconds: values.quick ? 0.1 : 0.2 };

  const { vendor, version } = launcher(mpiexec);
  console.log(`${vendor} ${version}, 2 ranks, ${availableParallelism()} cores of ${cpus()[0].model}`);
  console.log(
    `Medians of ${rounds} ${rounds === 1 ? 'round' : 'rounds'}. Ratios are the speed of ${labels[0]} over the peer's.`,
  );
  const results = [];
  for (const suite of new Set(rows.map((row) => row.suite))) {
    const own = await runSuite(
      suite,
      rows.filter((row) => row.suite === suite),
      settings,
    );
    console.log(`\n${suiteTable(suite, own, labels)}`);
    results.push(...own);
  }
  for (const line of meanLines(results, allRows, labels)) console.log(`\n${line}`);
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
