// Rank 0 serves the job's progress over HTTP while it awaits reports from the other ranks,
// which estimate pi by throwing darts.
//   mpiexec -n 4 node examples/status-page.js [SECONDS]
import { once } from 'node:events';
import { createServer } from 'node:http';
import { init, random, wtime } from 'mpi4node';

const DARTS_PER_REPORT = 2_000_000;

const world = init();
const seconds = Number(process.argv[2] ?? 30);

async function monitor() {
  const status = { working: world.size - 1, darts: 0, hits: 0, pi: null };
  const server = createServer((_, response) => {
    response.writeHead(200, { 'content-type': 'application/json', refresh: '1' });
    response.end(JSON.stringify(status));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  console.log(`Status at http://127.0.0.1:${server.address().port}/`);

  while (status.working > 0) {
    const { darts, hits, done } = await world.objects.irecv(); // the server answers meanwhile
    status.darts += darts;
    status.hits += hits;
    status.pi = (4 * status.hits) / status.darts;
    if (done) status.working--;
  }
  server.close();
  server.closeAllConnections();
  console.log(`pi is about ${status.pi.toFixed(4)} after ${status.darts} darts`);
}

function work() {
  const generator = random(1, world.rank);
  const deadline = wtime() + seconds;
  for (let done = false; !done; ) {
    let hits = 0;
    for (let i = 0; i < DARTS_PER_REPORT; i++) {
      if (generator.uniform() ** 2 + generator.uniform() ** 2 < 1) hits++;
    }
    done = wtime() >= deadline;
    world.objects.send({ darts: DARTS_PER_REPORT, hits, done }, 0);
  }
}

if (world.size < 2 || !(seconds > 0)) {
  if (world.rank === 0) {
    console.error('Usage: mpiexec -n RANKS node status-page.js [SECONDS], with 2 or more ranks');
    process.exitCode = 2;
  }
} else if (world.rank === 0) await monitor();
else work();
