// Fits y = b0 + b1 x1 + … by least squares. The samples stay on the workers, in tiles of rows: each reduces its
// tile to a small triangle by QR, which unlike the normal equations does not square the condition number.
//   mpiexec -n 4 node examples/regression.js [x.npy y.npy]
import { init, random, runPool, types } from 'mpi4node';
import { inputStep, runProgram } from './common/program.js';

/** Rotates `row` into the upper triangle `r`, which then stands for one more sample. */
function absorb(r, row) {
  const n = row.length;
  for (let j = 0; j < n; j++) {
    if (row[j] === 0) continue;
    const length = Math.hypot(r[j * n + j], row[j]);
    const c = r[j * n + j] / length;
    const s = row[j] / length;
    for (let k = j; k < n; k++) {
      const above = r[j * n + k];
      r[j * n + k] = c * above + s * row[k];
      row[k] = c * row[k] - s * above;
    }
  }
}

const tasks = {
  /** The R of the QR factorization of [1, x, y]. */
  triangle(x, y) {
    const n = x.cols + 2;
    const r = new Float64Array(n * n);
    const row = new Float64Array(n);
    for (let i = 0; i < x.rows; i++) {
      row[0] = 1;
      row.set(x.data.subarray(i * x.cols, (i + 1) * x.cols), 1);
      row[n - 1] = y.data[i];
      absorb(r, row);
    }
    return { data: r, rows: n, cols: n };
  },

  squaredError(x, y, b) {
    let sum = 0;
    for (let i = 0; i < x.rows; i++) {
      let error = b[0] - y.data[i];
      for (let j = 0; j < x.cols; j++) error += b[j + 1] * x.data[i * x.cols + j];
      sum += error * error;
    }
    return sum;
  },
};

/** The coefficients, from the tiles' triangles, one below another. */
function solve({ data, rows, cols: n }) {
  const r = new Float64Array(n * n);
  for (let i = 0; i < rows; i++) absorb(r, data.subarray(i * n, (i + 1) * n));
  if (!r.every(Number.isFinite)) throw new RangeError('The samples hold a NaN or an infinity');
  const b = new Float64Array(n - 1);
  for (let j = n - 2; j >= 0; j--) {
    if (r[j * n + j] <= 1e-12 * Math.hypot(...r.filter((_, at) => at % n === j)))
      throw new RangeError(`Column ${j - 1} of x is constant or follows from those before it`);
    b[j] = b.reduce((rest, known, k) => rest - r[j * n + k] * known, r[j * n + n - 1]) / r[j * n + j];
  }
  return b;
}

/** Samples of y = 1 + 2 x1 + 3 x2 + 4 x3 + noise. */
function madeUp(pool, rows) {
  const numbers = random(1, 0);
  const x = new Float64Array(3 * rows).map(() => numbers.normal());
  const y = new Float64Array(rows).map(
    (_, i) => 1 + 2 * x[3 * i] + 3 * x[3 * i + 1] + 4 * x[3 * i + 2] + 0.1 * numbers.normal(),
  );
  return [pool.matrix(x, rows, 3), pool.matrix(y, rows, 1)];
}

async function main(pool) {
  const paths = process.argv.slice(2);
  if (paths.length !== 0 && paths.length !== 2) throw new RangeError('Usage: regression.js [x.npy y.npy]');
  const load = (path) => pool.load(path, { type: types.float64 });
  const [x, y] = paths.length === 0 ? madeUp(pool, 200_000) : await Promise.all(paths.map(load));
  if (y.cols !== 1 || y.rows !== x.rows || x.rows <= x.cols) {
    throw new RangeError(
      `Expected more rows than columns in x, and one y a row, but x is ${x.rows} × ${x.cols} and y is ${y.rows} × ${y.cols}`,
    );
  }

  const triangles = await pool.compute('triangle', [x.byRows(), y.byRows()], { combine: 'rows' });
  const b = solve(await triangles.read());
  // The tiles are in place by now, so this sends only the coefficients.
  const error = await pool.compute('squaredError', [x.byRows(), y.byRows(), b], { combine: 'add' });

  console.log(`coefficients, the intercept first: ${b.join(' ')}`);
  console.log(`root mean square error: ${Math.sqrt((await error.read()).data[0] / x.rows)}`);
  console.log(`rank 0 sent ${pool.stats.bytesSent} bytes and received ${pool.stats.bytesReceived}`);
}

await runProgram(() => inputStep(() => runPool(init(), tasks, main)));
