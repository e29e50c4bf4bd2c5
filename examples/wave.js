// A wave passes through two slits. Writes wave.png and checkpoints to FOLDER, and goes on from the last
// checkpoint there, on any number of ranks.
//   mpiexec -n 4 node examples/wave.js [FOLDER] [STEPS]
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DistributedGrid, init, ProgressBar, types } from 'mpi4node';
import { colorize, writePng } from './common/png.js';
import { inputStep, runProgram, wholeNumber } from './common/program.js';

const SHAPE = [300, 600];
const [MIDDLE, SOURCE_COLUMN, WALL_COLUMN, SPONGE] = [150, 70, 170, 40];
/** Cells a step, and cells a wave. */
const [SPEED, WAVELENGTH] = [0.5, 20];
const CHECKPOINT_STEPS = 500;
const BLUE_WHITE_RED = [
  [20, 70, 150],
  [250, 250, 250],
  [190, 30, 40],
];

const world = init();
const isRoot = world.rank === 0;
const [folder = 'wave-output', stepsText = '1400'] = process.argv.slice(2);
const pathOf = (field, step) => join(folder, `${field}-${step}.npy`);

/** The share of a wave that a cell keeps: none in the wall, and less towards the border, which would reflect it. */
function transparency(i, j) {
  const isSlit = Math.abs(Math.abs(i - MIDDLE) - 32) < 7;
  if (Math.abs(j - WALL_COLUMN) < 3 && !isSlit) return 0;
  const depth = Math.max(0, SPONGE - Math.min(i, j, SHAPE[0] - 1 - i, SHAPE[1] - 1 - j)) / SPONGE;
  return 1 - 0.1 * depth ** 2;
}

/** The steps that have a checkpoint. `current` is saved last, so its file vouches for both. */
function checkpoints() {
  return readdirSync(folder).flatMap((name) => /^current-(\d+)\.npy$/.exec(name)?.slice(1).map(Number) ?? []);
}

async function saveCheckpoint(step, previous, current) {
  await previous.save(pathOf('previous', step));
  await current.save(pathOf('current', step));
  for (const older of isRoot ? checkpoints().filter((other) => other !== step) : []) {
    for (const field of ['current', 'previous']) rmSync(pathOf(field, older), { force: true });
  }
}

await runProgram(async () => {
  const steps = await inputStep(() => wholeNumber(stepsText, 'STEPS'));
  const saved = await inputStep(() => {
    mkdirSync(folder, { recursive: true });
    return Math.max(0, ...checkpoints());
  });
  const first = world.objects.bcast(saved);
  const last = Math.max(first, steps);
  const start = (field) =>
    first === 0
      ? DistributedGrid.create(world, types.float64, SHAPE)
      : inputStep(() => DistributedGrid.load(world, pathOf(field, first)));
  let previous = await start('previous');
  let current = await start('current');
  let next = current.like();
  const medium = current.like({ halo: 0 }).generate(transparency);
  if (isRoot && first > 0) console.log(`Going on from step ${first}`);

  const bar = isRoot ? new ProgressBar(last - first, { label: 'Steps' }) : undefined;
  for (let step = first + 1; step <= last; step++) {
    const push = Math.sin((2 * Math.PI * SPEED * step) / WAVELENGTH);
    next.stencil([current, previous, medium], (u, before, keep, i, j) => {
      const here = u(0, 0);
      const kept = keep(0, 0);
      const curvature = u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * here;
      const source = i === MIDDLE && j === SOURCE_COLUMN ? push : 0;
      return kept * (2 * here - kept * before(0, 0) + SPEED * SPEED * curvature) + source;
    });
    [previous, current, next] = [current, next, previous];
    bar?.update(step - first);
    if (step % CHECKPOINT_STEPS === 0 || step === last) await saveCheckpoint(step, previous, current);
  }
  bar?.finish();

  // Dividing zero by zero marks the wall, and the root brings out the faint waves behind it.
  const shown = current.div(medium).map((x) => Math.sign(x) * Math.abs(x) ** 0.75);
  const picture = shown.toArray({ root: 0 });
  const squares = current.dot(current, { exact: true });
  if (!isRoot) return;
  const path = join(folder, 'wave.png');
  writePng(path, SHAPE[1], SHAPE[0], colorize(picture, -0.25, 0.25, BLUE_WHITE_RED));
  console.log(`After ${last} steps the sum of squares is ${squares}. Wrote ${path}`);
});
