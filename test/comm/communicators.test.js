import assert from 'node:assert/strict';
import { hostname } from 'node:os';
import {
  Communicator,
  Intercommunicator,
  Keyval,
  PROC_NULL,
  self,
  startAll,
  testAll,
  testAny,
  testSome,
  waitSome,
} from 'mpi4node';
import { test, world } from '../harness/index.js';
import { filled } from './arrays.js';
import { upTo } from './forms.js';

const { rank, size } = world;
const membersOf = (group) => group.translateRanks(upTo(group.size), world.group);

test('groups follow the set operations of MPI', () => {
  const all = world.group;
  assert.deepEqual([all.size, all.rank], [size, rank]);
  const evens = upTo(size).filter((r) => r % 2 === 0);
  const odds = upTo(size).filter((r) => r % 2 === 1);
  const even = all.include(evens.toReversed());
  const odd = all.exclude(evens);
  assert.deepEqual(membersOf(even), evens.toReversed());
  assert.equal(odd.rank, rank % 2 ? (rank - 1) / 2 : undefined);
  assert.deepEqual(membersOf(odd.union(all)), [...odds, ...evens]);
  assert.deepEqual(membersOf(all.intersection(even)), evens);
  assert.deepEqual(membersOf(all.difference(even)), odds);
  assert.deepEqual(all.translateRanks([0], odd), [undefined]);
  assert.equal(all.compare(odd.union(even)), size > 1 ? 'similar' : 'identical');
  assert.equal(all.compare(odd), 'unequal');
  const reversed = world.split(0, { key: -rank });
  assert.deepEqual(membersOf(reversed.group), upTo(size).reverse());
  reversed.free();
});

test('groups refuse bad ranks and use after free', () => {
  assert.throws(() => world.group.include([size]), /for ranks\[0\] but received/);
  assert.throws(() => world.group.exclude([0, 0]), /not yet in the list for ranks\[1\]/);
  assert.throws(() => world.group.include(0), /an array of integers for ranks/);
  assert.throws(() => world.group.union(world), /a Group for other/);
  const { group } = world;
  group.free();
  assert.throws(() => group.include([]), /has been freed/);
  assert.equal(world.group.include([]).size, 0);
});

test('create and createGroup make a communicator of a group', () => {
  const ranks = upTo(size)
    .filter((r) => r % 2 === 0)
    .reverse();
  const group = world.group.include(ranks);
  for (const comm of [
    world.create(group),
    rank % 2 === 0 ? world.createGroup(group, { tag: 3 }) : undefined,
  ]) {
    assert.equal(comm?.rank, group.rank);
    if (comm) assert.deepEqual([...comm.allgather(rank)], ranks);
    comm?.free();
  }
  assert.equal(world.create(group.include([])), undefined);
  assert.equal(world.createGroup(group.include([])), undefined);
  if (size > 1) assert.throws(() => self().create(world.group), /processes of the communicator for group/);
  assert.throws(() => world.create([0]), /a Group for group/);
});

test('createGroup leaves pending receives their messages', () => {
  const room = new Int32Array(1);
  const pending = [world.irecv(room), world.objects.irecv()];
  const comm = world.createGroup(world.group);
  assert.equal(comm.allreduce(1, 'sum'), size);
  comm.free();
  world.send(Int32Array.of(7), (rank + 1) % size);
  world.objects.send('object', (rank + 1) % size);
  assert.deepEqual([pending[0].wait().count, room[0], pending[1].wait()], [1, 7, 'object']);
});

test('splitShared joins the ranks of one host', () => {
  const hosts = world.objects.allgather(hostname());
  const shared = world.splitShared({ key: -rank });
  assert.deepEqual(
    membersOf(shared.group),
    upTo(size)
      .filter((r) => hosts[r] === hostname())
      .reverse(),
  );
  shared.free();
});

test('compare tells communicators apart', async () => {
  const [copy, reversed] = [await world.idup(), world.split(0, { key: -rank })];
  assert.equal(copy.allreduce(1, 'sum'), size);
  assert.deepEqual(
    [world, copy, reversed, self()].map((other) => world.compare(other)),
    ['identical', 'congruent', ...(size > 1 ? ['similar', 'unequal'] : ['congruent', 'congruent'])],
  );
  for (const comm of [copy, reversed]) comm.free();
  assert.ok(copy.freed);
});

test('a communicator has a name and hints', () => {
  const comm = world.dup();
  assert.deepEqual([world.name, self().name, comm.name], ['MPI_COMM_WORLD', 'MPI_COMM_SELF', '']);
  for (const name of ['rows é', 'x'.repeat(63)]) {
    comm.name = name;
    assert.equal(comm.name, name);
  }
  assert.throws(() => Object.assign(comm, { name: 'x'.repeat(64) }), /at most 63 bytes for name/);
  comm.info = { mpi_assert_allow_overtaking: true };
  assert.equal(comm.info.mpi_assert_allow_overtaking, 'true');
  const bad = [
    [new Map(), /a plain object of strings for info/],
    [{ a: {} }, /a string for info\.a/],
    [{ a: '' }, /not empty for info\.a/],
    [{ a: 'x\0y' }, /without NUL/],
    [{ ['k'.repeat(300)]: 'x' }, /bytes for a key of info/],
    [{ a: 'x'.repeat(2000) }, /bytes for info\.a/],
  ];
  for (const [info, message] of bad) assert.throws(() => Object.assign(comm, { info }), message);
  comm.free();
  assert.throws(() => comm.name, /has been freed/);
});

test('dup copies attributes and free deletes them', async () => {
  const deleted = [];
  const counted = Keyval.create({ copy: (n) => n + 1, delete: (n, owner) => deleted.push([n, owner]) });
  const kept = Keyval.create();
  const first = world.dup();
  first.attributes.set(counted, 1).set(kept, 'here');
  const second = first.dup();
  const third = await second.idup();
  assert.deepEqual([second.attributes.get(counted), second.attributes.has(kept)], [2, false]);
  first.attributes.set(Keyval.create({ copy: () => assert.fail('no copies') }), 0);
  assert.throws(() => first.dup(), /no copies/);
  for (const comm of [third, second, first]) comm.free();
  assert.deepEqual(
    deleted.map(([n]) => n),
    [2, 3, 2, 1],
  );
  assert.equal(deleted[3][1], first);
});

test('Fortran handles lead back to their communicators', () => {
  const comm = world.dup();
  const handle = comm.toFortran();
  assert.ok(Number.isInteger(handle) && handle !== world.toFortran());
  assert.equal(Communicator.fromFortran(handle), comm);
  assert.equal(Communicator.fromFortran(world.toFortran()), world);
  assert.throws(() => Intercommunicator.fromFortran(handle), /has one group/);
  comm.free();
  for (const bad of [handle, 1000, -1]) assert.throws(() => Communicator.fromFortran(bad), RangeError);
});

/** Each way in which a message that is too long fails. */
const TRUNCATIONS = [
  (comm) => comm.recv(new Int32Array(1)),
  (comm) => comm.irecv(new Int32Array(1)).wait(),
  (comm) => comm.sendrecv(new Int32Array(0), PROC_NULL, new Int32Array(1)),
];

function truncate(comm, receive) {
  comm.bsend(new Int32Array(2), (comm.rank + 1) % comm.size);
  receive(comm);
}

test('an error handler hears each failure once, and is inherited', {
  skip: size === 1 && 'needs two ranks',
}, () => {
  const first = world.dup();
  assert.equal(first.errorHandler, 'throw');
  const heard = [];
  first.errorHandler = (error, source) => heard.push(error.code, source);
  const second = first.split(0);
  for (const comm of [first, second]) {
    for (const receive of TRUNCATIONS) {
      assert.throws(() => truncate(comm, receive), { code: 'MPI_ERR_TRUNCATE' }, `${receive}`);
      assert.equal(heard.length, 2);
      assert.ok(heard.pop() === comm && heard.pop() === 'MPI_ERR_TRUNCATE');
    }
  }
  assert.throws(() => first.send(new Int32Array(1), size), RangeError);
  assert.equal(heard.length, 0);
  second.errorHandler = () => second.barrier();
  for (const receive of TRUNCATIONS) assert.throws(() => truncate(second, receive), /may not call MPI/);
  assert.throws(() => Object.assign(first, { errorHandler: 'ignore' }), /'throw', 'abort' or a function/);
  assert.equal(world.errorHandler, 'throw');
  for (const comm of [first, second]) comm.free();
});

test('buffered and ready sends need no receive, and send what the buffer held', async () => {
  const [next, previous] = [(rank + 1) % size, (rank + size - 1) % size];
  const sends = ['bsend', 'rsend'].flatMap((name) => [
    (data) => world[name](data, next),
    (data) => world[`i${name}`](data, next).wait(),
    (data) => {
      const request = world[`${name}Init`](data.fill(-1), next);
      data.set(filled(Int32Array, data.length, rank));
      startAll([request]);
      request.wait();
      request.free();
    },
  ]);
  for (const length of [0, 3, 300_000]) {
    for (const send of sends) {
      const data = filled(Int32Array, length, rank);
      send(data);
      data.fill(0);
    }
    for (const _ of sends) {
      const room = new Int32Array(length);
      world.recv(room, previous);
      assert.deepEqual(room, filled(Int32Array, length, previous));
    }
  }
});

test('sendrecvReplace passes a buffer round a ring', async () => {
  const [next, previous] = [(rank + 1) % size, (rank + size - 1) % size];
  const data = filled(Float64Array, 100_000, rank);
  assert.deepEqual(world.sendrecvReplace(data, next, previous, { sendTag: 4 }), {
    source: previous,
    tag: 4,
    count: 100_000,
  });
  assert.deepEqual(data, filled(Float64Array, 100_000, previous));
  await world.isendrecvReplace(data, previous, next);
  assert.deepEqual(data, filled(Float64Array, 100_000, rank));
});

test('waitSome and the test forms report each completion once', () => {
  const comm = self();
  const requests = upTo(5).map((tag) => comm.irecv(new Int32Array(1), 0, { tag }));
  const send = (tag) => comm.send(new Int32Array(1), 0, { tag });
  const indices = (completions) => completions.map(({ index, value }) => (value.tag === index ? index : -1));
  assert.deepEqual([testAny(requests), testSome(requests), testAll(requests)], [undefined, [], undefined]);
  for (const tag of [3, 1]) send(tag);
  assert.deepEqual(indices(waitSome(requests)), [1, 3]);
  send(4);
  assert.deepEqual(indices([testAny(requests)]), [4]);
  send(0);
  requests[2].cancel();
  assert.throws(() => testSome(requests), { name: 'AbortError' });
  assert.deepEqual(indices(testSome(requests)), [0]);
  assert.deepEqual(waitSome(requests), []);
  assert.deepEqual(
    testAll(requests.slice(3)).map(({ tag }) => tag),
    [3, 4],
  );
  assert.throws(() => waitSome([1]), /an MpiRequest for requests\[0\]/);
});
