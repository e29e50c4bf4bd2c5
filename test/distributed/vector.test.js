import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { DistributedVector, Distribution, types, zip } from 'mpi4node';
import { mismatchUnderCheck, test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';
import {
  contiguousLayouts,
  distributionOf,
  forVectors,
  gives,
  holds,
  layouts,
  lengths,
  range,
  TYPE_NAMES,
} from './model.js';

const ANY = TYPE_NAMES;
const { rank, size } = world;
const isLast = rank === size - 1;
const create = (length, options) => DistributedVector.create(world, types.float64, length, options);

function dawdle(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

test('distributions place elements as documented', () => {
  const owners = (v) => range(v.length, (i) => v.owner(i));
  const block = create(2 * size + 1);
  assert.deepEqual(owners(block), [0, ...range(2 * size, (i) => i >> 1)]);
  const cyclic = create(23, { distribution: Distribution.blockCyclic(3) });
  assert.deepEqual(
    owners(cyclic),
    range(23, (i) => Math.floor(i / 3) % size),
  );
  const counted = create(4, {
    distribution: Distribution.counts(range(size, (r) => (r === size - 1 ? 4 : 0))),
  });
  assert.deepEqual(
    owners(counted),
    range(4, () => size - 1),
  );
});

test('local, globalIndex, owner and segments agree', () => {
  forVectors([ANY], ({ view, model }) => {
    const mine = range(model.length).filter((i) => view.owner(i) === rank);
    assert.deepEqual(
      range(view.local.length, (i) => view.globalIndex(i)),
      mine,
    );
    assert.deepEqual(
      [...view.local],
      mine.map((i) => model[i]),
    );
    let next = 0;
    for (const { rank: owner, start, length, local } of view.segments()) {
      assert.ok(start === next && length > 0);
      next += length;
      assert.ok(range(length).every((i) => view.owner(start + i) === owner));
      assert.deepEqual(local, owner === rank ? model.subarray(start, next) : undefined);
    }
    assert.equal(next, model.length);
  });
});

test('from and fromLocal copy their arrays', () => {
  const check = ({ model }, layout) => {
    const options = { root: size - 1, distribution: distributionOf(layout, model.length) };
    const v = DistributedVector.from(world, isLast ? model : null, options);
    assert.deepEqual(v.toArray(), model);
    v.free();
  };
  forVectors([ANY], check, { extra: layouts });
  const part = Int16Array.from(range(rank % 3, () => rank));
  const joined = DistributedVector.fromLocal(world, part, { halo: 1 });
  assert.deepEqual(joined.local, part);
  part.fill(-1);
  holds(
    joined,
    range(size).flatMap((r) => range(r % 3, () => r)),
  );
  assert.deepEqual(
    DistributedVector.from(world, [1, 2], { type: types.uint8 }).toArray(),
    Uint8Array.of(1, 2),
  );
});

test('resize and redistribute keep the elements, and the views of them', () => {
  const check = ({ vector, all, type }, [layout, length]) => {
    const view = vector.slice();
    if (!(layout.blockSize && vector.halo.before)) vector.redistribute(distributionOf(layout, all.length));
    holds(view, all);
    const fill = type.isBigInt ? 9n : 9;
    holds(
      vector.resize(length, fill),
      range(length, (i) => all[i] ?? fill),
    );
    assert.equal(world.allreduce(vector.local.length, 'sum'), length);
    if (length >= all.length) holds(view, all);
    else assert.throws(() => view.toArray(), /resized/);
  };
  forVectors([ANY], check, { extra: fc.tuple(layouts, lengths) });
});

test('one-sided reads and writes reach any rank', () => {
  const check = ({ vector, view, all, model, type }, [a, b]) => {
    vector.sync();
    const [start, end] = [a, b].map((x) => x % (model.length + 1)).sort((x, y) => x - y);
    assert.deepEqual(view.read(start, end), model.slice(start, end));
    assert.deepEqual([...view], [...model]);
    if (start < end) assert.equal(view.get(start), model[start]);
    vector.sync();
    const element = type.isBigInt ? BigInt : Number;
    model.set(range(end - start, element), start);
    if (isLast) view.write(start, model.slice(start, end));
    if (start > 0) {
      model[start - 1] = element(77);
      if (rank === 0) view.set(start - 1, element(77));
    }
    holds(vector, all);
  };
  forVectors([ANY], check, { extra: fc.tuple(fc.nat(), fc.nat()), runs: 40 });
  assert.deepEqual([...create(20_000).iota()], range(20_000));
});

test("a write may take its values from the vector's own memory", () => {
  const v = create(4 * size + 1).iota();
  const own = range(5).slice(0, size > 1 ? 5 : 4);
  if (rank === 0) v.write(1, v.local.subarray(0, own.length));
  holds(v.slice(1, 1 + own.length), own);
});

test('a vector whose buffer was transferred away throws', {
  skip: !ArrayBuffer.prototype.transfer && 'needs transfer',
}, () => {
  const v = create(size);
  if (isLast) v.local.buffer.transfer();
  assert.throws(() => v.add(1).sum(), /detached/);
  v.free();
});

test('a collective call sees late one-sided writes, and waits for late reads', async () => {
  const v = create(4 * size, { halo: { before: 1, after: 1, periodic: true } });
  const readers = {
    sum: () => v.sum(),
    max: () => v.max(),
    mapped: () => v.map((x) => x).sum(),
    gathered: () => v.gatherAt([0])[0],
    halo() {
      v.exchangeHalo();
      return world.allreduce(v.localWithHalo.at(-1), 'max');
    },
    async awaitedHalo() {
      await v.iexchangeHalo();
      return world.allreduce(v.localWithHalo.at(-1), 'max');
    },
  };
  let value = 0;
  for (const [name, read] of Object.entries(readers)) {
    value++;
    if (isLast) {
      dawdle(10);
      v.set(0, value);
    }
    assert.equal(await read(), value, name);
  }
  if (isLast) {
    dawdle(10);
    assert.equal(v.get(0), value);
  }
  v.generate((i) => {
    if (i === 0) dawdle(10);
    return 50;
  });
  assert.equal(v.get(0), 50);
});

test('halos of any width are filled and reduced, periodic or not', async () => {
  const halos = fc.record({
    before: fc.nat(12),
    after: fc.integer({ min: 1, max: 12 }),
    periodic: fc.boolean(),
  });
  await forAll(
    fc.tuple(lengths, contiguousLayouts, halos, fc.boolean()),
    async ([length, layout, halo, awaits]) => {
      const v = create(length, { distribution: distributionOf(layout, length), halo, fill: -1 }).iota(1);
      const start = world.exscan(v.local.length, 'sum') - halo.before;
      const sources = range(v.localWithHalo.length, (i) =>
        halo.periodic && length > 0 ? (((start + i) % length) + length) % length : start + i,
      );
      if (awaits) await v.iexchangeHalo();
      else v.exchangeHalo();
      assert.deepEqual(
        [...v.localWithHalo],
        sources.map((at) => (at >= 0 && at < length ? at + 1 : -1)),
      );
      v.reduceHalo('sum');
      const copies = world.objects.allgather(sources).flat();
      holds(
        v,
        range(length, (i) => (i + 1) * copies.filter((at) => at === i).length),
      );
      v.free();
    },
  );
});

test('several halo exchanges may be under way, across other calls and a free', async () => {
  const [a, b, c] = [1, 100, 0].map((start) =>
    create(size, { halo: { after: 1, periodic: true } }).iota(start),
  );
  if (isLast) b.set(0, 100);
  const requests = [a, b, c].map((v) => v.iexchangeHalo());
  c.free();
  assert.equal(a.min(), 1);
  await Promise.all(requests);
  assert.deepEqual(
    [a.localWithHalo[1], b.localWithHalo[1]],
    [1, 100].map((start) => start + ((rank + 1) % size)),
  );
});

test('a batch gives the same results, and refuses one-sided access', () => {
  const [u, next] = [0, 1].map(() => create(40, { halo: 1 }));
  const smooth = () => {
    u.generate((i) => i * i);
    for (let step = 0; step < 5; step++) {
      next.slice(1, -1).assign(u.slice(0, -2).add(u.slice(2)).div(2));
      u.assign(next).exchangeHalo();
    }
    u.iexchangeHalo().wait();
    return [u.sum(), u.localWithHalo[0], ...u.sort().toArray()];
  };
  assert.deepEqual(DistributedVector.batch(world, smooth), smooth());
  assert.throws(() => DistributedVector.batch(world, () => u.get(0)), /batch/);
  assert.throws(() => DistributedVector.batch(world, async () => {}), /synchronous/);
  const failsOnOneRank = () => {
    u.generate((i) => (i === 39 ? assert.fail('at 39') : i));
    u.exchangeHalo();
  };
  assert.throws(() => DistributedVector.batch(world, failsOnOneRank), /at 39/);
  assert.equal(u.fill(1).sum(), 40);
});

test("one rank's bad argument or failing callback throws on every rank", () => {
  const v = create(3 * size).iota();
  const fails = (x) => (x === v.length - 1 ? assert.fail('the last element') : x);
  const only = (bad, good) => (isLast ? bad : good);
  for (const [call, message] of [
    [() => create(only(-1, 1)), /length/],
    [() => create(1, { fill: only('x', 0) }), /fill/],
    [() => DistributedVector.create(world, only('float64', types.float64), 1), /type/],
    [() => DistributedVector.from(world, null, { root: size - 1 }), /array/],
    [() => v.gatherAt([only(v.length, 0)]), /indices\[0\]/],
    [() => v.gatherAt([0, only(0.5, 0)]), /indices\[1\]/],
    [() => v.scatterAt([0], only([], [1])), /values/],
    [() => v.sum(only(7, {})), /options/],
    [() => v.dot(only(v.slice(1), v)), /length/],
    [() => v.histogram(only(0, 1), [0, 1]), /bins/],
    [() => v.toArray({ root: only(size, 0) }), /root/],
    [() => v.sort({ compare: only(1, undefined) }), /compare/],
    ...['sum', 'min', 'toArray', 'materialize', 'inclusiveScan', 'argsort', 'unique'].map((name) => [
      () => v.map(fails)[name](),
      /the last element/,
    ]),
    ...['forEach', 'count', 'filter'].map((name) => [() => v[name](fails), /the last element/]),
    [() => v.reduce((a, b) => a + fails(b), 0), /the last element/],
    [() => v.assign(v.map(fails)), /the last element/],
  ]) {
    assert.throws(call, message, `${call}`);
  }
  holds(v, range(v.length));
});

test('ranks that make different calls get an error', {
  skip: mismatchUnderCheck || (size === 1 && 'needs two ranks'),
}, () => {
  const [a, b] = [create(10, { fill: 1 }), create(10)];
  for (const call of [
    () => create(10 + rank),
    () => DistributedVector.fromLocal(world, isLast ? new Int32Array(1) : new Float32Array(1)),
    () => (isLast ? a : b).sum(),
    () => (isLast ? a.min() : a.sum()),
    () => a.slice(rank).fill(0),
    () => a.toArray({ root: rank }),
    () => a.histogram(1 + rank, [0, 1]),
  ]) {
    assert.throws(call, /every rank/, `${call}`);
  }
  assert.equal(a.sum(), 10);
});

test('misuse is refused with its cause', () => {
  const v = create(6).iota();
  const bytes = DistributedVector.create(world, types.uint8, 300);
  let deep = v;
  for (let i = 0; i < 20_000; i++) deep = deep.add(1);
  const other = world.dup();
  for (const [call, message] of [
    [() => v.get(6), /index/],
    [() => v.slice(4, 2), /end/],
    [() => v.slice(0, 7), /end/],
    [() => v.write(5, [1, 2]), /number of values/],
    [() => bytes.set(0, 256), /value/],
    [() => bytes.write(0, Float64Array.of(1, 0.5)), /values/],
    [() => bytes.iota(), /last element/],
    [() => v.add('1'), /other/],
    [() => zip(v, bytes), /length/],
    [() => zip(v, [1]), /view/],
    [() => v.add(DistributedVector.create(other, types.float64, 6)), /communicator/],
    [() => v.inclusiveScan({ out: v.add(1) }), /out/],
    [() => v.reduce('band'), /float64/],
    [() => v.exchangeHalo(), /halo/],
    [() => create(6, { halo: { width: 1 } }), /width/],
    [() => create(6, { halo: 1, distribution: Distribution.blockCyclic(1) }), /blockCyclic/],
    [() => create(6, { distribution: Distribution.counts(range(size, () => 7)) }), /add up/],
    [() => create(2 ** 52), /elements on a rank.* but 4503599627370496 elements put/],
    [() => create(2 ** 53 - 1), /elements on a rank.* but 9007199254740991 elements put/],
    [() => create(4, Distribution.blockCyclic(1)), /Expected {distribution} for options/],
    [() => create(4).map((x) => x, types.int32), /Expected {type} for options/],
    [() => create(4).materialize(types.int32), /Expected {type} for options/],
    [() => v.count(() => v.sum()), /collective/],
    [() => v.generate((i) => v.get(5 - i)), /operand/],
    [() => v.count(() => v.free()), /cannot free/],
    [() => deep.sum(), /materialize/],
  ]) {
    assert.throws(call, message, `${call}`);
  }
  assert.equal(bytes.sum(), 0);
  holds(
    create(6).generate((i) => v.get(5 - i)),
    [5, 4, 3, 2, 1, 0],
  );
  let shared = v;
  for (let i = 0; i < 60; i++) shared = shared.add(shared);
  assert.equal(shared.slice(1).min(), 2 ** 60);
});

test('a freed vector and its views throw', () => {
  const v = create(6);
  const view = v.add(1);
  v[Symbol.dispose]();
  v.free();
  assert.ok(v.freed);
  for (const use of [() => v.local, () => v.get(0), () => v.sum(), () => view.toArray()]) {
    assert.throws(use, /DistributedVector has been freed/);
  }
  assert.match(inspect(v), /freed/);
});

test('logging shows this rank alone', () => {
  const v = DistributedVector.create(world, types.int32, 10 * size).iota();
  if (!isLast) return;
  const first = range(8, (i) => 10 * rank + i).join(', ');
  assert.equal(
    inspect(v),
    `DistributedVector(${10 * size}) int32, block; on rank ${rank} of ${size}: [${first}, ... 2 more]`,
  );
  assert.match(inspect(v.mul(2)), /^View\(\d+\) float64/);
});

test('vectors work on a part of the ranks', () => {
  const half = world.split(rank % 2);
  const v = DistributedVector.create(half, types.int32, 5 + (rank % 2)).generate((i) => -i);
  assert.equal(v.sort().get(0), -4 - (rank % 2));
  v.free();
  half.free();
});

const Particle = types.record({ id: types.int16, mass: types.float64, pos: types.float32.contiguous(2) });
const Pixel = types.record({ id: types.uint8, mass: types.uint8, pos: types.int8.contiguous(1) });

test('vectors of records move, map, filter, scan and sort', () => {
  const cases = fc.tuple(fc.constantFrom(Particle, Pixel), lengths, layouts, layouts);
  const check = ([type, length, first, second]) => {
    const at = (i) => ({ id: i, mass: (i * 7) % 5, pos: type === Pixel ? [-i | 0] : [i / 2, 1] });
    const model = range(length, at);
    const options = { type, root: size - 1, distribution: distributionOf(first, length) };
    const v = DistributedVector.from(world, isLast ? type.from(model) : null, options);
    holds(v, model);
    const other = DistributedVector.create(world, type, length, {
      fill: at(3),
      distribution: distributionOf(second, length),
    });
    holds(
      other,
      range(length, () => at(3)),
    );
    assert.ok(other.generate(at).equals(v));
    other.assign(zip(v, other).map((p, q) => ({ ...p, mass: p.mass + q.mass + 1 })));
    assert.equal(other.equals(v), length === 0);
    assert.equal(
      other.map((p) => p.mass).sum(),
      model.reduce((sum, p) => sum + 2 * p.mass + 1, 0),
    );
    holds(other.assign(v), model);
    gives(
      v.filter((p) => p.mass > 1),
      model.filter((p) => p.mass > 1),
    );
    const heavier = (p, q) => (q.mass > p.mass ? q : p);
    assert.deepEqual(v.reduce(heavier, at(0)), model.reduce(heavier, at(0)));
    gives(
      v.inclusiveScan({ op: heavier }),
      model.map((_, i) => model.slice(0, i + 1).reduce(heavier)),
    );
    const compare = (p, q) => p.mass - q.mass;
    holds(other.sort({ compare }), model.toSorted(compare));
    if (length > 0) {
      assert.deepEqual([...v.gatherAt([length - 1, 0])], [model.at(-1), model[0]]);
      v.scatterAt([0], [at(rank)], { op: heavier });
      model[0] = range(size, at).reduce(heavier);
    }
    holds(v.resize(length + 2, at(9)), [...model, at(9), at(9)]);
    v.free();
    other.free();
  };
  forAll(cases, check, { runs: 30 });
});

test('records have halos and one-sided access, and refuse what needs numbers', () => {
  const at = (id) => ({ id, mass: 1.5, pos: [id, 2] });
  const part = Particle.from([at(rank)]);
  const v = DistributedVector.fromLocal(world, part, { halo: { after: 1, periodic: true } });
  v.exchangeHalo();
  assert.deepEqual([...v.localWithHalo], [at(rank), at((rank + 1) % size)]);
  v.sync();
  if (isLast) v.set(0, at(70));
  v.sync();
  assert.deepEqual([...v], [at(70), ...range(size, at).slice(1)]);
  assert.deepEqual(v.get(0), at(70));
  assert.throws(() => v.count((p) => p.mass++), /read only/);
  assert.throws(() => v.generate(() => ({ id: 1 })), /mass/);
  for (const call of ['sum', 'max', 'sqrt', 'iota', 'unique']) assert.throws(() => v[call](), /map them/);
  assert.throws(() => v.sort(), /compare/);
  assert.throws(() => v.assign(create(size)), /record type/);
  assert.throws(() => DistributedVector.create(world, types.float64.contiguous(2), 1), /record type/);
});

test('fill writes each record type by its own layout, after 64-bit integers too', () => {
  const cases = [
    [types.int64, 3n],
    [types.record({ a: types.float64 }), { a: 1.5 }],
    [types.record({ a: types.float32 }), { a: 2.5 }],
    [types.record({ x: types.float64, y: types.int32 }), { x: 1, y: 2 }],
    [types.uint64, 4n],
  ];
  for (const [type, value] of cases) {
    const v = DistributedVector.create(world, type, 7).fill(value);
    assert.deepEqual([...v.toArray()], Array(7).fill(value));
    v.free();
  }
});

test('gatherAt in a batch reads what the call before it wrote, however late the owner is', () => {
  const v = create(3 * size);
  const seen = DistributedVector.batch(world, () => {
    if (isLast) dawdle(30);
    const values = v.fill(7).gatherAt([0, v.length - 1]);
    v.fill(9);
    return values;
  });
  assert.deepEqual([...seen], [7, 7]);
  v.free();
});

test("an empty plain array takes the other ranks' type in fromLocal", () => {
  const joined = (part) => DistributedVector.fromLocal(world, isLast ? part : []).toArray();
  assert.deepEqual(joined([5n]), BigInt64Array.of(5n));
  assert.deepEqual(joined(Int16Array.of(5)), Int16Array.of(5));
  assert.deepEqual(joined([]), new Float64Array(0));
  if (size === 1) return;
  assert.throws(() => DistributedVector.fromLocal(world, isLast ? [5n] : [5]), /but they differ/);
});
