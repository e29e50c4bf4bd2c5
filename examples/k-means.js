// Groups the rows of a .npy file into K clusters, and saves each row's cluster. Without a file, it makes points up.
//   mpiexec -n 4 node examples/k-means.js [POINTS.npy] [K] [LABELS.npy]
import { DistributedGrid, DistributedVector, init, random, types } from 'mpi4node';
import { inputStep, runProgram } from './common/program.js';

const MAX_ROUNDS = 300;

const world = init();
const [path, kText = '4', labelsPath] = process.argv.slice(2);
const k = Number(kText);
// Whole rows on each rank, dealt as a vector's elements are.
const layout = { halo: 0, processGrid: [world.size, 1] };

function madeUpPoints() {
  const noise = random(1, world.rank);
  const points = DistributedGrid.create(world, types.float64, [400_000, 2], layout);
  return points.generate((row, axis) => 10 * ((row >> axis) & 1) + noise.normal());
}

async function loadPoints() {
  const loaded = await DistributedGrid.load(world, path, { type: types.float64, halo: 0 });
  const { shape } = loaded;
  if (shape.length !== 2)
    throw new Error(`Expected a row for each point in ${path} but its shape is (${shape})`);
  if (!Number.isInteger(k) || k < 1 || k > shape[0]) {
    throw new Error(`Expected an integer from 1 to ${shape[0]} for K but received ${kText}`);
  }
  const bad = loaded.count((x) => !Number.isFinite(x));
  if (bad > 0) throw new Error(`Expected finite numbers in ${path} but ${bad} are NaN or infinite`);
  if (loaded.processGrid[1] === 1) return loaded;
  const points = loaded.like(layout).assign(loaded);
  loaded.free();
  return points;
}

/** The squared distance from one of this rank's points to one of the centres. */
function distance(mine, row, centres, cluster, width) {
  let sum = 0;
  for (let axis = 0; axis < width; axis++)
    sum += (mine[row * width + axis] - centres[cluster * width + axis]) ** 2;
  return sum;
}

/** k-means++: a point becomes the next centre with a chance in proportion to its distance from the others. */
function firstCentres(points) {
  const [count, width] = points.shape;
  const centres = new Float64Array(k * width);
  const [mine, [firstRow]] = [points.localWithHalo, points.starts];
  const weights = DistributedVector.create(world, types.float64, count, { fill: 1 });
  const running = DistributedVector.create(world, types.float64, count);
  const dice = random(0, 0);
  for (let cluster = 0; cluster < k; cluster++) {
    const target = dice.uniform() * weights.sum();
    const chosen = weights.inclusiveScan({ out: running }).count((sum) => sum <= target);
    centres.set(points.readPatch([Math.min(chosen, count - 1), 0], [1, width]), cluster * width);
    weights.assign(
      weights.map((weight, row) =>
        Math.min(cluster === 0 ? Infinity : weight, distance(mine, row - firstRow, centres, cluster, width)),
      ),
    );
  }
  weights.free();
  running.free();
  return centres;
}

/** Gives each of this rank's points to its nearest centre, and adds it to that centre's sum and size. */
function assignPoints(mine, labels, centres, width) {
  const [sums, sizes] = [new Float64Array(k * width), new Float64Array(k)];
  let [moved, spread] = [0, 0];
  for (let row = 0; row < labels.length; row++) {
    let nearest = 0;
    let least = Infinity;
    for (let cluster = 0; cluster < k; cluster++) {
      const squared = distance(mine, row, centres, cluster, width);
      if (squared < least) {
        least = squared;
        nearest = cluster;
      }
    }
    if (labels[row] !== nearest) moved++;
    labels[row] = nearest;
    spread += least;
    sizes[nearest]++;
    for (let axis = 0; axis < width; axis++) sums[nearest * width + axis] += mine[row * width + axis];
  }
  return [sums, sizes, moved, spread];
}

await runProgram(async () => {
  const points = path === undefined ? madeUpPoints() : await inputStep(loadPoints);
  const [count, width] = points.shape;
  const labels = DistributedVector.create(world, types.int32, count, { fill: -1 });
  let centres = firstCentres(points);
  let [rounds, sums, sizes, moved, spread] = [0];
  do {
    const local = assignPoints(points.localWithHalo, labels.local, centres, width);
    [sums, sizes, moved, spread] = local.map((part) => world.allreduce(part, 'sum'));
    // An empty cluster keeps its centre.
    centres = centres.map((old, at) =>
      sizes[Math.floor(at / width)] ? sums[at] / sizes[Math.floor(at / width)] : old,
    );
  } while (++rounds < MAX_ROUNDS && moved > 0);

  if (labelsPath !== undefined) await inputStep(() => labels.save(labelsPath));
  if (world.rank !== 0) return;
  const outcome = moved === 0 ? 'Settled' : 'Still moving';
  console.log(`${outcome} after ${rounds} rounds. Mean squared distance: ${(spread / count).toPrecision(4)}`);
  for (const [cluster, size] of sizes.entries()) {
    const centre = Array.from(centres.subarray(cluster * width, (cluster + 1) * width), (x) =>
      x.toPrecision(4),
    );
    console.log(`Cluster ${cluster}: ${size} points around (${centre.join(', ')})`);
  }
});
