import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ANY_SOURCE, ANY_TAG, MpiError, PROC_NULL, self, startAll, types, waitAll, waitAny } from 'mpi4node';
import { mismatchUnderCheck, test, world } from '../harness/index.js';
import { ARRAY_TYPES, filled } from './arrays.js';

const { rank, size } = world;
const next = (rank + 1) % size;
const previous = (rank + size - 1) % size;
const alone = { skip: size === 1 && 'needs two ranks' };
const truncated = (error) => error instanceof MpiError && error.code === 'MPI_ERR_TRUNCATE';

test('every kind of array goes round the ring, at every size', () => {
  for (const Type of ARRAY_TYPES) {
    for (const length of [0, 1, 7, 100_000]) {
      const room = new Type(length + 2);
      const status = world.sendrecv(filled(Type, length, rank), next, room.subarray(1), previous, {
        sendTag: 4,
      });
      assert.deepEqual(status, { source: previous, tag: 4, count: length });
      assert.deepEqual(room.subarray(1, -1), filled(Type, length, previous));
      assert.equal(Number(room[0]) + Number(room.at(-1)), 0);
    }
  }
});

test('finished requests leave nothing behind while a later one is pending', () => {
  const room = new Int32Array(1);
  const [earlier, later] = [self().irecv(room), self().irecv(room)];
  earlier.cancel();
  const heapAfter = (requests) => {
    for (let i = 0; i < requests; i++) self().irecv(room, PROC_NULL).wait();
    gc();
    return process.memoryUsage().heapUsed;
  };
  // The first pass fills whatever is bounded, such as the records of check mode.
  const before = heapAfter(200_000);
  const growth = heapAfter(200_000) - before;
  later.cancel();
  assert.ok(growth < 800_000, `the heap grew by ${growth} bytes`);
});

test('wildcards receive from everyone, and tags select', alone, () => {
  if (rank !== size - 1) {
    world.send(Int32Array.of(rank), size - 1, { tag: 1 });
    world.ssend(Int32Array.of(-rank - 1), size - 1, { tag: 2 });
    return;
  }
  const room = new Int32Array(1);
  for (const [tag, expected] of [
    [2, (source) => -source - 1],
    [ANY_TAG, (source) => source],
  ]) {
    const sources = Array.from({ length: size - 1 }, () => {
      const { source } = world.recv(room, ANY_SOURCE, { tag });
      assert.equal(room[0], expected(source));
      return source;
    });
    assert.equal(new Set(sources).size, size - 1);
  }
});

test('sendrecv works on one buffer, in both forms', async () => {
  const data = filled(Float64Array, 50_000, rank);
  world.sendrecv(data, next, data, previous);
  assert.deepEqual(data, filled(Float64Array, 50_000, previous));
  assert.equal((await world.isendrecv(data, previous, data, next)).source, next);
  assert.deepEqual(data, filled(Float64Array, 50_000, rank));
});

test('a synchronous send waits for its receive', () => {
  const sent = world.issend(Int8Array.of(1), next);
  assert.equal(sent.test(), false);
  world.barrier();
  world.recv(new Int8Array(1), previous);
  sent.wait();
  assert.equal(sent.test(), true);
});

test('PROC_NULL does nothing', async () => {
  const room = Int8Array.of(9);
  const none = { source: PROC_NULL, tag: ANY_TAG, count: 0 };
  world.send(room, PROC_NULL);
  assert.deepEqual(world.recv(room, PROC_NULL), none);
  assert.deepEqual(await world.irecv(room, PROC_NULL), none);
  assert.deepEqual(world.probe(PROC_NULL), none);
  assert.deepEqual(world.mprobe(PROC_NULL).recv(room), none);
  assert.deepEqual(await world.mprobe(PROC_NULL).irecv(room), none);
  assert.deepEqual(world.recvInit(room, PROC_NULL).start().wait(), none);
  assert.equal(room[0], 9);
});

test('a message that is too long throws and writes nothing past the buffer', async () => {
  const receives = [
    (room) => world.recv(room, previous),
    (room) => world.irecv(room, previous).wait(),
    (room) => world.irecv(room, previous),
  ];
  for (const length of [4, 1000, 10_000, 300_000]) {
    for (const receive of receives) {
      const memory = new Int32Array(length);
      const sent = world.isend(new Int32Array(length).fill(1), next);
      await assert.rejects(async () => receive(memory.subarray(0, length / 2)), truncated);
      sent.wait();
      assert.equal(memory.indexOf(1, length / 2), -1);
    }
  }
});

test('a message to oneself that is too long for a posted receive throws', () => {
  for (const length of [2, 7, 100, 128, 129]) {
    const [data, room] = [new Float64Array(length), new Float64Array(length - 1)];
    assert.throws(() => world.sendrecv(data, rank, room, rank), truncated);
    const received = world.irecv(room, rank);
    world.send(data, rank);
    assert.throws(() => received.wait(), truncated);
    const repeated = world.sendInit(data, rank);
    for (const value of [1, 2]) {
      const [cut, whole] = [world.irecv(room, rank), world.irecv(new Float64Array(length), rank)];
      repeated.start().wait();
      assert.throws(() => cut.wait(), truncated);
      data.fill(value);
      repeated.start().wait();
      assert.equal(whole.wait().count, length);
    }
    const copy = new Float64Array(length);
    waitAll([world.irecv(copy, rank), repeated.start()]);
    assert.deepEqual(copy, data);
    repeated.free();
  }
});

test('bytes that are no whole number of elements are reported', { skip: mismatchUnderCheck }, () => {
  const receives = [
    (comm, room, source) => comm.recv(room, source),
    (comm, room, source) => comm.irecv(room, source).wait(),
    (comm, room, source) => comm.recvInit(room, source).start().wait(),
    (comm, room, source) => comm.mprobe(source).recv(room),
    (comm, room, source) => comm.sendrecv(new Uint8Array(0), PROC_NULL, room, source),
  ];
  const rooms = [
    new Float64Array(2),
    types.float64.contiguous(2).over(new Float64Array(4)),
    types.float64.hindexed([2], [8]).over(new Float64Array(4), { count: 1 }),
    types.float64.vector(2, 1, 2).over(new Float64Array(3), { count: 1 }),
  ];
  for (const [dest, source] of [
    [next, previous],
    [rank, rank],
    [rank, ANY_SOURCE],
  ]) {
    world.barrier();
    for (const receive of receives) {
      for (const room of rooms) {
        const sent = world.isend(new Uint8Array(12), dest);
        // Into a buffer with gaps, MPICH 4 calls it a truncation.
        const code = room === rooms.at(-1) ? /^MPI_ERR_(TYPE|TRUNCATE)$/ : 'MPI_ERR_TYPE';
        assert.throws(() => receive(world, room, source), { code });
        sent.wait();
      }
    }
  }
});

test('probes describe a message without taking it', async () => {
  assert.equal(world.tryProbe(), undefined);
  const awaited = world.iprobe(previous, { type: types.float64 });
  world.barrier();
  const sent = world.isend(new Float64Array(3), next, { tag: 8 });
  assert.deepEqual(await awaited, { source: previous, tag: 8, count: 3 });
  assert.deepEqual(world.probe(), { source: previous, tag: 8, count: 24 });
  assert.equal(world.tryProbe(previous, { tag: 9 }), undefined);
  world.recv(new Float64Array(3));
  sent.wait();
});

test('a matched probe claims its message', async () => {
  const sent = [1, 2].map((value) => world.isend(Int32Array.of(value, value), next));
  const first = world.mprobe(previous, { type: types.int32 });
  const second = await world.improbe(previous);
  assert.equal(world.tryMprobe(), undefined);
  const room = new Int32Array(first.count);
  assert.throws(() => second.recv(new Int32Array(1)), /at least 2 for the length of buf/);
  await second.irecv(room);
  assert.deepEqual([...room], [2, 2]);
  assert.equal(first.recv(room).count, 2);
  assert.deepEqual([...room], [1, 1]);
  assert.throws(() => first.recv(room), /already been received/);
  waitAll(sent);
});

test('persistent requests run many times, also after a failure', async () => {
  const [data, room] = [new Int32Array(1), new Int32Array(1)];
  const pair = [world.recvInit(room, previous), world.ssendInit(data, next)];
  const long = world.isend(new Int32Array(2), next);
  assert.throws(() => pair[0].start().wait(), truncated);
  long.wait();
  for (let round = 0; round < 6; round++) {
    data[0] = 10 * round + rank;
    startAll(pair);
    assert.throws(() => pair[0].start(), /still under way/);
    const [status] = round % 2 ? waitAll(pair) : await Promise.all(pair);
    assert.deepEqual([status.source, room[0]], [previous, 10 * round + previous]);
  }
  for (const request of pair) request.free();
  assert.throws(() => pair[1].start(), /freed/);
});

test('waitAny returns each completion once', () => {
  const receives = [0, 1, 2].map((tag) => world.irecv(new Int8Array(1), previous, { tag }));
  for (const tag of [2, 0, 1]) {
    world.send(new Int8Array(1), next, { tag });
    assert.deepEqual(waitAny(receives), { index: tag, value: { source: previous, tag, count: 1 } });
    world.barrier();
  }
  assert.throws(() => waitAny(receives), RangeError);
});

test('thousands of requests complete, with buffers that only they hold', async () => {
  const count = 3000;
  const sent = Array.from({ length: count }, (_, i) =>
    world.isend(new Int32Array(i % 50 ? 1 : 9000).fill(i), next),
  );
  gc();
  const rooms = Array.from({ length: count }, (_, i) => new Int32Array(i % 50 ? 1 : 9000));
  await Promise.all([...sent, ...rooms.map((room) => world.irecv(room, previous))]);
  assert.ok(rooms.every((room, i) => room.at(-1) === i));
});

test('cancel and signals take a receive back, and lose no message', async () => {
  const room = new Int32Array(1);
  const cancelled = world.irecv(room, previous);
  assert.equal(cancelled.cancel(), true);
  assert.throws(() => cancelled.wait(), { name: 'AbortError' });
  const timeout = () => ({ signal: AbortSignal.timeout(10) });
  await assert.rejects(async () => world.irecv(room, previous, timeout()), { name: 'TimeoutError' });
  await assert.rejects(async () => world.iprobe(previous, timeout()), { name: 'TimeoutError' });
  await assert.rejects(async () => world.isendrecv(room, PROC_NULL, room, previous, timeout()), {
    name: 'TimeoutError',
  });
  world.barrier();
  const sent = world.issend(Int32Array.of(5), next, timeout());
  await assert.rejects(async () => sent, { name: 'TimeoutError' });
  world.barrier();
  world.probe(previous);
  await assert.rejects(
    async () => world.irecv(room, previous, { signal: AbortSignal.abort(new Error('no')) }),
    /no/,
  );
  const matched = world.irecv(room, previous);
  assert.equal(matched.cancel(), false);
  await matched;
  assert.equal(room[0], 5);
});

test('timers fire while requests that are always ready are awaited', async () => {
  let fired = false;
  sleep(5).then(() => {
    fired = true;
  });
  const alone = self();
  const room = new Int8Array(1);
  let rounds = 0;
  for (; !fired && rounds < 5e6; rounds++)
    await Promise.all([alone.irecv(room, 0), alone.isend(new Int8Array(1), 0)]);
  assert.ok(fired, `no timer in ${rounds} rounds`);
});

test('a request that nobody awaits moves while the event loop idles', async () => {
  const requests = [
    world.irecv(new Uint8Array(1 << 22), previous),
    world.isend(new Uint8Array(1 << 22), next),
  ];
  while (!requests.every((request) => request.done)) await sleep(5);
  assert.equal(requests[0].wait().count, 1 << 22);
});

test('dup and split keep messages apart', () => {
  const twin = world.dup();
  const sent = twin.isend(Int8Array.of(1), next);
  twin.probe(previous);
  assert.equal(world.tryProbe(), undefined);
  const received = twin.irecv(new Int8Array(1));
  twin.free();
  twin.free();
  waitAll([sent, received]);
  assert.throws(() => twin.barrier(), /Communicator has been freed/);

  const half = world.split(rank % 2, { key: -rank });
  const members = Array.from({ length: size }, (_, i) => size - 1 - i).filter((i) => i % 2 === rank % 2);
  assert.deepEqual([...half.allgather(rank)], members);
  half.free();
  const rest = world.split(rank === 0 ? undefined : 1);
  assert.equal(rest?.size, rank === 0 ? undefined : size - 1);
  rest?.free();
});
