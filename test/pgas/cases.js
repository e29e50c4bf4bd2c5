// The PGAS tests. They run once with shared memory and once without.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Pgas, types, Window } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { scratch } from '../harness/plain.js';
import { forAll } from '../harness/samples.js';
import { NUMBER_TYPES, oneHost } from '../window/kinds.js';

const pgas = Pgas.create();
const { rank, size } = pgas;
const last = size - 1;
const next = (rank + 1) % size;
const previous = (rank + last) % size;
const ranks = Array.from({ length: size }, (_, i) => i);
const ramp = (length, from) => Int32Array.from({ length }, (_, i) => from + i);

test('it says which path it takes', () => {
  const direct = oneHost && process.env.MPI4NODE_SHARED_MEMORY !== '0';
  assert.equal(`${pgas}`, `Pgas(rank ${rank} of ${size}, ${direct ? 'shared memory' : 'RMA'})`);
  assert.equal(pgas.preferredKind, direct ? 'get' : 'put');
});

test('puts and gets reach every rank, at once and asynchronously', async () => {
  for (const length of [0, 1, 40, 100_000]) {
    const array = pgas.allocate(types.int32, size * length);
    for (const pe of ranks) array.put(ramp(length, rank * length), pe, rank * length);
    pgas.synchronizeAll();
    assert.deepEqual(array.local, ramp(size * length, 0));
    const room = new Int32Array(length);
    array.get(room, next, last * length);
    assert.deepEqual(room, ramp(length, last * length));
    pgas.synchronizeAll();

    await array.putAsync(ramp(length, 7), next);
    const token = array.getAsync(room, next);
    while (!token.probe());
    assert.deepEqual(room, ramp(length, 7));
    for (const finish of [() => pgas.syncToken().wait(), () => pgas.quiet()]) {
      array.getAsync(room.fill(0), next);
      finish();
      assert.deepEqual(room, ramp(length, 7));
    }
    array.free();
  }
});

test('records and spans are moved by element', () => {
  const Point = types.record({ id: types.int16, x: types.float64 });
  const [points, numbers] = [pgas.allocate(Point, 2), pgas.allocate(types.int32, 3)];
  points.store({ id: rank, x: 1.5 }, next, 1);
  numbers.put(types.int32.vector(3, 1, 2).over(ramp(5, 1)), next);
  pgas.synchronizeAll();
  assert.deepEqual({ ...points.local.get(1) }, { id: previous, x: 1.5 });
  assert.deepEqual({ ...points.load(next, 1) }, { id: rank, x: 1.5 });
  assert.deepEqual([...numbers.local], [1, 3, 5]);
  assert.throws(() => points.fetchAdd(1, 0, 0), /holds records/);
});

test('contended counters of every type lose no update', () => {
  for (const type of NUMBER_TYPES) {
    const of = type.name.endsWith('int64') ? BigInt : Number;
    const array = pgas.allocate(type, 3);
    const rounds = type.size === 1 ? 20 : 100;
    const tickets = Float64Array.from({ length: rounds }, () => Number(array.fetchAdd(1, last, 0)));
    for (let i = 0; i < 10; i++) {
      let seen;
      do seen = array.fetchAdd(0, 0, 1);
      while (array.compareAndSwap(seen, seen + of(1), 0, 1) !== seen);
    }
    const displaced = array.exchange(rank + 1, last, 2);
    pgas.synchronizeAll();
    assert.equal(new Set(world.allgather(tickets)).size, rounds * size, type.name);
    assert.deepEqual([array.load(last, 0), array.load(0, 1)], [of(rounds * size), of(10 * size)]);
    assert.equal(pgas.sumToAll(displaced) + array.load(last, 2), of((size * (size + 1)) / 2));
    array.free();
  }
});

test('adds and swaps on one counter exclude each other, and wrap around', () => {
  for (const [type, of, greatest] of [
    [types.int32, Number, 2 ** 31 - 1],
    [types.uint64, BigInt, 2n ** 64n - 1n],
  ]) {
    const array = pgas.allocate(type, 1);
    array.local[0] = greatest;
    pgas.synchronizeAll();
    let added = 0;
    for (let i = 0; i < 20; i++) {
      const [seen] = type.array(1).fill(array.fetchAdd(1, last, 0) + of(1));
      const [more] = type.array(1).fill(seen + of(1));
      added += array.compareAndSwap(seen, more, last, 0) === seen ? 2 : 1;
    }
    const [expected] = type.array(1).fill(greatest + of(pgas.sumToAll(added)));
    assert.equal(array.load(last, 0), expected);
    array.free();
  }
});

test('an asynchronous put never blocks on a target that is outside MPI', {
  skip: size < 2 && 'needs two ranks',
}, async () => {
  const array = pgas.allocate(types.int32, 4);
  const [asleep, wake] = [scratch('asleep'), scratch('wake')];
  const napUntil = (path) => {
    while (!existsSync(path)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  };
  // The first access may have to connect.
  array.put(ramp(4, 0), last);
  pgas.synchronizeAll();
  if (rank === last) {
    writeFileSync(asleep, '');
    napUntil(wake);
  } else if (rank === 0) {
    while (!existsSync(asleep)) await sleep(2);
    const token = array.putAsync(ramp(4, 5), last);
    for (let i = 0; i < 1000; i++) token.probe();
    writeFileSync(wake, '');
  }
  pgas.synchronizeAll();
  if (rank === last) assert.deepEqual(array.local, ramp(4, 5));
  array.free();
});

test('a signal comes after its data', async () => {
  const [data, signals] = [pgas.allocate(types.int32, 3000), pgas.allocate(types.int64, 2)];
  for (let round = 1; round <= 60; round++) {
    data.putSignal(new Int32Array(3000).fill(round), next, 0, signals, 0, round);
    const seen = round % 2 ? signals.waitUntil(0, '>=', round) : await signals.waitUntilAsync(0, '==', round);
    assert.deepEqual([seen, data.local[0], data.local[2999]], [BigInt(round), round, round]);
    signals.add(1, previous, 1);
    signals.waitUntil(1, '>', round - 1);
  }
  await assert.rejects(async () => signals.waitUntilAsync(0, '<', 0, { signal: AbortSignal.timeout(5) }), {
    name: 'TimeoutError',
  });
});

test('short puts and gets keep every bit of every type', () => {
  // As floats of either size, these are signalling NaNs.
  const bits = Uint32Array.from({ length: 8 }, (_, i) => (i % 2 ? 0x7ff00000 : 0x7f800001) + i);
  for (const type of NUMBER_TYPES) {
    const data = new type.ArrayType(bits.buffer).subarray(0, 4);
    const [array, back] = [pgas.allocate(type, 5), type.array(4)];
    for (let i = 0; i < 300; i++) array.put(data, next, 1);
    array.get(back, next, 1);
    assert.deepEqual(new Uint8Array(back.buffer), new Uint8Array(bits.buffer, 0, back.byteLength), type.name);
    array.free();
  }
});

test('each comparison waits for what it says, and a NaN only differs', () => {
  const array = pgas.allocate(types.float64, 2);
  array.local.set([5, NaN]);
  const holds = (i, comparison, value) => {
    const request = array.waitUntilAsync(i, comparison, value);
    return request.test() || !request.cancel();
  };
  const truths = {
    '==': [0, 1, 0],
    '!=': [1, 0, 1],
    '<': [0, 0, 1],
    '<=': [0, 1, 1],
    '>': [1, 0, 0],
    '>=': [1, 1, 0],
  };
  for (const [comparison, expected] of Object.entries(truths)) {
    for (const k of [0, 1, 2])
      assert.equal(holds(0, comparison, 4 + k), expected[k] === 1, `5 ${comparison} ${4 + k}`);
    assert.equal(holds(1, comparison, 5), comparison === '!=');
  }
  array.free();
});

test('a signal replaces whatever its element held', () => {
  const [data, signals] = [pgas.allocate(types.int8, 1), pgas.allocate(types.int32, 2)];
  for (const [i, held, value] of [
    [0, 0, 5],
    [1, 0, 5],
    [1, 5, 6],
    [1, -3, 7],
    [0, 7, 0],
  ]) {
    signals.local[i] = held;
    pgas.synchronizeAll();
    data.putSignal(Int8Array.of(1), next, 0, signals, i, value);
    pgas.synchronizeAll();
    assert.equal(signals.local[i], value);
  }
});

test('a loop of loads sees a remote store', () => {
  const flag = pgas.allocate(types.float64, 1);
  if (rank === last) flag.store(0.5, 0, 0);
  while (flag.load(0, 0) === 0);
  assert.equal(flag.load(0, 0), 0.5);
});

test('a lock excludes, and is released when its function throws or it is freed', async () => {
  const [lock, counter] = [pgas.createLock(), pgas.allocate(types.int32, 1)];
  const increment = () => counter.store(counter.load(last, 0) + 1, last, 0);
  for (let i = 0; i < 50; i++) lock.with(increment);
  await lock.with(async () => increment(await null));
  assert.throws(() => lock.with(() => lock.lock()), /already holds/);
  assert.throws(() => lock.unlock(), /does not hold/);
  pgas.synchronizeAll();
  assert.equal(counter.load(last, 0), 51 * size);
  const won = lock.tryLock();
  assert.equal(pgas.sumToAll(won ? 1 : 0), 1);
  if (!won) lock.lock();
  lock.free();
});

test('async users of a lock queue, on one rank as between ranks', async () => {
  const [lock, other, counter] = [pgas.createLock(), pgas.createLock(), pgas.allocate(types.int32, 1)];
  const order = [];
  const users = [0, 1, 2, 3].map((i) =>
    lock.with(async () => {
      const seen = counter.load(last, 0);
      await sleep(1);
      counter.store(seen + 1, last, 0);
      order.push(i);
      assert.throws(() => lock.with(async () => {}), /already holds the lock/);
      if (i === 1) throw new Error('second');
      return i;
    }),
  );
  assert.throws(() => lock.with(() => {}), /pass an async function/);
  const results = await Promise.allSettled(users);
  assert.deepEqual(
    results.map(({ value, reason }) => value ?? reason.message),
    [0, 'second', 2, 3],
  );
  assert.deepEqual(order, [0, 1, 2, 3]);
  pgas.synchronizeAll();
  assert.equal(counter.load(last, 0), 4 * size);

  // Waiting for one lock must not keep this rank from finishing with another.
  await Promise.all(
    (rank % 2 ? [lock, other] : [other, lock]).map((each) => each.with(async () => sleep(5))),
  );
  pgas.synchronizeAll();
  if (rank === 0) lock.lock();
  pgas.synchronizeAll();
  const late =
    rank === 0
      ? []
      : [0, 1].map(() =>
          assert.rejects(
            lock.with(async () => {}),
            /PgasLock has been freed/,
          ),
        );
  pgas.synchronizeAll();
  lock.free();
  await Promise.all(late);
  other.free();
});

test('a lock is granted in the order of asking', { skip: size < 3 && 'needs two waiters' }, async () => {
  const [lock, tickets] = [pgas.createLock(), pgas.allocate(types.int32, 1)];
  if (rank === 0) lock.lock();
  pgas.synchronizeAll();
  await sleep(150 * (rank === 0 ? size : last - rank));
  if (rank === 0) lock.unlock();
  assert.equal(
    lock.with(() => tickets.fetchAdd(1, 0, 0)),
    last - rank,
  );
});

test('the heap hands out separate, zeroed arrays and reuses freed space', () => {
  const live = [];
  const steps = fc.tuple(fc.constantFrom(0, 1, 100, 5000, 300_000), fc.nat(5));
  let mark = 0;
  forAll(
    steps,
    ([length, victim]) => {
      const array = pgas.allocate(types.int32, length);
      assert.equal(
        array.local.findIndex((x) => x !== 0),
        -1,
      );
      live.push({ array, mark: ++mark });
      array.local.fill(mark);
      // Ranks free at different times.
      if (victim < live.length && (victim + rank) % 2 === 0) live[victim].array.free();
      if (live.length > 6) live.shift().array.free();
      for (const entry of live.filter(({ array }) => !array.freed))
        assert.equal(
          entry.array.local.findIndex((x) => x !== entry.mark),
          -1,
        );
    },
    { runs: 80 },
  );
  for (const { array } of live) array.free();
});

test('10,000 arrays live at once', { skip: size > 2 && 'slow on crowded cores' }, () => {
  const own = Pgas.create(world);
  const arrays = Array.from({ length: 10_000 }, () => own.allocate(types.int32, 100));
  for (let i = 0; i < arrays.length; i += 7) arrays[i].store(i, next, 99);
  own.synchronizeAll();
  assert.ok(arrays.every((array, i) => array.local[99] === (i % 7 ? 0 : i)));
  const view = arrays[0].local.subarray(1);
  assert.deepEqual([pgas.isPinned(view), pgas.isPinned(new Int32Array(1))], [true, false]);
  own.free();
  assert.deepEqual([view.length, pgas.isPinned(view)], [0, false]);
  assert.throws(() => arrays[1].load(0, 0), /freed/);
});

test('freed memory stays for the requests and windows that use it, and is not reused under them', async () => {
  const own = Pgas.create();
  const [source, inbox, exposed, target] = [0, 1, 2, 3].map(() => own.allocate(types.int32, 50_000));
  const sent = world.isend(source.local.fill(7), next);
  const unanswered = world.irecv(inbox.local, previous, { tag: 1 });
  const win = Window.create(world, exposed.local);
  const tokens = [own.broadcast(inbox, inbox, 0), target.putAsync(source, next)];
  own.free();
  assert.equal(unanswered.cancelled, true);
  const fresh = [0, 1, 2].map(() => pgas.allocate(types.int32, 50_000));
  const room = new Int32Array(50_000);
  await Promise.all([world.irecv(room, previous), sent, ...tokens]);
  win.withFence(() => win.put(room, next));
  win.free();
  await sleep(20);
  assert.ok(room.every((x) => x === 7));
  assert.ok(fresh.every((array) => array.local.every((x) => x === 0)));
});

test('a float32 signal compares as it was stored', () => {
  const signals = pgas.allocate(types.float32, 1);
  signals.store(0.7, next, 0);
  assert.equal(signals.waitUntil(0, '==', 0.7), Math.fround(0.7));
});

test('bad arguments throw, and different sizes throw on every rank', () => {
  if (size > 1)
    assert.throws(() => pgas.allocate(types.int32, rank === last ? 2 : 1), /rank 0 asks for 1 elements/);
  const array = pgas.allocate(types.int32, 2);
  assert.throws(() => array.put(new Int32Array(2), 0, 1), /for offset/);
  assert.throws(() => array.get(new Int32Array(3), 0), /at most 2 elements/);
  assert.throws(() => array.put(new Float32Array(1), 0), /int32 elements/);
  assert.throws(() => array.load(size, 0), /for pe/);
  assert.throws(() => array.store(1, 0, 2), /for i /);
  assert.throws(() => array.fetchAdd(2 ** 31, 0, 0), /for value/);
  assert.throws(() => array.waitUntil(0, '=>', 1), /for comparison/);
  assert.throws(() => array.putSignal(Int32Array.of(1), rank, 0, array, 5, 1), /for i /);
  assert.deepEqual([...array.local], [0, 0]);
});

test('shift, broadcast, allToAll and swap take both kinds of array', async () => {
  for (const length of [0, 3]) {
    const symmetric = pgas.allocate(types.int32, length);
    await pgas.shift(symmetric, ramp(length, rank), next, previous);
    assert.deepEqual(symmetric.local, ramp(length, previous));
    pgas.shift(symmetric, symmetric, rank, rank).wait();
    const room = new Int32Array(length);
    await pgas.broadcast(room, symmetric, last);
    assert.deepEqual(room, ramp(length, (2 * last) % size));
    const partner = (rank ^ 1) < size ? rank ^ 1 : rank;
    pgas.swap(symmetric, partner);
    assert.deepEqual(symmetric.local, ramp(length, (partner + last) % size));
  }
  const blocks = pgas.allocate(types.int32, size);
  pgas.allToAll(blocks, ramp(size, 10 * rank));
  await pgas.syncToken();
  assert.deepEqual(
    [...blocks.local],
    ranks.map((from) => 10 * from + rank),
  );
});

test('scatter and gather take any root, and uneven and zero sizes', () => {
  const mine = pgas.allocate(types.int32, size);
  const total = (size * last) / 2;
  for (const root of ranks) {
    pgas.scatter(mine, root, rank === root ? ramp(total, 1) : null, rank === root ? { sizes: ranks } : {});
    assert.deepEqual(mine.local.subarray(0, rank), ramp(rank, 1 + (rank * (rank - 1)) / 2));
    const all = new Int32Array(total);
    pgas.gather(all, root, mine.local.subarray(0, rank), rank === root ? { sizes: ranks } : {});
    if (rank === root) assert.deepEqual(all, ramp(total, 1));
    const even = new Int32Array(size * size);
    pgas.scatter(mine, root, ramp(size * size, 0));
    pgas.gather(even, root, mine);
    if (rank === root) assert.deepEqual(even, ramp(size * size, 0));
  }
});

test('reductions reach any root', () => {
  const at = (value) => (rank === last ? value : undefined);
  assert.deepEqual(
    [pgas.sum(1, last), pgas.min(rank, last), pgas.max(BigInt(rank), last)],
    [at(size), at(0), at(BigInt(last))],
  );
  assert.deepEqual([pgas.minToAll(-rank), pgas.maxToAll(rank === last ? NaN : 1)], [-last, NaN]);
  assert.deepEqual(
    pgas.maxloc(Math.min(rank, 1), 100 - rank, last),
    at({ value: Math.min(last, 1), location: 100 - last }),
  );
  assert.deepEqual(
    pgas.maxloc(2n ** 62n - BigInt(rank), -(2 ** 40) - rank, last),
    at({ value: 2n ** 62n, location: -(2 ** 40) }),
  );
  assert.deepEqual(
    pgas.maxloc(rank % 2 === 0 ? Number.NaN : Infinity, 9 - rank, last),
    at({ value: Number.NaN, location: 9 - (last - (last % 2)) }),
  );
  const array = pgas.allocate(types.int32, 1);
  for (const root of ranks) {
    array.local[0] = 1 << rank;
    assert.deepEqual([...pgas.sumToAll(array)], [2 ** size - 1]);
    let rounds = 0;
    pgas.parallelReduction((partner, active) => {
      rounds++;
      if (active) array.local[0] += array.load(partner, 0);
    }, root);
    assert.equal(rounds, Math.ceil(Math.log2(size)));
    if (rank === root) assert.equal(array.local[0], 2 ** size - 1);
  }
});
