import assert from 'node:assert/strict';
import { ANY_SOURCE, observe, PROC_NULL, types, Window } from 'mpi4node';
import { test, world } from '../harness/index.js';

const { rank, size } = world;
const [next, previous] = [(rank + 1) % size, (rank + size - 1) % size];

/** What `action` gave to MPI, each as "name peer bytes", and the messages that arrived. */
async function watch(action) {
  const [began, arrived] = [[], []];
  const open = new Set();
  const stop = observe({
    began(traffic) {
      open.add(traffic);
      if (traffic.kind !== 'receive') began.push(`${traffic.name} ${traffic.peer} ${traffic.bytes}`);
    },
    ended(traffic, outcome) {
      open.delete(traffic);
      if (outcome) arrived.push(outcome);
    },
  });
  try {
    await action();
  } finally {
    stop();
  }
  assert.equal(open.size, 0);
  return { began, arrived };
}

test('the hook hears each form of message once', { skip: size < 2 && 'needs two ranks' }, async () => {
  const [data, room] = [new Float64Array(3), new Float64Array(10)];
  const { began, arrived } = await watch(async () => {
    world.sendrecv(data, next, room, previous, { sendTag: 1, recvTag: 1 });
    await Promise.all([world.irecv(room, ANY_SOURCE, { tag: 2 }), world.isend(data, next, { tag: 2 })]);
    const persistent = world.sendInit(data, next, { tag: 3 });
    for (let i = 0; i < 2; i++) {
      persistent.start();
      world.mprobe(previous, { tag: 3 }).recv(room);
      persistent.wait();
    }
    persistent.free();
    world.send(data, PROC_NULL);
  });
  assert.deepEqual(began, new Array(4).fill(`send ${next} 24`));
  assert.deepEqual(
    arrived,
    [1, 2, 3, 3].map((tag) => ({ source: previous, tag, bytes: 24 })),
  );
});

test('the hook sizes collectives and accesses, and hears nothing once stopped', async () => {
  const window = Window.allocate(world, types.int32, 4);
  const { began } = await watch(() => {
    world.allreduce(1, 'sum');
    world.bcast(new Int16Array(5), { root: size - 1 });
    world.alltoall(new Int32Array(2 * size));
    window.withLock(next, () => window.put(new Int32Array(3), next));
  });
  world.barrier();
  window.free();
  const broadcast = `bcast ${size - 1} ${rank === size - 1 ? 10 : 0}`;
  assert.deepEqual(began, ['allreduce 0 8', broadcast, `alltoall 0 ${8 * size}`, `put ${next} 12`]);
});
