// What each rank of a fuzzing job runs, in a folder of its own. It writes what happens to a journal there.
import { openSync, writeSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import * as mpi from 'mpi4node';
import { callCase, FILE_TARGETS, fileCase } from './cases.js';
import { dice } from './dice.js';
import { baseFor, isPossible } from './rules.js';
import { MAKERS, Scene, startPool } from './scene.js';
import { findTargets } from './targets.js';

const { seed, from, to, only, seconds, journal, finalized } = JSON.parse(process.argv[2]);
const world = mpi.init();
const descriptor = openSync(`${journal}${world.rank}`, 'w');
const record = (event) => writeSync(descriptor, `${JSON.stringify(event)}\n`);

const beats = new Int32Array(new SharedArrayBuffer(4));
new Worker(new URL('watchdog.js', import.meta.url), { workerData: { beats, seconds }, execArgv: [] }).unref();

const calls = findTargets(mpi);
for (const { owner, kind } of calls) {
  if (/method|get|set/.test(kind) && !(owner in MAKERS))
    throw new Error(`The public class ${owner} needs an entry in MAKERS, in scripts/fuzz/scene.js`);
}
const files = Array(Math.ceil(calls.length / 50))
  .fill(FILE_TARGETS)
  .flat();
const targets = [...calls, ...files].filter((it) => isPossible(it) && new RegExp(only).test(it.name));
if (targets.length === 0) throw new Error(`No target matches ${only}`);
record({ targets: [...new Set(targets.map(({ name }) => name))] });

async function runCase(index, scene) {
  const { name, reader } = scene.target;
  const announce = (call) => record({ index, name, call });
  Atomics.add(beats, 0, 1);
  announce(`the set-up of ${name}`);
  const { succeeded, findings } = await (reader ? fileCase : callCase)(scene, announce);
  record({ index, succeeded, findings });
}

const service = await startPool();
for (let index = from; index < to; index++) {
  // Targets take turns, so that a short run reaches them all.
  const target = targets[index % targets.length];
  const choices = dice(seed, index);
  const base = target.reader
    ? target.reader === 'Pool.load'
      ? mpi.self()
      : world
    : baseFor(target, choices);
  await runCase(index, Object.assign(new Scene(choices, base, service), { target }));
  world.barrier();
}

if (finalized) {
  const scene = new Scene(dice(seed, to), mpi.self(), service);
  const grid = scene.grid();
  for (const owner of Object.keys(MAKERS)) if (isPossible({ owner })) scene.get(owner);
  await service.stop();
  mpi.finalize();
  Object.assign(scene, { isFinalized: true, grid: () => grid });
  for (const target of targets) if (!target.reader) await runCase(to, Object.assign(scene, { target }));
} else await service.stop();
record({ index: to, name: 'exit', call: 'the end of the job' });
