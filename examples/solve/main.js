// Solves A·x = b for a symmetric, definite matrix in a Matrix Market file, and plots the convergence.
//   mpiexec -n 4 node examples/solve/main.js A.mtx [--rhs b.mtx] [--out x.npy] [--plot convergence.svg]
//     [--tolerance 1e-8] [--max-iterations N] [--preconditioner jacobi|none]
// Without --rhs, b is A times a vector of ones, so that the answer is known.
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import {
  conjugateGradient,
  DistributedVector,
  init,
  ProgressBar,
  SparseMatrix,
  types,
  wtime,
} from 'mpi4node';
import { inputStep, runProgram } from '../common/program.js';
import { convergencePlot } from './plot.js';

const world = init();
const say = (text) => world.rank === 0 && console.log(text);
const ones = (length) => DistributedVector.create(world, types.float64, length, { fill: 1 });

const REASONS = {
  maxIterations: 'it needs more iterations; raise --max-iterations',
  breakdown: 'the matrix is not definite, or a number is not finite',
  stagnation: 'rounding allows no better; raise --tolerance',
};

function readArguments() {
  const names = ['rhs', 'out', 'plot', 'tolerance', 'max-iterations', 'preconditioner'];
  const options = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (positionals.length !== 1)
    throw new Error(`Expected one Matrix Market file but received ${positionals.length}`);
  const number = (name) => {
    if (values[name] === undefined) return undefined;
    if (Number(values[name]) > 0) return Number(values[name]);
    throw new Error(`Expected a positive number for --${name} but received ${values[name]}`);
  };
  const settings = {
    tolerance: number('tolerance') ?? 1e-8,
    maxIterations: number('max-iterations'),
    preconditioner: values.preconditioner,
  };
  return { plot: 'convergence.svg', ...values, path: positionals[0], settings };
}

/** u·Av equals v·Au for any two vectors only if A is symmetric. */
function checkSymmetric(A, path) {
  const [height, width] = A.shape;
  if (height !== width) throw new Error(`Expected a square matrix in ${path} but it is ${height} × ${width}`);
  const [u, v] = [Math.sin, Math.cos].map((wave) => ones(width).generate((i) => wave(i * i + 1)));
  const [Au, Av] = [A.multiply(u), A.multiply(v)];
  const isSkewed = Math.abs(u.dot(Av) - v.dot(Au)) > 1e-7 * u.mul(Av).abs().sum();
  for (const vector of [u, v, Au, Av]) vector.free();
  if (isSkewed)
    throw new Error(`The matrix in ${path} is not symmetric, which the conjugate gradient method needs`);
}

async function loadColumn(path, length) {
  const column = await SparseMatrix.load(world, path);
  if (column.shape[0] === length && column.shape[1] === 1) return column.multiply(ones(1));
  throw new Error(`Expected a ${length} × 1 matrix in ${path} but it is ${column.shape.join(' × ')}`);
}

await runProgram(async () => {
  const { path, rhs, out, plot, settings } = await inputStep(readArguments);
  const A = await inputStep(() => SparseMatrix.load(world, path));
  const [order] = A.shape;
  say(`${path}: ${A.shape.join(' × ')}, ${A.nonzeros} entries`);
  await inputStep(() => checkSymmetric(A, path));
  const b = await inputStep(() => (rhs ? loadColumn(rhs, order) : A.multiply(ones(order))));

  // Progress is the share of the wanted digits that the residual has gained.
  const bar = world.rank === 0 ? new ProgressBar(100, { label: 'Solving' }) : undefined;
  const residuals = [1];
  let least = 1;
  const onIteration = (_, residual) => {
    residuals.push(residual);
    least = Math.min(least, residual);
    bar.update(
      least <= settings.tolerance ? 100 : Math.floor((100 * Math.log(least)) / Math.log(settings.tolerance)),
    );
  };
  const started = wtime();
  const { x, iterations, residual, converged, reason } = await inputStep(() =>
    conjugateGradient(A, b, { ...settings, onIteration: bar && onIteration }),
  );
  bar?.finish();

  say(
    `${iterations} iterations, relative residual ${residual.toExponential(2)}, ${(wtime() - started).toFixed(3)} s`,
  );
  if (!rhs && order > 0) say(`Largest error in x: ${x.sub(1).abs().max().toExponential(2)}`);
  await inputStep(
    () => world.rank === 0 && writeFileSync(plot, convergencePlot(residuals, settings.tolerance)),
  );
  say(`Wrote ${plot}`);
  await inputStep(async () => {
    if (!converged) throw new Error(`Not converged: ${REASONS[reason]}`);
    if (out) await x.save(out);
  });
  if (out) say(`Wrote ${out}`);
});
