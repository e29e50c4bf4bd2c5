// Records, and spans and record arrays in the calls that take buffers.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { copy, Op, pack, RecordArray, types, unpack } from 'mpi4node';
import { test, world } from '../harness/index.js';

const { rank, size } = world;
const { int8, int32, float64 } = types;
const [root, next, previous] = [size - 1, (rank + 1) % size, (rank + size - 1) % size];
const list = (length, at) => Array.from({ length }, (_, i) => at(i));
const floats = (length, at = (i) => i) => Float64Array.from(list(length, at));
const ranks = list(size, (r) => r);
const total = (upTo = size) => (upTo * (upTo - 1)) / 2 + 0;
const numbersOf = (buf) => new Float64Array(pack(buf).buffer);

const Particle = types.record({ id: int32, mass: float64, pos: float64.contiguous(3) });
const particle = (id) => ({ id, mass: id / 2, pos: [id, id + 1, id + 2] });
const particles = (ids) => Particle.from(ids.map(particle));
const idsOf = (records) =>
  [...records].map((record) => {
    assert.deepEqual(record, particle(record.id));
    return record.id;
  });
/** One column of a matrix, with the next column as the next element. */
const columnOf = (rows, cols) => float64.vector(rows, 1, cols).resized(0, 8);
const spaced = float64.resized(0, 16);
/** `values` in every second place of an array. */
const spread = (values) => spaced.over(floats(2 * values.length, (i) => (i % 2 ? -1 : values[i / 2])));

test('records are laid out as in C', () => {
  assert.deepEqual(
    [Particle.size, Particle.extent, Particle.byteOffsets],
    [36, 40, { id: 0, mass: 8, pos: 16 }],
  );
  const Padded = types.record({ x: float64, tag: int8 });
  assert.deepEqual([Padded.extent, Padded.array(3).byteLength], [16, 48]);
  const Outer = types.record({ tag: int8, pair: Padded.contiguous(2), last: types.int16 });
  assert.deepEqual([Outer.extent, Outer.byteOffsets], [48, { tag: 0, pair: 8, last: 40 }]);
  assert.throws(() => types.record({ column: float64.vector(2, 1, 2) }), /for field column/);
  assert.throws(() => types.record({ b: int8, 0: int8 }), /anything but an integer/);
});

test('records are read as frozen copies and written whole or not at all', () => {
  const records = particles([1, 2, 3]);
  assert.throws(() => records.get(0).pos.push(0), TypeError);
  assert.throws(() => records.set(1, { ...particle(9), pos: [1, 2] }), /3 for the length of value.pos/);
  assert.throws(() => records.set(1, { ...particle(9), pos: [1, 2, 'x'] }), /value.pos\[2\]/);
  assert.throws(() => records.set(1, { ...particle(9), id: 2 ** 31 }), /int32 holds exactly for value.id/);
  assert.throws(() => records.set(1, { id: 9 }), /value.mass/);
  for (const index of [-1, 3, 0.5, '1']) assert.throws(() => records.get(index), /an index from 0 to 2/);
  records.subarray(-1).set(0, { ...particle(7), pos: Float64Array.of(7, 8, 9) });
  records.slice().set(0, particle(8));
  assert.deepEqual(idsOf(records), [1, 2, 7]);
  assert.deepEqual(idsOf(Particle.view(records.buffer, { byteOffset: 40 })), [2, 7]);
  assert.throws(() => Particle.view(records.buffer, { byteOffset: 4, length: 1 }), /multiple of 8/);
});

test('any text is a field name', () => {
  const value = Object.fromEntries([
    ['a"]; throw 1; //', 1],
    ['__proto__', 2],
    ['`\n', 3],
  ]);
  const Odd = types.record(Object.fromEntries(Object.keys(value).map((name) => [name, int8])));
  assert.deepEqual(Odd.from([value]).get(0), value);
});

test('fields of every kind read and write in place, within bounds', () => {
  const Body = types.record({ n: types.uint64, p: Particle, grid: types.uint8.contiguous(2).contiguous(2) });
  const bodies = Body.array(3).subarray(1);
  const pos = bodies.field('p').field('pos');
  bodies.field('n').set(1, 2n ** 64n - 1n);
  bodies.field('p').set(1, particle(4));
  bodies.field('grid').set(1, 1, [5, 255]);
  pos.set(1, 2, pos.get(1, 0) * 10);
  const p = { ...particle(4), pos: [4, 5, 40] };
  assert.deepEqual(bodies.get(1), {
    n: 2n ** 64n - 1n,
    p,
    grid: [
      [0, 0],
      [5, 255],
    ],
  });
  for (const [i, k] of [[2, 0], [-1, 0], [0.5, 0], [0, 3], [0, -1], [0]]) {
    assert.throws(() => pos.get(i, k), /Expected an index/);
    assert.throws(() => pos.set(i, k, 1), /Expected an index/);
  }
  assert.throws(() => bodies.field('n').set(0, -1n), RangeError);
  assert.throws(() => bodies.field('p').field('id').set(0, 1.5), RangeError);
  assert.throws(() => bodies.field('q'), /one of n, p, grid/);
});

test('a field refuses every bad index, converts values that fit, and writes nothing else', () => {
  const records = types.record({ a: types.int16, n: types.int64, v: types.uint8.contiguous(2) }).array(3);
  const [a, n, v] = ['a', 'n', 'v'].map((name) => records.subarray(1, 2).field(name));
  for (const i of [-1, 1, 0.5, 1 / 12, 2 ** 32, Number.NaN, '0', 0n, null, undefined]) {
    for (const call of [() => a.get(i), () => a.set(i, 1), () => n.set(i, 1), () => v.set(i, 0, 1)]) {
      assert.throws(call, /Expected an index from 0 to 0 for i/);
    }
  }
  for (const k of [-1, 2, 0.5, '0', undefined]) assert.throws(() => v.set(0, k, 1), /from 0 to 1 for k/);
  assert.throws(() => a.set(0, 2 ** 15), /an integer that int16 holds exactly/);
  assert.ok(new Uint8Array(records.buffer).every((byte) => byte === 0));
  n.set(0, 5);
  v.set(0, 1, 7n);
  assert.deepEqual(records.get(1), { a: 0, n: 5n, v: [0, 7] });
});

test('a record array whose memory is gone says so in every call', () => {
  const bodies = types.record({ id: types.int32, n: types.int8, p: Particle }).array(2);
  const [id, p] = [bodies.field('id'), bodies.field('p')];
  structuredClone(bodies.buffer, { transfer: [bodies.buffer] });
  const calls = [() => bodies.get(0), () => bodies.field('n'), () => bodies.slice(), () => p.get(0)];
  for (const call of [...calls, () => id.get(0), () => id.set(0, 1)]) {
    assert.throws(call, /^TypeError: Expected a usable .*detached/);
  }
});

test('a span in steady use stays apart from itself, and notices a freed type and lost memory', () => {
  const type = types.float64.vector(2, 1, 2);
  const array = Float64Array.of(0, 0, 0, 0);
  const span = type.over(array, { byteOffset: 8 });
  const [next, previous] = [1, world.size - 1].map((by) => (world.rank + by) % world.size);
  for (let round = 0; round < 4; round++) {
    array.set([-1, world.rank, -1, round]);
    world.sendrecv(span, next, span, previous);
    assert.deepEqual([...array], [-1, previous, -1, round]);
  }
  const other = types.float64.over(array);
  for (let round = 0; round < 3; round++) world.bcast(other);
  type.free();
  assert.throws(() => world.bcast(span), /has been freed/);
  structuredClone(array.buffer, { transfer: [array.buffer] });
  assert.throws(() => world.bcast(other), /detached/);
});

test('types and record arrays print what they are', () => {
  const records = types.record({ id: types.int32 }).from([{ id: 4 }, { id: 5 }, { id: 6 }]);
  assert.equal(inspect(types.int32.vector(2, 1, 3)), 'Datatype <vector of int32: size 8, extent 16>');
  assert.equal(inspect(records, { maxArrayLength: 1 }), 'RecordArray(3) [ { id: 4 }, ... 2 more items ]');
  assert.equal(JSON.stringify(records.subarray(1)), '[{"id":5},{"id":6}]');
});

test('a type cannot be given other bounds or another kind of array', () => {
  for (const type of [types.float64, types.float64.vector(2, 1, 2), Particle]) {
    assert.throws(() => Object.defineProperty(type, 'extent', { value: 0 }), TypeError);
  }
  assert.throws(() => Object.assign(types.int8, { ArrayType: Float64Array }), TypeError);
});

test('receives count whole elements, and numbers when they end inside one', () => {
  const room = Particle.array(5);
  assert.deepEqual(world.sendrecv(particles([1, 2]), next, room, previous), {
    source: previous,
    tag: 0,
    count: 2,
  });
  const matrix = new Float64Array(6);
  const { count, elements } = world.sendrecv(
    floats(4, (i) => i + 1),
    next,
    columnOf(3, 2).over(matrix),
    previous,
  );
  assert.deepEqual([count, elements, [...matrix]], [1, 4, [1, 4, 2, 0, 3, 0]]);
  const sent = world.isend(floats(7), next);
  assert.throws(() => world.recv(columnOf(3, 2).over(matrix), previous), {
    code: 'MPI_ERR_TRUNCATE',
  });
  sent.wait();
});

test('thousands of live types each move their own bytes, also beside a function op', () => {
  const kept = list(1500, (i) => float64.vector(2, 1, 2 + i));
  const data = floats(1502);
  for (const [i, type] of kept.entries()) {
    const room = new Float64Array(1502);
    world.sendrecv(
      type.over(data, { count: 1, byteOffset: 0 }),
      next,
      type.over(room, { count: 1 }),
      previous,
    );
    assert.equal(room[2 + i], 2 + i);
  }
  assert.deepEqual(
    world.allreduce(floats(3), (a, b) => a + b),
    floats(3, (i) => i * size),
  );
});

test('complex numbers arrive from between the other fields of records', () => {
  const Sample = types.record({ z: types.complex128, weight: float64 });
  const samples = new Float64Array(
    Sample.from(list(40, (i) => ({ z: { re: i, im: -i - 1 }, weight: 0.5 }))).buffer,
  );
  const room = types.complex128.array(40);
  world.sendrecv(types.complex128.resized(0, Sample.extent).over(samples), next, room, previous);
  assert.deepEqual(
    [...room],
    list(40, (i) => ({ re: i, im: -i - 1 })),
  );
});

test('a matched probe counts records and keeps a message that does not fit', async () => {
  const sent = world.isend(particles([1, 2, 3]), next);
  const message = world.mprobe(previous, { type: Particle });
  assert.throws(() => message.recv(Particle.array(2)), /at least 3/);
  const room = Particle.array(message.count);
  message.recv(room);
  assert.deepEqual(idsOf(room), [1, 2, 3]);
  await sent;
});

test('two parts of one grid are the two sides of a call', () => {
  const grid = floats(6, (i) => 10 * rank + i);
  const row = (i) => float64.subarray([2, 3], [1, 3], [i, 0]).over(grid);
  world.allreduce(row(0), 'max', { out: row(1) });
  assert.deepEqual(
    numbersOf(row(1)),
    floats(3, (i) => 10 * root + i),
  );
  const blocks = floats(2 * size, () => rank);
  const half = (i) =>
    float64
      .hindexed([1], [8 * size * i])
      .resized(0, 8)
      .over(blocks, { count: size });
  world.alltoall(half(0), { out: half(1) });
  assert.deepEqual([...blocks.subarray(size)], ranks);
});

for (const rows of [3, 40000]) {
  test(`columns of ${rows} are scattered, gathered and broadcast as plain arrays`, async () => {
    const matrix = floats(rows * 2 * size);
    const column = columnOf(rows, 2 * size);
    const mine = world.scatter(rank === root ? column.over(matrix) : null, new Float64Array(2 * rows), {
      root,
    });
    assert.deepEqual(
      mine,
      floats(2 * rows, (i) => (i % rows) * 2 * size + 2 * rank + Math.floor(i / rows)),
    );
    const blank = () => column.over(new Float64Array(matrix.length));
    assert.deepEqual(world.gather(mine, { root, out: blank() })?.array, rank === root ? matrix : undefined);
    assert.deepEqual((await world.iallgather(mine, { out: blank() })).array, matrix);
    assert.deepEqual(
      world.allgather(column.over(matrix, { count: 1 })).array,
      floats(rows * size, (i) => (i % rows) * 2 * size),
    );
    const all = world.bcast(rank === root ? column.over(matrix) : new Float64Array(matrix.length), { root });
    assert.deepEqual(numbersOf(all), numbersOf(column.over(matrix)));
    const inPlace = blank();
    copy(mine, column.over(inPlace.array, { count: 2, byteOffset: 16 * rank }));
    assert.deepEqual(world.gather(inPlace, { out: inPlace })?.array, rank === 0 ? matrix : undefined);
  });
}

test('uneven columns are scattered and gathered', () => {
  const cols = total() + 1;
  const [matrix, column] = [floats(2 * cols), columnOf(2, cols)];
  const counts = ranks.map((r) => r || 1);
  const mine = world.scatterv(
    column.over(matrix),
    new Float64Array(2 * counts[rank]),
    rank === root ? { root, counts } : { root },
  );
  for (const given of [undefined, counts]) {
    const { data, counts: learnt } = world.allgatherv(mine, {
      counts: given,
      out: column.over(new Float64Array(2 * cols)),
    });
    assert.deepEqual([data.array, learnt], [matrix, counts]);
  }
  assert.throws(() => world.allgatherv(floats(1), { out: column.over(matrix) }), /Expected whole/);
  assert.throws(
    () => world.allgather(new Int32Array(4), { out: column.over(matrix) }),
    /Expected int32 elements/,
  );
});

test('records go through every collective that moves data', async () => {
  assert.deepEqual(idsOf(world.bcast(particles([rank]), { root })), [root]);
  const all = world.allgather(particles([rank]));
  assert.ok(all instanceof RecordArray);
  assert.deepEqual(idsOf(all), ranks);
  assert.deepEqual(idsOf(world.scatter(all, Particle.dup().array(1), { root })), [rank]);
  assert.deepEqual(
    idsOf(world.alltoall(all)),
    list(size, () => rank),
  );
  const uneven = await world.igatherv(particles(list(rank, () => rank)), { root });
  if (rank === root)
    assert.deepEqual(
      idsOf(uneven.data),
      ranks.flatMap((r) => list(r, () => r)),
    );
  const ids = list(3 * size, (i) => 100 * rank + i);
  const arrived = ranks.flatMap((r) => list(3, (k) => 100 * r + k * size + rank));
  const destinations = ids.map((_, i) => i % size);
  assert.deepEqual(idsOf(world.exchange(particles(ids), destinations).data), arrived);
  assert.deepEqual([...world.exchange(spread(ids), destinations).data.array], arrived);
  const bytes = Particle.over(new Uint8Array(particles(ids).buffer));
  assert.deepEqual(idsOf(Particle.view(world.exchange(bytes, destinations).data.array)), arrived);
});

test('reductions combine the numbers of a span and leave its gaps', async () => {
  const mine = () => spread([rank, 1]);
  assert.deepEqual([...world.allreduce(mine(), 'sum').array], [total(), size]);
  assert.deepEqual(
    [...(await world.iallreduce(Float64Array.of(rank, 1), 'sum', { out: mine() })).array],
    [total(), -1, size, -1],
  );
  const span = mine();
  assert.equal(
    world.reduce(span, (a, b) => a + b, { root, out: span }),
    rank === root ? span : undefined,
  );
  assert.deepEqual([...span.array], rank === root ? [total(), -1, size, -1] : [rank, -1, 1, -1]);
  assert.deepEqual([...world.scan(mine(), 'sum').array], [total(rank + 1), rank + 1]);
  assert.deepEqual([...world.exscan(mine(), 'prod').array], [rank === 0 ? 1 : 0, 1]);
  const shares = world.reduceScatter(columnOf(2, size).over(floats(2 * size)), 'sum', {
    out: spread([0, 0]),
  });
  assert.deepEqual([...shares.array], [rank * size, -1, (size + rank) * size, -1]);
});

test('functions combine records in rank order, and sums combine records of one number type', () => {
  const append = (a, b) => ({ id: Number(`${a.id}${b.id}`), mass: a.mass + b.mass, pos: b.pos });
  const expected = {
    id: Number(ranks.map((r) => r + 1).join('')),
    mass: total(size + 1) / 2,
    pos: particle(size).pos,
  };
  const mine = particles(list(5000, () => rank + 1));
  assert.deepEqual(world.allreduce(mine, append).get(4999), expected);
  const everyOther = Particle.vector(2, 1, 2).over(new Uint8Array(mine.buffer), { count: 1 });
  assert.deepEqual(
    [...world.allreduce(everyOther, Op.create(append), { out: Particle.array(2) })],
    [expected, expected],
  );
  assert.throws(() => world.allreduce(mine, 'sum'), /Expected numbers for op 'sum'/);
  const Point = types.record({ x: float64, y: float64 });
  assert.deepEqual([...world.allreduce(Point.from([{ x: rank, y: 1 }]), 'sum')], [{ x: total(), y: size }]);
});

test('every pair type finds its extreme, and a tie takes the lowest index', () => {
  for (const name of Object.keys(types).filter((key) => /\d(Int|Pair)$/.test(key))) {
    const { value, index } = types[name].fields;
    const as = (type, x) => (type === types.int64 ? BigInt(x) : x);
    const pair = (x, i) => ({ value: as(value, x), index: as(index, i) });
    const mine = types[name].from([pair(rank, rank), pair(-3, size - rank)]);
    assert.deepEqual([...world.allreduce(mine, 'maxloc')], [pair(root, root), pair(-3, 1)], name);
    assert.deepEqual([...world.allreduce(mine, 'minloc')], [pair(0, 0), pair(-3, 1)], name);
    const before = world.exscan(mine, 'minloc').get(0);
    assert.ok(rank === 0 ? before.value >= 32767 : before.value === as(value, 0), name);
  }
  assert.throws(() => world.allreduce(floats(2), 'minloc'), /Expected pairs/);
});

test('complex numbers add and multiply', () => {
  const power = (n) =>
    [
      [1, 0],
      [0, 1],
      [-1, 0],
      [0, -1],
    ][n % 4];
  const plain = (z) => [z.re + 0, z.im + 0];
  for (const type of [types.complex64, types.complex128]) {
    const i = type.from([{ re: 0, im: 1 }]);
    assert.deepEqual(plain(world.allreduce(i, 'sum').get(0)), [0, size]);
    assert.deepEqual(plain(world.exscan(i, 'prod').get(0)), power(rank));
    assert.throws(() => world.allreduce(i, 'max'), TypeError);
  }
  const product = world.allreduce(types.complex128.over(Float64Array.of(0, 1)), 'prod');
  assert.deepEqual(
    [...product.array].map((x) => x + 0),
    power(size),
  );
});

test('long strided copies keep every bit, at any alignment', () => {
  // Signalling NaNs, V8's own marker for a hole, and -0.
  const patterns = [0x7ff0000000000001n, 0xfff7fffffff7ffffn, 0x8000000000000000n, 0x7f8000017f800001n, 5n];
  const count = 1500;
  const expected = BigUint64Array.from({ length: count }, (_, i) => patterns[i % patterns.length]);
  const bytes = new Uint8Array(expected.buffer);
  const offsets = list(count, (i) => 24 * i + (i % 3));
  const layouts = [
    () => float64.hvector(count, 1, 19),
    () =>
      float64.hindexed(
        list(count, () => 1),
        offsets,
      ),
  ];
  for (const layout of layouts) {
    const [first, second] = [1, 6].map((byteOffset) =>
      layout().over(new Uint8Array(25 * count), { count: 1, byteOffset }),
    );
    for (let round = 0; round < 30; round++) {
      unpack(bytes, first);
      copy(first, second);
      assert.deepEqual(pack(second), bytes);
    }
  }
});

test('evenly spaced and listed words of each size are copied exactly, and their gaps are kept', () => {
  for (const type of [int8, types.int16, types.float32, float64]) {
    for (const [count, stride, isListed] of [
      [37, 3],
      [37, -2],
      [700, 5, true],
      [20_001, 2],
      [16_384, 3],
    ]) {
      const places = list(
        count,
        (i) => (stride < 0 ? count - 1 - i : i) * Math.abs(stride) + 1 + (isListed ? i % 2 : 0),
      );
      const layout = isListed
        ? type.indexedBlock(
            1,
            places.map((at) => at - places[0]),
          )
        : type.vector(count, 1, stride);
      const length = (count * Math.abs(stride) + 2) * type.size;
      const over = (bytes) => layout.over(bytes, { count: 1, byteOffset: places[0] * type.size });
      // Many of these are NaNs, as floats.
      const source = new Uint8Array(length).map((_, i) => (i % 3 ? 255 : i % 251));
      const [packed, spread] = [new Uint8Array(count * type.size), new Uint8Array(length).fill(7)];
      for (const [i, at] of places.entries()) {
        const word = source.subarray(at * type.size, (at + 1) * type.size);
        packed.set(word, i * type.size);
        spread.set(word, at * type.size);
      }
      assert.deepEqual(pack(over(source)), packed);
      for (const fill of [(to) => unpack(packed, to), (to) => copy(over(source), to)]) {
        const target = new Uint8Array(length).fill(7);
        fill(over(target));
        assert.deepEqual(target, spread);
      }
    }
  }
});

test('unpack adds bytes that are aligned, unaligned or part of the buffer itself', () => {
  const ones = pack(floats(4, () => 1));
  for (const position of [0, 3, 8]) {
    const bytes = new Uint8Array(40);
    bytes.set(ones, position);
    const [plain, gapped] = [floats(4), floats(7)];
    assert.equal(unpack(bytes, plain, { position, op: 'sum' }), position + 32);
    unpack(bytes, float64.vector(4, 1, 2).over(gapped), { position, op: 'sum' });
    assert.deepEqual(
      [[...plain], [...gapped]],
      [
        [1, 2, 3, 4],
        [1, 1, 3, 3, 5, 5, 7],
      ],
    );
  }
  const own = floats(5);
  unpack(new Uint8Array(own.buffer, 0, 32), own.subarray(1), { op: 'sum' });
  assert.deepEqual([...own], [0, 1, 3, 5, 7]);
});

test('unpack adds to evenly spaced numbers of every type as it does to adjacent ones', () => {
  const count = 1111;
  for (const name of ['int8', 'uint16', 'int32', 'uint32', 'int64', 'uint64', 'float32', 'float64']) {
    const type = types[name];
    // Large enough for integers to wrap and floats to round.
    const numberOf = name.endsWith('int64') ? (i) => BigInt(i) << 53n : (i) => i * 1934567.3;
    const filled = (length) => type.array(length).map((_, i) => numberOf(i));
    const bytes = pack(filled(count));
    for (const step of [2, 8, 9, -3]) {
      const array = filled(5 + count * Math.abs(step));
      const first = step > 0 ? 3 : array.length - 2;
      const adjacent = type.array(count).map((_, i) => array[first + i * step]);
      unpack(bytes, adjacent, { op: 'sum' });
      const expected = array.slice();
      for (const [i, sum] of adjacent.entries()) expected[first + i * step] = sum;
      const span = type.vector(count, 1, step).over(array, { count: 1, byteOffset: first * type.size });
      unpack(bytes, span, { op: 'sum' });
      assert.deepEqual(array, expected, `${name} ${step}`);
    }
  }
});

test('a few records that are copied many times keep their bytes', () => {
  const Pair = types.record({ a: types.int8, b: float64 });
  const [from, to] = [Pair.array(2), Pair.array(2)];
  for (let i = 0; i < 100; i++) {
    from.set(1, { a: i, b: i / 3 });
    unpack(pack(from), to);
    assert.deepEqual(to.get(1), { a: i, b: i / 3 });
  }
});
