// One rank of the soak. Its argument is the number of seconds to run.
import { init } from 'mpi4node';
import { GAUGES, growthOf, sampleMemory } from './memory.js';
import { messages, pgas, pool, vectors, windows } from './work.js';

/** Memory is sampled this many times, at even intervals but at most once a round. */
const SAMPLES = 30;

const world = init();
const duration = 1000 * Number(process.argv[2]);
const started = performance.now();
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
const largest = (value) => world.allreduce(value, 'max');
const report = (line) => world.rank === 0 && console.log(line);

const samples = [];
let rounds = 0;
while (samples.length < SAMPLES) {
  for (const work of [messages, windows, pgas, vectors, pool]) await work(world, rounds);
  rounds++;
  const elapsed = largest(performance.now() - started);
  if (elapsed < (duration * (samples.length + 1)) / SAMPLES) continue;
  const sample = await sampleMemory();
  if (samples.push(sample) % 3 !== 0) continue;
  const levels = GAUGES.map(({ name }) => `${name} ${mebibytes(largest(sample[name]))}`);
  report(`${Math.round(elapsed / 1000)} s, ${rounds} rounds; largest ${levels.join(', ')}`);
}

for (const { name, allowance } of GAUGES) {
  const growths = world.allgather(growthOf(samples.map((sample) => sample[name])));
  const worst = Math.max(...growths);
  const verdict = worst > allowance ? 'GREW' : 'is flat';
  report(
    `${name} ${verdict}: ${mebibytes(worst)} on rank ${growths.indexOf(worst)}, of ${mebibytes(allowance)} allowed`,
  );
  if (worst > allowance && world.rank === 0) process.exitCode = 1;
}
report(`${rounds} rounds on ${world.size} ranks gave the right results`);
