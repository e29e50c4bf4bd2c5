// A suite is a folder in suites/ with rows.js, ours.js, and peer.py and peer.c where its rows have those peers.
// rows.js exports `rows`, each {name, unit, peers, target?, mean?, bytes?, once?}:
//   unit    'ns', 'µs' or 'ms' for a time, 'GB/s' for the time to move `bytes`, '%' for a value shown as it is
//   peers   those of 'c' and 'mpi4py' that have the row
//   target  from targets.js
//   mean    {name, factor}: rows of all suites with this name must be `factor` times mpi4py, by geometric mean
//   once    sampled only once
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { launcher } from '../test/launch.js';
import { startContender } from './contender.js';
import { meanLines, suiteTable } from './report.js';
import { compile, findMpiexec, findNodes, requirePython } from './tools.js';

const USAGE = `Usage: node scripts/bench/run.js [FILTER...] [OPTION...]
Times mpi4node, C and mpi4py in turn on 2 ranks. A filter is a part of "suite/row".

  --quick          one round in place of five
  --rounds N       the number of rounds
  --list           name the rows and run nothing
  --mpiexec PATH   the launcher (MPI4NODE_BENCH_MPIEXEC; default: conda-forge's Open MPI)
  --node PATH      a Node to time; may be repeated; targets apply to the first
                   (default: MPI4NODE_BENCH_NODE24 and MPI4NODE_BENCH_NODE20, or those versions from npm)

Missing tools are installed in MPI4NODE_CACHE (default ~/.cache/mpi4node).`;

const SUITES = fileURLToPath(new URL('suites', import.meta.url));
const SAMPLES_PER_ROUND = 7;
const SAMPLE_SECONDS = 0.02;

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

/** Starts every program afresh, and adds the median of its samples of each row to `medians`. */
async function runRound(rows, programs, medians, settings) {
  const running = [];
  for (const program of programs) {
    const names = program.rows.filter((row) => rows.includes(row)).map(({ name }) => name);
    if (names.length > 0)
      running.push({ ...program, ...(await startContender(program.command, names, settings)) });
  }
  for (const row of rows) {
    const rivals = running
      .filter((rival) => rival.rows.includes(row))
      .map((rival) => ({ ...rival, values: [] }));
    for (const { advance } of rivals) await advance();
    for (let i = 0; i < (row.once ? 1 : SAMPLES_PER_ROUND); i++) {
      for (const { sample, values } of rivals) values.push(await sample());
    }
    for (const { advance, key, values } of rivals) {
      await advance();
      medians.get(row)[key] = [...(medians.get(row)[key] ?? []), median(values)];
    }
  }
  await Promise.all(running.map(({ end }) => end()));
}

async function runSuite(suite, rows, settings) {
  const { nodes, rounds } = settings;
  const programs = contenders(suite, rows, settings);
  const medians = new Map(rows.map((row) => [row, {}]));
  for (let round = 0; round < rounds; round++) {
    const due = rows.filter(({ once }) => round === 0 || !once);
    await runRound(due, round % 2 === 0 ? programs : programs.toReversed(), medians, settings);
  }
  return [...medians].map(([row, own]) => ({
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
  const settings = { mpiexec, nodes, rounds, scratch, seconds: SAMPLE_SECONDS };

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
