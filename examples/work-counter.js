// Uneven work, shared out by one counter: a rank takes the next range whenever it is free.
//   mpiexec -n 4 node examples/work-counter.js [LIMIT]
import { init, Pgas, types } from 'mpi4node';
import { wholeNumber } from './common/program.js';

const world = init();
const limit = wholeNumber(process.argv[2] ?? 2_000_000, 'LIMIT');
const RANGE = 10_000;

function isPrime(n) {
  for (let divisor = 2; divisor * divisor <= n; divisor++) if (n % divisor === 0) return false;
  return n > 1;
}

const pgas = Pgas.create(world);
const counter = pgas.allocate(types.int32, 1);
const take = () => counter.fetchAdd(1, 0, 0) * RANGE;

let primes = 0;
let ranges = 0;
for (let start = take(); start < limit; start = take()) {
  for (let n = start; n < Math.min(start + RANGE, limit); n++) if (isPrime(n)) primes++;
  ranges++;
}

const total = pgas.sum(primes, 0);
const shares = world.gather(ranges);
if (world.rank === 0) console.log(`${total} primes below ${limit}; ranges per rank: ${shares.join(' ')}`);
pgas.free();
