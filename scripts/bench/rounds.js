// Has the programs of one suite take turns at its rows.
import { startContender } from './contender.js';
import { suiteFile } from './suites.js';
import { FLOOR } from './targets.js';
import { compile, requirePython } from './tools.js';

/** A family's row this close to the floor, on either side, gets three times the samples. */
const CLOSE = 1.25;

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The programs that take turns: `{key, rows, command}`. */
function contenders(suite, rows, { mpiexec, nodes, scratch }) {
  const file = (name) => suiteFile(suite, name);
  const peerCommands = {
    c: () => [compile(file('peer.c'), mpiexec, scratch)],
    mpi4py: () => [requirePython(mpiexec), '-B', '-m', 'mpi4py', file('peer.py')],
  };
  const peers = Object.entries(peerCommands).flatMap(([key, command]) => {
    const own = rows.filter(({ peers }) => peers.includes(key));
    return own.length > 0 ? [{ key, rows: own, command: command() }] : [];
  });
  return [
    ...nodes.map(({ path, label }) => ({ key: label, rows, command: [path, file('ours.js')] })),
    ...peers,
  ];
}

/** The median of each rival's samples of its next row, by its key. */
async function timeRow(row, rivals) {
  const samples = new Map(rivals.map((rival) => [rival, []]));
  const take = async (count) => {
    for (let i = 0; i < count; i++) for (const [{ sample }, values] of samples) values.push(await sample());
    return Object.fromEntries([...samples].map(([{ key }, values]) => [key, median(values)]));
  };
  for (const { advance } of rivals) await advance();
  let medians = await take(row.once ? 1 : row.method.samples);
  const isClose = ([key, ours]) =>
    key !== 'mpi4py' && Math.abs(Math.log(medians.mpi4py / ours / FLOOR)) < Math.log(CLOSE);
  const isBrief = medians.mpi4py < row.method.seconds * 1e9;
  if (row.family && isBrief && Object.entries(medians).some(isClose))
    medians = await take(2 * row.method.samples);

  const digests = [];
  for (const { advance } of rivals) digests.push(await advance());
  if (row.digest && digests.some((digest) => digest === 0 || digest !== digests[0])) {
    const found = rivals.map(({ key }, i) => `${digests[i]} from ${key}`).join(', ');
    console.error(`${row.id}: expected equal digests other than 0 but received ${found}`);
    process.exitCode = 1;
    return undefined;
  }
  return medians;
}

/** Starts every program afresh, and adds its medians of each row to `rounds`. */
async function runRound(rows, programs, rounds, settings) {
  const running = [];
  for (const program of programs) {
    const names = program.rows.filter((row) => rows.includes(row)).map((row) => row.argument ?? row.name);
    if (names.length > 0)
      running.push({ ...program, ...(await startContender(program.command, names, settings)) });
  }
  for (const row of rows) {
    const rivals = running.filter((rival) => rival.rows.includes(row));
    const medians = await timeRow(row, rivals).catch((cause) => {
      throw new Error(`${row.id}: ${cause.message.replaceAll(/^value .*\n/gm, '')}`);
    });
    rounds.get(row).push(medians);
  }
  await Promise.all(running.map(({ end }) => end()));
}

/** The same for rows that start their own jobs. */
async function runJobs(rows, rounds, settings) {
  for (const row of rows) {
    const figures = {};
    for (const { path, label } of settings.nodes) figures[label] = await row.job(path, settings);
    rounds.get(row).push(figures);
  }
}

/** A result `{id, node, ours, c, mpi4py, rounds}` for each Node and each row whose results were right. */
export async function runSuite(rows, settings) {
  const [{ suite, method }] = rows;
  const programs = contenders(suite, rows, settings);
  const rounds = new Map(rows.map((row) => [row, []]));
  for (let round = 0; round < (settings.rounds ?? method.rounds); round++) {
    const due = rows.filter(({ once }) => round === 0 || !once);
    const order = round % 2 === 0 ? programs : programs.toReversed();
    if (rows[0].job) await runJobs(due, rounds, settings);
    else await runRound(due, order, rounds, { ...settings, seconds: method.seconds });
  }
  const right = [...rounds].filter(([, all]) => all.every(Boolean));
  return settings.nodes.flatMap(({ label: node }) =>
    right.map(([{ id, peers }, all]) => {
      const own = all.map(({ [node]: ours, c, mpi4py }) => ({ ours, c, mpi4py }));
      const medians = ['ours', ...peers].map((key) => [key, median(own.map((figures) => figures[key]))]);
      return { id, node, ...Object.fromEntries(medians), rounds: own };
    }),
  );
}
