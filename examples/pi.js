// Integrates 4 / (1 + x²) from 0 to 1 by the midpoint rule. Each rank takes one block of the intervals.
//   mpiexec -n 4 node examples/pi.js
import { blockRange, init } from 'mpi4node';

const INTERVALS = 10_000_000;

const world = init();
const { start, end } = blockRange(INTERVALS, world);

let sum = 0;
for (let i = start; i < end; i++) {
  const x = (i + 0.5) / INTERVALS;
  sum += 4 / (1 + x * x);
}

const pi = world.reduce(sum / INTERVALS, 'sum');
if (world.rank === 0) console.log(`pi is about ${pi.toFixed(10)}`);
