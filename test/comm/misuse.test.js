import assert from 'node:assert/strict';
import { ANY_SOURCE, ANY_TAG, blockRange, init, library, Op, startAll, waitAll } from 'mpi4node';
import { skip, test, world } from '../harness/index.js';

const { rank, size } = world;
const ints = (length = 1) => new Int32Array(length);
const ones = () => Array(size).fill(1);

function detached() {
  const array = ints(4);
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

function refuses(Type, name, ...calls) {
  for (const call of calls) {
    assert.throws(call, (error) => error instanceof Type && error.message.includes(name), `${call}`);
  }
  assert.equal(world.allreduce(1, 'sum'), size);
  assert.equal(world.tryProbe(), undefined);
}

test('bad ranks', () => {
  for (const bad of [-1, -2, size, 0.5, NaN, 2 ** 32]) {
    refuses(
      RangeError,
      'for dest',
      () => world.send(ints(), bad),
      () => world.objects.isend(1, bad),
    );
    refuses(
      RangeError,
      'for source',
      () => world.irecv(ints(), bad),
      () => world.probe(bad),
      () => world.objects.recv(bad),
    );
    refuses(
      RangeError,
      'for root',
      () => world.bcast(ints(), { root: bad }),
      () => world.objects.gather(1, { root: bad }),
    );
    refuses(RangeError, 'for destinations[1]', () => world.exchange(ints(2), [0, bad]));
  }
  for (const stray of [Int8Array.of(0, -1), Int32Array.of(0, world.size), Float64Array.of(0, 2 ** 32)])
    refuses(RangeError, 'for destinations[1]', () => world.exchange(ints(2), stray));
  refuses(RangeError, 'for dest', () => world.send(ints(), ANY_SOURCE));
  refuses(
    TypeError,
    'for dest',
    () => world.send(ints()),
    () => world.send(ints(), '0'),
    () => world.send(ints(), 0n),
  );
});

test('bad tags and options', () => {
  for (const tag of [-1, 1.5, 2 ** 31]) {
    refuses(
      RangeError,
      'for tag',
      () => world.send(ints(), 0, { tag }),
      () => world.recv(ints(), 0, { tag }),
    );
    refuses(RangeError, 'for recvTag', () => world.sendrecv(ints(), 0, ints(), 0, { recvTag: tag }));
  }
  refuses(RangeError, 'for tag', () => world.objects.send(1, 0, { tag: ANY_TAG }));
  refuses(
    TypeError,
    'for options',
    () => world.send(ints(), 0, 5),
    () => world.bcast(ints(), 0),
    () => world.allreduce(ints(), 'sum', ints()),
  );
  refuses(
    TypeError,
    'for signal',
    () => world.irecv(ints(), 0, { signal: 5 }),
    () => world.ibarrier({ signal: {} }),
  );
  refuses(RangeError, 'for color', () => world.split(-1));
  refuses(
    TypeError,
    'for requests[0]',
    () => waitAll([Promise.resolve()]),
    () => startAll([world.ibarrier()]),
  );
  refuses(RangeError, 'for n', () => blockRange(-1, world));
});

test('bad buffers', () => {
  const resizable = new Int32Array(new ArrayBuffer(8, { maxByteLength: 16 }));
  const growable = new Int32Array(new SharedArrayBuffer(8, { maxByteLength: 16 }));
  const fakes = [Object.create(Int32Array.prototype), new Proxy(ints(), {})];
  for (const bad of [
    [1],
    'text',
    null,
    new ArrayBuffer(4),
    new DataView(new ArrayBuffer(4)),
    resizable,
    growable,
    detached(),
    ...fakes,
  ]) {
    refuses(
      TypeError,
      'for buf',
      () => world.send(bad, 0),
      () => world.irecv(bad),
      () => world.bcast(bad),
    );
  }
  refuses(
    TypeError,
    'for out',
    () => world.allreduce(ints(), 'sum', { out: new Float32Array(1) }),
    () => world.scan(1, 'sum', { out: ints() }),
  );
});

test('bad counts', () => {
  refuses(
    RangeError,
    'length of out',
    () => world.allgather(ints(2), { out: ints(1) }),
    () => world.allgatherv(ints(), { counts: ones(), out: ints(0) }),
  );
  refuses(
    RangeError,
    'length of buf',
    () => world.alltoallv(ints(size - 1), ones()),
    () => world.allgatherv(ints(2), { counts: ones() }),
  );
  refuses(
    RangeError,
    'length of buf',
    () => world.scatter(ints(size + 1), ints(), { root: rank }),
    () => world.reduceScatter(ints(size + 1), 'sum', { counts: ones() }),
  );
  refuses(RangeError, 'length of buf', () =>
    world.scatterv(ints(size), ints(), { root: rank, counts: ones(), displacements: Array(size).fill(size) }),
  );
  refuses(
    RangeError,
    'sendCounts',
    () => world.alltoallv(ints(9), Array(size).fill(-1)),
    () => world.alltoallv(ints(9), [...ones(), 1]),
  );
  refuses(RangeError, 'length of values', () => world.objects.alltoall([]));
  if (size === 1) return;
  refuses(RangeError, 'multiple', () => world.alltoall(ints(size + 1)));
  refuses(RangeError, 'overlap', () => world.allgatherv(ints(), { counts: ones(), displacements: ones() }));
});

test('bad ops and scalars', () => {
  refuses(RangeError, 'for op', ...['add', 'replace', 'toString'].map((op) => () => world.allreduce(1, op)));
  refuses(
    TypeError,
    'for op',
    () => world.allreduce(1),
    () => world.allreduce(1.5, 'band'),
    () => world.allreduce(true, 'sum'),
    () => world.allreduce(ints(), 'maxloc'),
  );
  refuses(RangeError, 'for x', () => world.allreduce(2n ** 63n, 'sum'));
  const op = Op.create(Math.max);
  op.free();
  refuses(TypeError, 'freed', () => world.allreduce(1, op));
});

test("an array's own properties cannot lie about its memory", () => {
  const liar = Object.defineProperties(ints(2), { length: { value: 1e9 }, byteLength: { value: 4e9 } });
  assert.equal(world.sendrecv(liar, rank, ints(4), rank).count, 2);
});

test('getters cannot pull memory or handles from under a call', () => {
  const data = ints(size);
  const counts = Object.defineProperty(ones(), 0, {
    get: () => structuredClone(data.buffer, { transfer: [data.buffer] }) && 1,
  });
  refuses(TypeError, 'detached', () => world.alltoallv(data, ones(), { recvCounts: counts }));
  const twin = world.dup();
  const freeing = {
    get tag() {
      twin.free();
      return 0;
    },
  };
  refuses(TypeError, 'freed', () => twin.send(ints(), 0, freeing));
});

test('the world is one object that stays', () => {
  world.free();
  assert.equal(init(), world);
  assert.equal(world.allreduce(1, 'sum'), size);
});

test("running out of MPICH's communicators throws", () => {
  if (library().vendor !== 'MPICH' || size > 2) skip('a limit of MPICH');
  const made = [];
  assert.throws(() => {
    while (made.length < 3000) made.push(world.dup());
  }, /allows 2000 communicators/);
  for (const comm of made) comm.free();
  world.dup().free();
});
