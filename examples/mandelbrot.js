// Draws the Mandelbrot set, a row a task. Rows through the set take hundreds of times longer than those beside
// it, and the pool keeps every worker busy all the same.
//   mpiexec -n 4 node examples/mandelbrot.js [picture.png] [width]
import { init, runPool } from 'mpi4node';
import { colorize, writePng } from './common/png.js';
import { inputStep, runProgram } from './common/program.js';

const LIMIT = 2000;
const COLORS = [
  [0, 7, 100],
  [32, 107, 203],
  [237, 255, 255],
  [255, 170, 0],
  [100, 2, 0],
];

/** The logarithm of the steps in which each point of a row escapes, or NaN for those that stay. */
function row({ y, width, height }) {
  const step = 3.2 / width;
  const ci = (y - (height - 1) / 2) * step;
  return new Float32Array(width).map((_, x) => {
    const cr = -2.2 + x * step;
    for (let n = 1, zr = 0, zi = 0; n <= LIMIT; n++) {
      const next = zr * zr - zi * zi + cr;
      zi = 2 * zr * zi + ci;
      zr = next;
      if (zr * zr + zi * zi > 4) return Math.log(n);
    }
    return Number.NaN;
  });
}

const world = init();
const [path = 'mandelbrot.png', size = '1200'] = process.argv.slice(2);

await runProgram(() =>
  inputStep(() =>
    runPool(world, { row }, async (pool) => {
      const width = Number(size);
      if (!Number.isInteger(width) || width < 1 || width > 16_000)
        throw new RangeError(`Expected an integer from 1 to 16000 for the width but received ${size}`);
      const height = Math.ceil(width * 0.75);
      const inputs = Array.from({ length: height }, (_, y) => ({ y, width, height }));
      const steps = new Float32Array(width * height);
      for await (const { index, value } of pool.stream('row', inputs, { progress: true }))
        steps.set(value, index * width);
      writePng(path, width, height, colorize(steps, 0, Math.log(LIMIT / 10), COLORS));
      console.log(`Wrote ${path}, ${width} × ${height}`);
    }),
  ),
);
