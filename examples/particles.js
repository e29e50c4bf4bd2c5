// Particles drift around a ring that is cut into one slab for each rank, and move to the rank whose slab they enter.
//   mpiexec -n 4 node examples/particles.js
import { blockRange, init, random, types } from 'mpi4node';

const COUNT = 10_000;
const STEPS = 50;
const Particle = types.record({ id: types.int32, x: types.float64, speed: types.float64 });

const world = init();
const ownerOf = (x) => Math.min(Math.floor(x * world.size), world.size - 1);

// Each particle has a random stream of its own, so the result is the same on any number of ranks.
const { start, end } = blockRange(COUNT, world);
let particles = Particle.array(end - start);
for (let id = start; id < end; id++) {
  const draw = random(1, id);
  particles.set(id - start, { id, x: draw.uniform(), speed: 0.02 * draw.normal() });
}

for (let step = 0; step < STEPS; step++) {
  const [x, speed] = [particles.field('x'), particles.field('speed')];
  const owners = new Int32Array(particles.length);
  for (let i = 0; i < particles.length; i++) {
    const moved = x.get(i) + speed.get(i);
    x.set(i, moved - Math.floor(moved));
    owners[i] = ownerOf(x.get(i));
  }
  particles = world.exchange(particles, owners).data;
}

let atHome = 0;
const farthest = types.float64Int.from([{ value: -1, index: 0 }]);
for (const { id, x } of particles) {
  if (ownerOf(x) === world.rank) atHome++;
  if (x > farthest.get(0).value) farthest.set(0, { value: x, index: id });
}

const total = world.reduce(atHome, 'sum');
const leader = world.reduce(farthest, 'maxloc')?.get(0);
if (world.rank === 0) {
  console.log(`${total} of ${COUNT} particles are on the rank of their slab`);
  console.log(`Particle ${leader.index} is farthest along, at ${leader.value}`);
}
