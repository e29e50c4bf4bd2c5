// Every rank adds to random places of one table that is spread over all ranks (the GUPS benchmark).
//   mpiexec -n 4 node examples/random-updates.js [UPDATES_PER_RANK]
import { init, Pgas, random, types, wtime } from 'mpi4node';
import { wholeNumber } from './common/program.js';

const world = init();
const { rank, size } = world;
const updates = wholeNumber(process.argv[2] ?? 2_000_000, 'UPDATES_PER_RANK');
const LENGTH = 2 ** 20;

/** Calls `update` with the owner, index and amount of each update that rank `source` makes. */
function forEachUpdate(source, update) {
  const numbers = random(2024, source);
  for (let i = 0; i < updates; i++) {
    const place = Math.floor(numbers.uniform() * LENGTH * size);
    update(Math.floor(place / LENGTH), place % LENGTH, 1 + (i % 7));
  }
}

const pgas = Pgas.create(world);
const table = pgas.allocate(types.int32, LENGTH);

const started = wtime();
forEachUpdate(rank, (owner, index, amount) => table.add(amount, owner, index));
pgas.synchronizeAll();
const seconds = wtime() - started;

// Each rank replays everybody's updates on a private copy of its own part.
const expected = new Int32Array(LENGTH);
for (let source = 0; source < size; source++) {
  forEachUpdate(source, (owner, index, amount) => {
    if (owner === rank) expected[index] += amount;
  });
}
const wrong = pgas.sumToAll(expected.filter((value, i) => value !== table.local[i]).length);
if (wrong > 0) throw new Error(`${wrong} entries of the table are wrong`);
if (rank === 0) {
  const rate = (updates * size) / seconds / 1e6;
  console.log(`${updates * size} updates verified, ${rate.toFixed(1)} million a second, on ${pgas}`);
}
pgas.free();
