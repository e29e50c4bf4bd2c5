// One rank of a job that counts costs. Rank 0 prints, for each case, the most that any rank counted.
import { init } from 'mpi4node';
import { makeCases } from './cases.js';
import { meter } from './meter.js';

const [folder, ...filters] = process.argv.slice(2);
const world = init();

async function countOn(comm) {
  const costs = {};
  for (const [name, work] of Object.entries(makeCases(comm, folder))) {
    if (filters.length > 0 && !filters.some((filter) => name.includes(filter))) continue;
    await work(); // The first call also makes private communicators and compiles loops.
    world.barrier();
    const mine = await meter(comm, work);
    const most = world.allreduce(Float64Array.from(Object.values(mine)), 'max');
    costs[name] = Object.fromEntries(Object.keys(mine).map((counter, i) => [counter, most[i]]));
  }
  return costs;
}

const shared = await countOn(world);
// The ranks in another order get a heap of their own, which reads this setting afresh.
process.env.MPI4NODE_SHARED_MEMORY = '0';
const apart = await countOn(world.split(0, { key: world.size - world.rank }));
if (world.rank === 0) console.log(JSON.stringify({ shared, apart }));
