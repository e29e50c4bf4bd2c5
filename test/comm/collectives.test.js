import assert from 'node:assert/strict';
import fc from 'fast-check';
import { blockRange, Op, types, Window } from 'mpi4node';
import { mismatchUnderCheck, test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';
import { ARRAY_TYPES, arrayOf, filled } from './arrays.js';

const { rank, size } = world;
const ranks = Array.from({ length: size }, (_, i) => i);
const last = size - 1;
const anyRoot = fc.nat(last);
const anyType = fc.constantFrom(...ARRAY_TYPES);
const anyLength = fc.constantFrom(0, 1, 3, 700, 9000);
const anyCounts = fc.array(fc.constantFrom(0, 0, 1, 4, 3000), { minLength: size, maxLength: size });
const total = (counts) => counts.reduce((a, b) => a + b, 0);

function join(Type, arrays) {
  const joined = new Type(total(arrays.map((array) => array.length)));
  arrays.reduce((at, array) => {
    joined.set(array, at);
    return at + array.length;
  }, 0);
  return joined;
}

/** Runs a test on the blocking calls, then on the nonblocking ones. */
function inBothForms(name, body) {
  test(name, () => body((call, ...args) => world[call](...args)));
  test(`${name}, nonblocking`, () => body((call, ...args) => world[`i${call}`](...args).wait()));
}

const MODELS = {
  sum: (a, b) => a + b,
  prod: (a, b) => a * b,
  min: (a, b) => (a - b < 0 ? a : b),
  max: (a, b) => (a - b > 0 ? a : b),
  band: (a, b) => a & b,
  bor: (a, b) => a | b,
  bxor: (a, b) => a ^ b,
};

inBothForms('reductions agree with a serial fold, overflow and sign bits included', (call) => {
  for (const Type of ARRAY_TYPES.filter((Type) => Type !== Uint8ClampedArray)) {
    const isFloat = Type.name.startsWith('Float');
    const input = (of, length) =>
      arrayOf(
        Type,
        Array.from({ length }, (_, i) => (isFloat ? 1 : 9) * (((i + 5 * of) % 23) - 9)),
      );
    for (const [op, model] of Object.entries(MODELS)) {
      if (isFloat && op.startsWith('b')) continue;
      const exact = op === 'prod' && Type.BYTES_PER_ELEMENT === 4 && !isFloat ? Math.imul : model;
      const fold = (upTo, length) =>
        ranks
          .slice(0, upTo)
          .map((of) => input(of, length))
          .reduce((a, b) => a.map((x, i) => exact(x, b[i])));
      for (const length of [1, 300]) {
        assert.deepEqual(
          call('allreduce', input(rank, length), op),
          fold(size, length),
          `${op} of ${Type.name}`,
        );
        assert.deepEqual(
          call('scan', input(rank, length), op),
          fold(rank + 1, length),
          `${op} of ${Type.name}`,
        );
      }
    }
  }
});

inBothForms('reduce works to any root: new, into out, in place and overlapping', (call) => {
  forAll(fc.tuple(anyRoot, anyLength, fc.nat(3)), ([root, length, way]) => {
    const memory = new Float64Array(length + 1);
    const x = memory.subarray(1).fill(rank + 1);
    const out = [undefined, new Float64Array(length), x, memory.subarray(0, length)][way];
    const result = call('reduce', x, 'sum', { root, out });
    if (rank !== root) return assert.equal(result, undefined);
    assert.deepEqual(result, new Float64Array(length).fill((size * (size + 1)) / 2));
    if (out) assert.equal(result, out);
  });
});

inBothForms('scalars keep their type', (call) => {
  assert.equal(call('allreduce', rank + 0.5, 'sum'), (size * size) / 2);
  assert.equal(call('allreduce', 2n ** 60n + BigInt(rank), 'max'), 2n ** 60n + BigInt(last));
  assert.equal(call('allreduce', rank === last, 'lor'), true);
  assert.equal(call('allreduce', rank !== last, 'land'), false);
  assert.equal(call('allreduce', true, 'lxor'), size % 2 === 1);
  assert.equal(
    call('allreduce', rank === last, (a, b) => a === true || b === true),
    true,
  );
  assert.equal(call('reduce', 2, 'prod', { root: last }), rank === last ? 2 ** size : undefined);
  assert.equal(call('scan', 1, 'sum'), rank + 1);
  assert.deepEqual(call('allgather', rank), Float64Array.from(ranks));
  assert.deepEqual(
    call('gather', BigInt(rank), { root: last }),
    rank === last ? arrayOf(BigInt64Array, ranks) : undefined,
  );
});

inBothForms('scalar min and max give NaN to every rank', (call) => {
  for (const op of ['min', 'max']) {
    for (const holder of ranks) assert.equal(call('allreduce', rank === holder ? NaN : rank, op), NaN);
    assert.equal(call('allreduce', rank % 2 ? 0 : -0, op), Math[op](...ranks.map((i) => (i % 2 ? 0 : -0))));
  }
});

inBothForms("exscan gives rank 0 the op's identity", (call) => {
  assert.equal(call('exscan', 2, 'sum'), 2 * rank);
  assert.equal(call('exscan', 2, 'prod'), 2 ** rank);
  assert.equal(call('exscan', rank, 'max'), rank ? rank - 1 : -Infinity);
  assert.equal(call('exscan', 5n, 'min'), rank ? 5n : 2n ** 63n - 1n);
  assert.equal(call('exscan', false, 'land'), rank === 0);
  assert.deepEqual(call('exscan', Uint16Array.of(6), 'band'), Uint16Array.of(rank ? 6 : 0xffff));
  assert.equal(
    call('exscan', 1, (a, b) => a + b),
    rank || undefined,
  );
});

const append = (a, b) => Number(`${a}${b}`);
const digits = (upTo) =>
  Number(
    ranks
      .slice(0, upTo)
      .map((i) => i + 1)
      .join(''),
  );

inBothForms('a function is applied in rank order', (call) => {
  for (const length of [1, 5000]) {
    const x = new Int32Array(length).fill(rank + 1);
    const all = new Int32Array(length).fill(digits(size));
    assert.deepEqual(call('allreduce', x, append), all);
    assert.deepEqual(call('scan', x, append), new Int32Array(length).fill(digits(rank + 1)));
    assert.deepEqual(call('reduce', x, append, { root: last }), rank === last ? all : undefined);
    assert.ok(call('reduceScatter', x, append).every((value) => value === digits(size)));
    assert.deepEqual(call('reduce', x, append, { root: last, out: x }), rank === last ? all : undefined);
  }
  assert.equal(
    call(
      'allreduce',
      BigInt(rank),
      Op.create((a, b) => a + b, { commutative: true }),
    ),
    BigInt(total(ranks)),
  );
});

test('many reductions with their own functions run at once', async () => {
  const requests = Array.from({ length: 40 }, (_, k) => world.iallreduce(1, (a, b) => a + b + k));
  assert.deepEqual(
    await Promise.all(requests),
    requests.map((_, k) => size + k * last),
  );
});

inBothForms('bcast, gather, scatter and alltoall move the right blocks', (call) => {
  forAll(
    fc.tuple(anyType, anyRoot, anyLength),
    ([Type, root, length]) => {
      const block = (salt) => filled(Type, length, salt);
      const all = join(Type, ranks.map(block));
      const atRoot = rank === root ? all : undefined;
      assert.deepEqual(call('bcast', block(rank), { root }), block(root));
      assert.deepEqual(call('gather', block(rank), { root }), atRoot);
      assert.deepEqual(call('allgather', block(rank)), all);
      assert.deepEqual(call('scatter', atRoot ?? null, new Type(length), { root }), block(rank));

      const room = () =>
        join(
          Type,
          ranks.map((of) => (of === rank ? block(of) : new Type(length))),
        );
      const [one, every] = [room(), room()];
      assert.deepEqual(call('gather', one, { root, out: one }), atRoot);
      assert.deepEqual(call('allgather', every, { out: every }), all);

      const sent = join(
        Type,
        ranks.map((to) => block(rank * size + to)),
      );
      const expected = join(
        Type,
        ranks.map((from) => block(from * size + rank)),
      );
      assert.deepEqual(call('alltoall', sent), expected);
      assert.deepEqual(call('alltoall', sent, { out: sent }), expected);
    },
    { runs: 20 },
  );
});

test('a Buffer gives a Buffer', () => {
  assert.equal(world.allgather(Buffer.from(`${rank}`)).toString(), ranks.join(''));
  for (const make of [
    (length) => Buffer.alloc(length, 1),
    (length) => new Uint8ClampedArray(length).fill(1),
  ]) {
    assert.deepEqual(world.allgather(make(9000)), make(9000 * size));
    assert.deepEqual(world.exchange(make(9000), new Int32Array(9000).fill(rank)).data, make(9000));
  }
});

test('what no rank fills of a large new result is zero', () => {
  const length = 20_000;
  const ones = new Float64Array(length).fill(1);
  const line = world.cartesian(1);
  // Enough rounds for the memory of earlier results to come back.
  for (let round = 0; round < 60; round++) {
    const displacements = ranks.map((of) => (of + (round % 2)) * length);
    const { data } = world.allgatherv(ones, { displacements });
    assert.equal(total(data), size * length);
    const arriving = ((rank > 0) + (rank < last)) * length;
    assert.equal(total(line.neighborAllgather(ones)), arriving);
    assert.equal(total(line.neighborAllgatherv(ones).data), arriving);
    assert.equal(total(line.neighborAllgatherv(ones, { counts: [length, length] }).data), arriving);
  }
  line.free();
});

test('what a given count has too much is zero in a new result', { skip: mismatchUnderCheck }, () => {
  const ones = new Float64Array(20_000).fill(1);
  for (let round = 0; round < 60; round++) {
    const sent = round % 2 ? 100 : ones.length;
    const counts = ranks.map((of) => (of === 0 ? 0 : ones.length));
    const mine = rank === 0 ? counts : counts.map((_, of) => (of === rank ? sent : 0));
    const gathered = world.gatherv(ones.subarray(0, mine[rank]), { counts: mine });
    if (rank === 0) assert.equal(total(gathered.data), last * sent);
  }
});

inBothForms('v-forms work with given and with exchanged counts', (call) => {
  forAll(
    fc.tuple(anyType, anyRoot, anyCounts, fc.boolean()),
    ([Type, root, counts, given]) => {
      const block = (of) => filled(Type, counts[of], of);
      const all = { data: join(Type, ranks.map(block)), counts };
      const known = given ? { counts } : {};
      assert.deepEqual(call('gatherv', block(rank), { root, ...known }), rank === root ? all : undefined);
      assert.deepEqual(call('allgatherv', block(rank), known), all);

      const displacements = ranks.map((of) => total(counts.slice(of + 1)));
      const reversed = join(Type, ranks.toReversed().map(block));
      assert.deepEqual(call('allgatherv', block(rank), { displacements, ...known }).data, reversed);
      const layout = rank === root || given ? { counts, displacements } : {};
      assert.deepEqual(
        call('scatterv', rank === root ? reversed : null, new Type(counts[rank]), { root, ...layout }),
        block(rank),
      );

      const out = join(
        Type,
        ranks.map((of) => (of === rank ? block(of) : new Type(counts[of]))),
      );
      assert.deepEqual(call('gatherv', out, { root, counts, out }), rank === root ? all : undefined);
      assert.deepEqual(call('allgatherv', out, { counts, out }), all);

      const piece = (from, to) => filled(Type, counts[(from + 2 * to) % size], from * size + to);
      const [sent, received] = [ranks.map((to) => piece(rank, to)), ranks.map((from) => piece(from, rank))];
      const recvCounts = received.map((array) => array.length);
      assert.deepEqual(
        call(
          'alltoallv',
          join(Type, sent),
          sent.map((array) => array.length),
          given ? { recvCounts } : {},
        ),
        { data: join(Type, received), counts: recvCounts },
      );
    },
    { runs: 25 },
  );
});

inBothForms('reduceScatter gives each rank its share', (call) => {
  const ramp = (start, end, factor) =>
    Int32Array.from({ length: end - start }, (_, i) => (start + i) * factor);
  forAll(
    anyCounts,
    (counts) => {
      const length = total(counts);
      const start = total(counts.slice(0, rank));
      const share = ramp(start, start + counts[rank], size);
      const x = ramp(0, length, 1);
      assert.deepEqual(call('reduceScatter', x, 'sum', { counts }), share);
      const balanced = blockRange(length, world);
      assert.deepEqual(call('reduceScatter', x, 'sum'), ramp(balanced.start, balanced.end, size));
      assert.deepEqual(call('reduceScatter', x, 'sum', { counts, out: x }).subarray(0, counts[rank]), share);
    },
    { runs: 15 },
  );
});

inBothForms('exchange is stable', (call) => {
  const plans = fc.array(fc.array(anyRoot, { maxLength: 30 }), { minLength: size, maxLength: size });
  forAll(
    fc.tuple(anyType, anyType, plans),
    ([Type, List, destinations]) => {
      const list = List.name.startsWith('Big') ? destinations[rank] : List.from(destinations[rank]);
      const data = (of) => filled(Type, destinations[of].length, of);
      const mine = ranks.map((from) => data(from).filter((_, i) => destinations[from][i] === rank));
      assert.deepEqual(call('exchange', data(rank), list), {
        data: join(Type, mine),
        counts: mine.map((array) => array.length),
      });
    },
    { runs: 20 },
  );
});

test('calls of several steps keep their order, however each rank waits', async () => {
  for (let round = 0; round < 10; round++) {
    const first = world.iallgatherv(new Int8Array(rank + 1));
    if (rank === round % size) first.test();
    const second = world.iallreduce(1, 'sum');
    const third = world.objects.igather(rank, { root: last });
    if (rank % 2) await second;
    assert.equal(world.allreduce(2, 'sum'), 2 * size);
    assert.deepEqual(third.wait(), rank === last ? ranks : undefined);
    assert.deepEqual([first.wait().counts, second.wait()], [ranks.map((i) => i + 1), size]);
  }
});

test('a blocking receive keeps a call of several steps moving', {
  skip: size === 1 && 'needs two ranks',
}, () => {
  const gathered = world.iallgatherv(Int8Array.of(rank));
  if (rank === 0) world.recv(new Int8Array(0), last);
  assert.deepEqual([...gathered.wait().data], ranks);
  if (rank === last) world.send(new Int8Array(0), 0);
});

test('a communicator freed during a call of several steps finishes it', async () => {
  const twin = world.dup();
  const gathered = twin.objects.ialltoall(ranks.map(() => rank));
  twin.free();
  assert.deepEqual(await gathered, ranks);
});

test('an out that proves too short throws, and leaves the ranks in step', () => {
  const call = () => world.allgatherv(new Int8Array(2), rank === last ? { out: new Int8Array(1) } : {});
  if (rank === last) assert.throws(call, /for the length of out/);
  else assert.equal(call().data.length, 2 * size);
  assert.equal(world.allreduce(1, 'sum'), size);
});

test('a sum or product of bigints throws where it would wrap', () => {
  const most = 2n ** 63n - 1n;
  const [first, rest] = [(value, other) => (rank === 0 ? value : other), BigInt(last)];
  assert.equal(world.allreduce(first(most - rest, 1n), 'sum'), most);
  assert.equal(world.allreduce(first(rest - most, -1n), 'sum'), -most);
  assert.equal(world.allreduce(first(0n, most), 'prod'), 0n);
  assert.equal(world.exscan(2n, 'prod'), 2n ** BigInt(rank));
  if (size === 1) return;
  const wraps = /to lie within ±\(2\^63 - 1\)/;
  for (const [x, op] of [
    [most, 'sum'],
    [-most, 'sum'],
    [first(most, 1n), 'sum'],
    [2n ** 32n, 'prod'],
  ]) {
    assert.throws(() => world.allreduce(x, op), wraps);
    assert.throws(() => world.iallreduce(x, op).wait(), wraps);
    if (rank === last) assert.throws(() => world.reduce(x, op, { root: last }), wraps);
    else world.reduce(x, op, { root: last });
    if (rank === 0) assert.equal(world.scan(x, op), x);
    else assert.throws(() => world.scan(x, op), wraps);
  }
});

test('a call of several steps moves during a blocking collective on another communicator', () => {
  const other = world.dup();
  const win = Window.allocate(other, types.int32, 1);
  const blocking = [
    () => other.barrier(),
    () => assert.equal(other.allreduce(1, 'sum'), size),
    () => assert.deepEqual(other.objects.allgather(rank), ranks),
    () => other.split(0).free(),
    () => win.fence(),
  ];
  const large = new Int32Array(50_000).fill(1);
  const stepped = [
    [() => world.iallgatherv(Int32Array.of(rank)), ({ data }) => assert.deepEqual([...data], ranks)],
    [
      () => world.objects.iallgather(large),
      (all) =>
        assert.deepEqual(
          all,
          ranks.map(() => large),
        ),
    ],
    [() => world.objects.iallreduce(1, (a, b) => a + b), (sum) => assert.equal(sum, size)],
  ];
  for (const block of blocking) {
    for (const [start, check] of stepped) {
      // One rank waits for the call before it joins the others, which have not; then it starts the call last.
      const early = start();
      if (rank === last) early.wait();
      block();
      check(early.wait());
      const pending = rank === last ? undefined : start();
      block();
      check((pending ?? start()).wait());
    }
  }
  win.free();
  other.free();
});

test('each new result has a buffer of its own, and a persistent call keeps one', () => {
  for (const length of [1, 8, 9, 300, 20_000]) {
    const mine = new Float64Array(length).fill(1);
    const results = [world.allreduce(mine, 'sum'), world.allgather(mine), world.allgatherv(mine).data];
    const request = world.allreduceInit(mine, 'sum');
    const first = request.start().wait();
    mine.fill(2);
    assert.equal(request.start().wait(), first);
    request.free();
    assert.deepEqual([results[0][0], first[0]], [size, 2 * size]);
    for (const result of [...results, first]) assert.equal(result.buffer.byteLength, result.byteLength);
  }
});
