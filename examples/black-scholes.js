// Prices a book of European call options, then checks one price by simulation.
//   mpiexec -n 4 node examples/black-scholes.js [OPTIONS]
import { DistributedVector, init, random, types, wtime, zip } from 'mpi4node';
import { wholeNumber } from './common/program.js';

const RATE = 0.02;
const VOLATILITY = 0.3;

/** The standard normal distribution function, to within 1e-7 (Zelen and Severo's approximation). */
function normalCdf(x) {
  const t = 1 / (1 + 0.2316419 * Math.abs(x));
  const series =
    t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  const tail = (series * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
  return x < 0 ? tail : 1 - tail;
}

function callPrice(spot, strike, years) {
  const spread = VOLATILITY * Math.sqrt(years);
  const d = (Math.log(spot / strike) + RATE * years) / spread + spread / 2;
  return spot * normalCdf(d) - strike * Math.exp(-RATE * years) * normalCdf(d - spread);
}

const world = init();
const count = wholeNumber(process.argv[2] ?? 2_000_000, 'OPTIONS');
const print = (line) => world.rank === 0 && console.log(line);

/** Values from `low` to `high` that depend on the index alone, and so not on the number of ranks. */
const column = (low, high, step) =>
  DistributedVector.create(world, types.float64, count).generate(
    (i) => low + (high - low) * ((i * step) % 1),
  );

const spot = column(80, 120, Math.SQRT2);
const strike = column(80, 120, Math.E);
const years = column(0.25, 3, Math.PI);

const started = wtime();
const prices = zip(spot, strike, years).map(callPrice).materialize();
const milliseconds = 1000 * (wtime() - started);
print(`Priced ${count} options on ${world.size} ranks in ${milliseconds.toFixed(0)} ms`);
print(`Value of the book: ${prices.sum({ exact: true }).toFixed(2)}`);

const dearest = prices.argmax();
const [s, k, t, price] = [spot, strike, years, prices].map((vector) => vector.get(dearest));
print(
  `Dearest: option ${dearest} at ${price.toFixed(2)} (spot ${s.toFixed(2)}, strike ${k.toFixed(2)}, ${t.toFixed(2)} years)`,
);

const generator = random(1, world.rank);
const shocks = DistributedVector.create(world, types.float64, 1_000_000).generate(() => generator.normal());
const drift = (RATE - VOLATILITY ** 2 / 2) * t;
const payoffs = shocks
  .mul(VOLATILITY * Math.sqrt(t))
  .add(drift)
  .exp()
  .mul(s)
  .sub(k)
  .maximum(0);
print(`By simulation: ${((Math.exp(-RATE * t) * payoffs.sum()) / payoffs.length).toFixed(2)}`);

print(
  `Median price: ${prices
    .sort()
    .get(Math.floor(count / 2))
    .toFixed(2)}`,
);
