import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Keyval, library, PROC_NULL, types, Window } from 'mpi4node';
import { skip, test, world } from '../harness/index.js';
import { KINDS, NUMBER_TYPES, oneHost } from './kinds.js';

const { rank, size } = world;
const last = size - 1;
const next = (rank + 1) % size;
const previous = (rank + last) % size;
const ranks = Array.from({ length: size }, (_, i) => i);
const noEpoch = { code: 'MPI_ERR_RMA_SYNC' };

/** Runs `access` on every rank under lockAll, and makes its writes visible. */
function passively(win, access) {
  world.barrier();
  win.withLockAll(access);
  world.barrier();
  win.withLock(rank, () => win.sync());
}

const EPOCHS = {
  fence: (win, access) => win.withFence(access),
  lockAll: passively,
  lock(win, access) {
    world.barrier();
    win.withLock(next, access);
    passively(win, () => {});
  },
  start(win, access) {
    win.post(win.group.include([previous]));
    win.start(win.group.include([next]));
    access();
    win.complete();
    if (rank % 2) win.wait();
    else while (!win.test());
  },
};

for (const [kind, make] of Object.entries(KINDS)) {
  test(`${kind}: put, get and accumulate in every epoch, with odd sizes that differ by rank`, () => {
    const lengthOf = (of) => (of === 1 ? 0 : 3 + 2 * of);
    const { win, local, at } = make(types.int16, lengthOf(rank));
    assert.deepEqual(local, new Int16Array(lengthOf(rank)));
    for (const [round, epoch] of Object.values(EPOCHS).entries()) {
      const data = (of, factor = 1) =>
        new Int16Array(lengthOf(of)).map((_, i) => factor * (100 * round + 10 * of + i));
      const [seen, earlier] = [data(next, 0), data(next, 0)];
      epoch(win, () => win.put(data(next), next, 0, at(next)));
      assert.deepEqual(local, data(rank));
      epoch(win, () => win.accumulate(data(next), next, 0, 'sum', at(next)));
      epoch(win, () => win.getAccumulate(data(next), earlier, next, 0, 'sum', at(next)));
      epoch(win, () => win.get(seen, next, 0, at(next)));
      assert.deepEqual([earlier, seen], [data(next, 2), data(next, 3)]);
    }
    win.free();
  });

  test(`${kind}: atomics lose no update, on every element type`, () => {
    for (const type of NUMBER_TYPES) {
      const of = type.name.endsWith('int64') ? BigInt : Number;
      const { win, local, at } = make(type, 3);
      const high = type.name.startsWith('uint') ? of(2n ** BigInt(8 * type.size) - 2n) : of(100);
      const tickets = [];
      passively(win, () => {
        for (let i = 0; i < 8; i++) {
          tickets.push(Number(win.fetchAndOp(1, last, 1, 'sum', at(last))));
          let [expected, found] = [undefined, of(0)];
          while (found !== expected) {
            expected = found;
            found = win.compareAndSwap(expected, expected + of(1), last, 2, at(last));
          }
        }
        win.fetchAndOp(rank === 0 ? high : 1, last, 0, 'max', at(last));
      });
      assert.equal(new Set(world.allgather(Int32Array.from(tickets))).size, 8 * size, type.name);
      if (rank === last) assert.deepEqual([...local], [high, of(8 * size), of(8 * size)], type.name);
      win.free();
    }
  });

  test(`${kind}: requests complete, and flushes of every form`, async () => {
    const { win, local, at } = make(types.float64, 50_000);
    const [ones, room] = [new Float64Array(50_000).fill(1), new Float64Array(50_000)];
    await win.withLockAll(async () => {
      await win.rput(ones, next, 0, at(next));
      win.flush(next);
      win.raccumulate(ones, next, 0, 'sum', at(next)).wait();
      win.flushAll();
      await win.rgetAccumulate(ones, room, next, 0, 'sum', at(next));
      assert.equal(room.at(-1), 2);
      win.flush(next);
      await win.rget(room, next, 0, at(next));
      assert.equal(room.at(-1), 3);
      for (const flush of [() => win.flushLocal(next), () => win.flushLocalAll()]) {
        win.getAccumulate(null, room.fill(0), next, 0, 'noOp', at(next));
        flush();
        assert.equal(room.at(-1), 3);
      }
      await win.rput(new Float64Array(0), next, 0, at(next));
      await win.rget(room, PROC_NULL);
    });
    passively(win, () => {});
    assert.ok(local.every((x) => x === 3));
    win.free();
  });

  test(`${kind}: an accumulate transposes`, () => {
    const { win, local, at } = make(types.float64, 12);
    const targetType = types.float64.vector(4, 1, 3).hvector(3, 1, 8);
    const rows = Float64Array.from({ length: 12 }, (_, i) => i);
    win.withFence(() => win.accumulate(rows, last, 0, 'sum', { targetType, ...at(last) }));
    if (rank === last)
      assert.deepEqual(
        [...local],
        [0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11].map((x) => x * size),
      );
    const sparse = new Float64Array(6);
    const everyOther = types.float64.vector(3, 1, 2).over(sparse, { count: 1 });
    win.withFence(() => win.get(everyOther, last, 3, at(last)));
    assert.deepEqual([...sparse], [size, 0, 5 * size, 0, 9 * size, 0]);
    win.free();
  });

  test(`${kind}: a target that idles in its event loop serves operations`, async () => {
    if (size === 1) skip('needs two ranks');
    const { win, local, at } = make(types.int32, 1);
    world.barrier();
    if (rank === 0) win.withLock(last, () => win.put(Int32Array.of(7), last, 0, at(last)));
    else if (rank === last) for (let i = 0; local[0] !== 7; i++) await sleep(20, assert.ok(i < 250));
    world.barrier();
    win.free();
  });

  test(`${kind}: access outside an epoch or the target's window throws`, () => {
    const { win, local, at } = make(types.int32, 2 + rank);
    const one = Int32Array.of(1);
    for (const call of [
      () => win.put(one, next, 0, at(next)),
      () => win.fetchAndOp(1, next, 0, 'sum', at(next)),
      () => win.flush(next),
      () => win.unlock(next),
      () => win.unlockAll(),
      () => win.complete(),
      () => win.wait(),
    ]) {
      assert.throws(call, noEpoch);
    }
    win.withLock(
      next,
      () => {
        const put = (buf, offset, more) => () => win.put(buf, next, offset, { ...at(next), ...more });
        for (const call of [() => win.lock(next), () => win.lockAll(), () => win.fence()])
          assert.throws(call, noEpoch);
        if (size > 1) assert.throws(() => win.get(one, rank, 0, at(rank)), noEpoch);
        for (const offset of [2 + next, -1, 0.5, 2 ** 53]) assert.throws(put(one, offset), RangeError);
        assert.throws(() => win.put(one, next, 2 + next, at(next)), /within the \d+ bytes of rank/);
        assert.throws(put(new Int32Array(2), 0, { targetType: types.int32.vector(2, 1, -1) }), RangeError);
        assert.throws(put(new Int32Array(2), 0, { targetType: types.int32.vector(2, 1, 0) }), /overlap/);
        assert.throws(put(one, 0, { targetCount: 2 }), /targetCount/);
        assert.throws(put(new Float32Array(1), 0), /int32 elements for buf/);
        assert.throws(() => win.put(one, size), /for rank/);
        assert.throws(() => win.accumulate(one, next, 0, Math.max, at(next)), /for op/);
        assert.throws(() => win.fetchAndOp(0.5, next, 0, 'sum', at(next)), /for value/);
      },
      { shared: true },
    );
    world.barrier();
    assert.ok(local.every((x) => x === 0));
    win.free();
  });
}

test('atomics in a fence epoch deliver to out', () => {
  const win = Window.allocate(world, types.float64, 2);
  const [added, swapped] = [Float64Array.of(-1), Float64Array.of(-1)];
  win.fence({ assert: 'noPrecede' });
  assert.throws(() => win.fetchAndOp(1, 0, 0, 'sum'), /pass {out}/);
  assert.throws(() => win.rget(added, 0), noEpoch);
  win.fetchAndOp(1, last, 0, 'sum', { out: added });
  win.compareAndSwap(0, 2.5, last, 1, { out: swapped });
  assert.throws(() => win.lock(0), noEpoch);
  assert.throws(() => win.fence({ assert: 'noCheck' }), /for assert/);
  win.fence({ assert: ['noStore', 'noSucceed'] });
  assert.deepEqual([...world.allgather(added).sort()], ranks);
  assert.equal(world.allreduce(swapped[0], 'sum'), 2.5 * last);
  assert.throws(() => win.get(added, 0), noEpoch);
  win.free();
});

test('records and pairs go through windows', () => {
  const Point = types.record({ id: types.int8, x: types.float64 });
  const points = Window.allocate(world, Point, 2);
  const best = Window.create(world, types.int32Int.array(1));
  const [point, pair] = [Point.array(1), types.int32Int.array(1)];
  point.set(0, { id: rank, x: 0.5 });
  pair.set(0, { value: rank + 1, index: 10 + rank });
  points.withFence(() => points.put(point, next, 1));
  best.withFence(() => best.accumulate(pair, 0, 0, 'maxloc'));
  assert.deepEqual({ ...points.local.get(1) }, { id: previous, x: 0.5 });
  if (rank === 0) assert.deepEqual({ ...best.local.get(0) }, { value: size, index: 10 + last });
  points.free();
  best.free();
});

test('a padded pair is accumulated, or refused where MPI would abort', () => {
  const win = Window.allocate(world, types.float64Int, 1);
  const pair = types.float64Int.array(1);
  pair.set(0, { value: 1, index: 4 });
  const accumulate = () => win.withFence(() => win.accumulate(pair, next, 0, 'maxloc'));
  if (library().vendor === 'Open MPI') assert.throws(accumulate, /Use float32Int/);
  else assert.equal(accumulate() ?? win.local.get(0).index, 4);
  win.free();
});

test('10,000 puts from temporaries survive garbage collection', () => {
  for (const epoch of [EPOCHS.fence, EPOCHS.lockAll]) {
    const win = Window.create(world, new Int32Array(10_000));
    epoch(win, () => {
      for (let i = 0; i < 10_000; i++) {
        win.put(Int32Array.of(i + 1), next, i);
        if (i % 2500 === 0) gc();
      }
    });
    assert.ok(win.local.every((x, i) => x === i + 1));
    win.free();
  }
});

test('an exclusive lock protects a read, change and write', () => {
  const win = Window.allocate(world, types.int32, rank === last ? 1 : 0);
  const cell = new Int32Array(1);
  for (let i = 0; i < 30; i++) {
    win.withLock(last, () => {
      win.get(cell, last);
      win.flush(last);
      cell[0]++;
      win.put(cell, last);
    });
  }
  passively(win, () => {});
  if (rank === last) assert.equal(win.local[0], 30 * size);
  win.free();
});

test('all ranks append to one linked list in a dynamic window', () => {
  const win = Window.dynamic(world);
  // A node is the next node's rank plus one, that node's address, and a value.
  const nodeAt = (address) => ({ region: { address, byteLength: 24 } });
  const attach = (value) => win.attach(BigInt64Array.of(0n, 0n, BigInt(value))).address;
  const head = { rank: 0, address: world.objects.bcast(rank === 0 && attach(-1)) };
  const read = (node, field) => win.fetchAndOp(0n, node.rank, field, 'noOp', nodeAt(node.address));
  const follow = (node, link) => {
    let address = 0n;
    for (; address === 0n; win.sync()) address = read(node, 1);
    return { rank: Number(link) - 1, address };
  };
  const COUNT = size > 3 ? 15 : 80;
  passively(win, () => {
    let tail = head;
    for (let i = 0; i < COUNT; i++) {
      const address = attach(rank * COUNT + i);
      const append = () => win.compareAndSwap(0n, BigInt(rank + 1), tail.rank, 0, nodeAt(tail.address));
      for (let link = append(); link !== 0n; link = append()) tail = follow(tail, link);
      win.fetchAndOp(address, tail.rank, 1, 'replace', nodeAt(tail.address));
      tail = { rank, address };
    }
  });
  gc();
  passively(win, () => {
    if (rank !== last) return;
    const values = new Set();
    for (let node = head; read(node, 0) !== 0n; values.add(read(node, 2))) node = follow(node, read(node, 0));
    assert.equal(values.size, COUNT * size);
  });
  win.free();
});

test('a region that is stale, made up or enlarged is refused at the origin', () => {
  const [win, other] = [Window.dynamic(world), Window.dynamic(world)];
  const memory = new Float64Array(8);
  const [gone, kept] = [memory.subarray(0, 2), memory.subarray(2, 4)];
  const first = win.attach(gone);
  win.detach(gone);
  // The second takes the first one's place in the table.
  const mine = [first, win.attach(kept), other.attach(memory.subarray(6))];
  const [stale, live, foreign] = world.objects.allgather(mine)[next];
  const ones = Float64Array.of(1, 1);
  const refuseAll = () => {
    const madeUp = [0n, 1n, live.address + 1n, live.address + 2n ** 16n, 2n ** 52n].map((address) => ({
      address,
      byteLength: 16,
    }));
    for (const region of [stale, foreign, ...madeUp]) {
      assert.throws(() => win.put(ones, next, 0, { region }), /has been detached or never was/);
      assert.throws(() => win.get(ones, next, 0, { region }), /has been detached or never was/);
      assert.throws(() => win.fetchAndOp(1, next, 0, 'sum', { region, out: ones }), RangeError);
    }
    assert.throws(
      () => win.put(ones, next, 2, { region: { ...live, byteLength: 32 } }),
      /the 16 attached bytes/,
    );
    win.accumulate(ones, next, 0, 'sum', { region: live });
  };
  win.withFence(refuseAll);
  passively(win, refuseAll);
  win.post(world.group.include([previous]));
  win.start(world.group.include([next]));
  refuseAll();
  win.complete();
  win.wait();
  assert.deepEqual([...memory], [0, 0, 3, 3, 0, 0, 0, 0]);
  world.barrier();

  // A flush ends the use of a region, also in the middle of an epoch.
  win.withLockAll(() => {
    win.put(ones, next, 0, { region: live });
    win.flush(next);
    assert.equal(win.fetchAndOp(1, next, 0, 'sum', { region: live }), 1);
    world.barrier();
    win.detach(kept);
    world.barrier();
    assert.throws(() => win.put(ones, next, 0, { region: live }), /has been detached/);
  });
  win.free();
  other.free();
});

test('detached memory is held until the operations under way have ended', async () => {
  const win = Window.dynamic(world);
  const data = new Uint8Array(2 ** 20).fill(7);
  const watched = new WeakRef(new Uint8Array(data.length));
  const region = world.objects.allgather(win.attach(watched.deref()))[next];
  const isHeld = async () => {
    await new Promise(setImmediate);
    gc();
    return watched.deref() !== undefined;
  };
  win.lockAll();
  win.put(data, next, 0, { region });
  world.barrier();
  win.detach(watched.deref());
  const heldInUse = await isHeld();
  world.barrier();
  win.unlockAll();
  world.barrier();
  win.attach(new Uint8Array(1));
  assert.deepEqual([heldInUse, await isHeld()], [true, false]);
  win.free();
});

test('an origin that never flushes keeps few detached arrays', async () => {
  const win = Window.dynamic(world);
  const room = new Float64Array(1);
  const watched = [];
  const read = async (value) => {
    const array = Float64Array.of(value);
    watched.push(new WeakRef(array));
    await win.rget(room, next, 0, { region: world.objects.allgather(win.attach(array))[next] });
    assert.equal(room[0], value);
    world.barrier();
    win.detach(array);
  };
  win.lockAll();
  for (let i = 0; i < 40; i++) await read(i);
  await new Promise(setImmediate);
  gc();
  const held = watched.filter((array) => array.deref() !== undefined).length;
  win.unlockAll();
  win.free();
  assert.ok(held <= 12, `${held} arrays are held`);
});

test('attach and detach check their arrays', () => {
  const win = Window.dynamic(world);
  const array = new Float64Array(4);
  const region = win.attach(array);
  assert.equal(region.byteLength, 32);
  assert.throws(() => win.attach(array.subarray(1)), /not yet attached/);
  win.withLockAll(() => {
    assert.throws(() => win.put(array, rank), /for region/);
    if (size > 1) assert.throws(() => win.put(array, next, 0, { region }), /which attached the region/);
  });
  win.detach(array);
  assert.throws(() => win.detach(array), /has been attached/);
  win.attach(array.subarray(1));
  win.free();
});

test('a shared window is one memory, and only on one host', () => {
  if (!oneHost) return assert.throws(() => Window.allocateShared(world, types.int32, 1), /on one host/);
  const win = Window.allocateShared(world, types.int8, rank + 1);
  const theirs = win.sharedQuery(next).fill(rank + 1);
  passively(win, () => {});
  assert.deepEqual(win.local, new Int8Array(rank + 1).fill(previous + 1));
  const view = win.local.subarray(0, 1);
  win.free();
  assert.deepEqual([theirs.length, view.length, win.local.length], [0, 0, 0]);
  assert.throws(() => win.fence(), /Window has been freed/);
});

test('free waits for no rank and drops its locks', () => {
  const win = Window.allocate(world, types.int32, 1);
  if (rank === 0) {
    win.lock(last);
    win.put(Int32Array.of(5), last);
    win.free();
  }
  Window.allocate(world, types.int32, 1).free();
  if (rank !== 0)
    assert.equal(
      win.withLock(last, () => win.fetchAndOp(0, last, 0, 'noOp')),
      5,
    );
  win.free();
});

test('memory that was transferred away stays mapped', () => {
  if (!ArrayBuffer.prototype.transfer) skip('needs ArrayBuffer.transfer');
  const win = Window.allocate(world, types.int32, 1 << 20);
  const stolen = new Int32Array(win.local.fill(3).buffer.transfer());
  win.free();
  Window.allocate(world, types.int32, 1 << 20).free();
  assert.equal(stolen.at(-1), 3);
});

test('a scope closes its epoch when its function throws or rejects', async () => {
  const win = Window.allocate(world, types.int32, 1);
  const fail = () => {
    throw new Error('inside');
  };
  assert.throws(() => win.withLock(0, fail), /inside/);
  await assert.rejects(
    win.withLockAll(async () => fail(await sleep(1))),
    /inside/,
  );
  world.barrier();
  const fenced = () =>
    win.withFence(() => {
      win.put(Int32Array.of(4), next);
      if (rank === last) fail();
    });
  if (rank === last) assert.throws(fenced, /inside/);
  else fenced();
  world.barrier();
  assert.equal(win.local[0], 4);
  win.free();
});

test("one rank's bad request throws on every rank", () => {
  const odd = (good, bad) => (rank === last ? bad : good);
  assert.throws(() => Window.allocate(world, types.int32, odd(1, -1)), /for length/);
  assert.throws(() => Window.create(world, odd(new Int8Array(1), [1])), /for array/);
  assert.throws(() => Window.allocate(world, types.float64, odd(1, 2 ** 46)), /for length|no memory/);
  if (size > 1)
    assert.throws(() => Window.allocate(world, odd(types.int32, types.float32), 1), /ask for the same/);
});

test('a window describes itself', () => {
  const win = Window.allocate(world, types.float32, 3, { info: { accumulate_ordering: 'none' } });
  assert.deepEqual(
    [win.flavor, win.byteLength, win.displacementUnit, win.rank, win.group.size],
    ['allocate', 12, 4, rank, size],
  );
  assert.equal(win.comm, world);
  win.name = 'grid';
  win.info = { note: 'x' };
  assert.deepEqual([win.name, win.info.accumulate_ordering, win.info.note], ['grid', 'none', 'x']);
  const heard = [];
  win.errorHandler = (error, source) => heard.push(error.code, source === win);
  assert.throws(() => win.sharedQuery(0), /allocateShared/);
  assert.throws(() => win.unlock(0), noEpoch);
  win.attributes.set(Keyval.create({ delete: (value) => heard.push(value) }), 'deleted');
  assert.equal(Window.fromFortran(win.toFortran()), win);
  win.free();
  assert.deepEqual(heard, ['MPI_ERR_RMA_FLAVOR', true, 'MPI_ERR_RMA_SYNC', true, 'deleted']);
});

test("windows of freed communicators are released, and MPICH's limit throws", { timeout: 120_000 }, () => {
  if (library().vendor !== 'MPICH' || size > 2) skip('a limit of MPICH');
  for (let i = 0; i < 2100; i++) {
    const comm = world.dup();
    Window.dynamic(comm).free();
    comm.free();
  }
  const made = [];
  assert.throws(() => {
    while (made.length < 3000) made.push(Window.create(world, new Uint8Array(1)));
  }, /allows 2000/);
  for (const win of made) win.free();
  Window.dynamic(world).free();
});
