import assert from 'node:assert/strict';
import fc from 'fast-check';
import { copy, Datatype, Keyval, pack, self, types, unpack } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';
import { build, bytesOf, descriptions, spanOf } from './random-types.js';

const { int8, int32, float64 } = types;
const iota = (length, Type = Float64Array) => Type.from({ length }, (_, i) => i);
const values = (span) => Array.from(new Float64Array(pack(span).buffer));
const bounds = ({ size, lb, extent, trueLb, trueExtent }) => [size, lb, extent, trueLb, trueExtent];
const raised = (type) => Object.keys(type.flags).filter((flag) => type.flags[flag]);
const anyType = descriptions({ regular: false });
const alone = self();
/** The ranks share the samples, and each size of job draws others. */
const shared = (runs) => ({ runs: Math.ceil(runs / world.size), seed: 100 * world.size + world.rank });

test('random types have the bytes and flags of the model, and MPI moves those bytes', () => {
  const check = ([description, count]) => {
    const type = build(description);
    const one = bytesOf(description);
    const sorted = one.toSorted((a, b) => a - b);
    assert.equal(type.size, one.length);
    if (one.length > 0)
      assert.deepEqual([type.trueLb, type.trueExtent], [sorted[0], sorted.at(-1) + 1 - sorted[0]]);
    assert.equal(type.flags.overlap, new Set(one).size < one.length);
    assert.equal(
      type.flags.contiguous,
      one.every((at, i) => at === one[0] + i),
    );
    assert.equal(type.flags.noGaps, type.flags.contiguous && type.size === type.extent);

    const span = spanOf(type, count);
    const all = bytesOf(description, count).map((at) => at + span.byteOffset);
    const expected = Uint8Array.from(all, (at) => span.array[at]);
    assert.deepEqual(pack(span), expected);
    const received = new Uint8Array(all.length);
    alone.sendrecv(span, 0, types.byte.over(received), 0);
    assert.deepEqual(received, expected);

    const blank = () => type.over(new Uint8Array(span.array.length), { count, byteOffset: span.byteOffset });
    if (new Set(all).size < all.length) {
      assert.throws(() => alone.irecv(blank(), 0), /do not overlap/);
      assert.throws(() => unpack(expected, blank()), /do not overlap/);
    } else {
      const image = new Uint8Array(span.array.length);
      for (const at of all) image[at] = span.array[at];
      const fills = [
        (to) => unpack(expected, to),
        (to) => copy(span, to),
        (to) => alone.sendrecv(span, 0, to, 0),
      ];
      for (const fill of fills) {
        const target = blank();
        fill(target);
        assert.deepEqual(target.array, image);
      }
    }
    assert.deepEqual(pack(alone.allgather(span)), expected);
  };
  forAll(fc.tuple(anyType, fc.nat(3)), check, shared(2000));
});

test('a random span is accepted exactly if it lies within its array', () => {
  const check = ([description, count, length, start]) => {
    const byteOffset = start % (length + 1);
    const fits = (n) =>
      bytesOf(description, n).every((at) => at + byteOffset >= 0 && at + byteOffset < length);
    const type = build(description);
    const over = (options) => type.over(new Uint8Array(length), { byteOffset, ...options });
    if (fits(count)) assert.equal(over({ count }).count, count);
    else assert.throws(() => over({ count }), /Expected a span within/);
    if (type.size > 0 && type.extent !== 0 && fits(1)) {
      const most = over().count;
      assert.ok(fits(most) && !fits(most + 1));
    }
  };
  forAll(fc.tuple(anyType, fc.nat(3), fc.nat(200), fc.nat()), check, shared(1000));
});

test('numbers that lie a fraction of their size apart travel unchanged', () => {
  const { complex64, complex128 } = types;
  const awkward = [
    complex64.hindexedBlock(2, [-1, 24]).hvector(12, 1, 44),
    complex64.resized(3, -4).hvector(3, 3, 17),
    complex128.hvector(2, 4, 8).hvector(3, 1, 1).hvector(3, 1, 8),
    float64
      .hvector(2, 2, 1)
      .hvector(3, 1, 24)
      .hvector(3, 1, 50)
      .hvector(2, 1, 176)
      .hindexedBlock(1, [25, -50]),
  ];
  for (const span of awkward.map((type) => spanOf(type, 3))) {
    const received = new Uint8Array(3 * span.type.size);
    alone.sendrecv(span, 0, types.byte.over(received), 0);
    assert.deepEqual(received, pack(span));
  }
});

test('nested vectors transpose a matrix', () => {
  const expected = [0, 3, 1, 4, 2, 5];
  assert.deepEqual(values(float64.vector(2, 1, 3).hvector(3, 1, 8).over(iota(6))), expected);
  assert.deepEqual(values(float64.vector(2, 1, 3).resized(0, 8).over(iota(6))), expected);
  const n = 300;
  const matrix = iota(n * n);
  copy(float64.vector(n, 1, n).resized(0, 8).over(matrix), matrix);
  assert.ok(matrix.every((x, i) => x === (i % n) * n + Math.floor(i / n)));
});

test('subarrays in both orders, and block-cyclic darrays', () => {
  const box = (order) => float64.subarray([3, 4], [2, 2], [1, 1], { order });
  assert.deepEqual(values(box('C').over(iota(12))), [5, 6, 9, 10]);
  assert.deepEqual(values(box('F').over(iota(12))), [4, 5, 7, 8]);
  assert.deepEqual(bounds(box('C')), [32, 0, 96, 40, 48]);
  const share = (rank) =>
    values(float64.darray(4, rank, [3, 5], ['block', 'cyclic'], ['default', 2], [2, 2]).over(iota(15)));
  assert.deepEqual([0, 1, 2, 3].map(share), [
    [0, 1, 4, 5, 6, 9],
    [2, 3, 7, 8],
    [10, 11, 14],
    [12, 13],
  ]);
});

test('bounds follow padding, negative strides and resizing', () => {
  const padded = types.struct([
    { type: float64, count: 1, byteOffset: 0 },
    { type: int8, count: 1, byteOffset: 8 },
  ]);
  assert.deepEqual(bounds(padded), [9, 0, 16, 0, 9]);
  assert.deepEqual(bounds(padded.contiguous(3)), [27, 0, 48, 0, 41]);
  assert.deepEqual(bounds(float64.vector(3, 1, -2)), [24, -32, 40, -32, 40]);
  assert.deepEqual(bounds(int32.resized(-3, 9).contiguous(2)), [8, -3, 18, 0, 13]);
  assert.deepEqual(bounds(int32.indexed([0, 2, 0], [-9, 1, 40])), [8, 4, 8, 4, 8]);
  const marked = types.struct([
    { type: int32.resized(2, 5), byteOffset: 0 },
    { type: float64, byteOffset: 64 },
  ]);
  assert.deepEqual(bounds(marked), [12, 2, 5, 0, 72]);
  assert.deepEqual(values(float64.resized(8, 16).over(iota(5))), [0, 2, 4]);
  assert.deepEqual(values(float64.resized(0, -8).over(iota(3), { byteOffset: 16 })), [2, 1, 0]);
});

test('huge and deep types cost no more than their description', () => {
  const transposed = float64.vector(1e6, 1, 1e6).hvector(1e6, 1, 8);
  assert.deepEqual([transposed.size, transposed.flags.overlap], [8e12, false]);
  let deep = float64;
  for (let i = 0; i < 20000; i++) deep = deep.hindexed([1], [i % 2 ? 8 : -8]).dup();
  assert.deepEqual(alone.allgather(deep.over(iota(2))).array, iota(2));
  assert.throws(() => transposed.contiguous(1e6), /less than 2\^53 bytes/);
});

test('flags, names and contents', () => {
  assert.deepEqual(raised(int32), [
    'predefined',
    'basic',
    'data',
    'committed',
    'contiguous',
    'noGaps',
    'oneSided',
  ]);
  const type = int32.vector(2, 2, 1);
  assert.deepEqual(raised(type), ['data', 'derived', 'overlap', 'oneSided']);
  assert.equal(type.commit().flags.committed, true);
  assert.deepEqual(raised(int32.resized(0, 8)), [
    'data',
    'derived',
    'contiguous',
    'userLb',
    'userUb',
    'oneSided',
  ]);
  assert.deepEqual(type.contents, { combiner: 'vector', count: 2, blockLength: 2, stride: 1, type: int32 });
  assert.deepEqual(int32.contents, { combiner: 'named' });
  type.name = 'pairs';
  type.free();
  type.free();
  assert.equal(type.flags.freed, true);
  assert.throws(() => type.contiguous(2), /\(pairs\) has been freed/);
  assert.equal(types.longDoubleInt.flags.unavailable, true);
  assert.throws(() => types.longDoubleInt.over(new Uint8Array(32)), /unavailable/);
});

test('a freed type stays valid for the requests and types that use it', async () => {
  const [next, previous] = [(world.rank + 1) % world.size, (world.rank + world.size - 1) % world.size];
  const inner = float64.vector(50000, 1, 2);
  const outer = inner.dup();
  const [room, shared] = [new Float64Array(99999), world.rank === 0 ? iota(99999) : new Float64Array(99999)];
  const span = inner.over(room);
  const persistent = world.recvInit(span, previous);
  const requests = [
    world.iallgatherv(iota(1)),
    world.ibcast(inner.over(shared)),
    world.irecv(span, previous),
  ];
  inner.free();
  assert.throws(() => world.send(span, next), /has been freed/);
  // Enough new types that MPI's copies of unused ones are freed too.
  for (let i = 0; i < 3000; i++) float64.vector(2, 1, i).commit();
  await Promise.all([...requests, world.isend(outer.over(iota(99999)), next)]);
  assert.deepEqual([room[99998], room[99997], shared[99998]], [99998, 0, 99998]);
  room.fill(0);
  await Promise.all([persistent.start(), world.isend(outer.over(iota(99999)), next)]);
  assert.equal(room[99998], 99998);
  persistent.free();
});

test('attributes are copied by dup and deleted by free', () => {
  const deleted = [];
  const counted = Keyval.create({ copy: (n) => n + 1, delete: (n) => deleted.push(n) });
  const own = Keyval.create();
  const type = int32.contiguous(2);
  type.attributes.set(counted, 0).set(counted, 1).set(own, 'x');
  const twin = type.dup();
  assert.deepEqual([twin.attributes.get(counted), twin.attributes.has(own)], [2, false]);
  counted.free();
  assert.throws(() => type.attributes.get(counted), /Keyval has been freed/);
  twin.free();
  type.free();
  assert.deepEqual(deleted, [0, 2, 1]);
});

test('Fortran handles lead back to their types', () => {
  const type = int32.vector(2, 1, 3);
  for (const each of [type, float64, types.float64Int, types.float64Pair]) {
    assert.equal(Datatype.fromFortran(each.toFortran()), each);
  }
  assert.throws(() => Datatype.fromFortran(123456), /Fortran handle of a datatype/);
});

test('pack and unpack at positions, and with ops', () => {
  const out = new Uint8Array(21);
  const evens = float64.vector(2, 1, 2);
  assert.equal(pack(Int8Array.of(7), { out }).length, 1);
  assert.equal(pack(evens.over(Float64Array.of(1, 0, 2)), { out, position: 1 }).length, 16);
  const into = (op) => {
    const target = Float64Array.of(10, 20, 30);
    assert.equal(unpack(out, evens.over(target), { position: 1, op }), 17);
    return [...target];
  };
  assert.deepEqual(into(), [1, 20, 2]);
  assert.deepEqual(into('sum'), [11, 20, 32]);
  assert.deepEqual(into('noOp'), [10, 20, 30]);
  assert.deepEqual(
    into((old, x) => old - x),
    [9, 20, 28],
  );
  const best = types.float64Int.from([{ value: 1, index: 5 }]);
  unpack(pack(types.float64Int.from([{ value: 1, index: 2 }])), best, { op: 'maxloc' });
  assert.deepEqual(best.get(0), { value: 1, index: 2 });
  assert.throws(() => pack(iota(3), { out }), /at least 24 for the length of out/);
  assert.throws(() => unpack(out, iota(2), { position: 6 }), /at least 22 for the length of bytes/);
});

test('copy fills the start of a longer layout, and refuses too much or other numbers', () => {
  const target = new Float64Array(5);
  copy(Float64Array.of(1, 2), float64.vector(3, 1, 2).over(target));
  assert.throws(() => copy(iota(6), target), { code: 'MPI_ERR_TRUNCATE' });
  assert.throws(() => copy(iota(2, Int32Array), target), /Expected the numbers of int32/);
  assert.deepEqual([...target], [1, 0, 2, 0, 0]);
});

test('builders name their bad arguments', () => {
  const cases = [
    [() => int32.contiguous(-1), /for count/],
    [() => int32.vector(1, 1, 0.5), /for stride/],
    [() => int32.indexed([1, 1], [0]), /length of displacements/],
    [() => int32.indexedBlock([1], [0]), /for blockLength/],
    [() => int32.subarray([4], [2], [3]), /from 0 to 2 for starts\[0\]/],
    [() => int32.darray(4, 0, [8], ['block'], [1], [4]), /at least 2 for blockSizes\[0\]/],
    [() => int32.darray(4, 0, [8], ['cyclic'], [1], [3]), /product of processGrid/],
    [() => types.struct([{ type: 'int', byteOffset: 0 }]), /members\[0\].type/],
    [() => int32.over([1]), /typed array/],
    [() => int32.vector(4, 1, 4).over(new Int32Array(8)), /reaches from byte 0 to 52/],
    [() => int32.over(new Int32Array(new ArrayBuffer(8, { maxByteLength: 16 }))), /resizable/],
  ];
  for (const [call, message] of cases) assert.throws(call, message);
  const span = int32.over(new Int32Array(2));
  structuredClone(span.array.buffer, { transfer: [span.array.buffer] });
  assert.throws(() => world.send(span, 0), /detached/);
});

test('the Fortran handle of a freed type is refused', () => {
  for (let i = 0; i < 1500; i++) {
    const type = float64.vector(2, 1, 2 + i);
    const id = type.toFortran();
    assert.equal(Datatype.fromFortran(id), type);
    type.free();
    assert.throws(() => Datatype.fromFortran(id), /a datatype that is not freed/);
  }
});
