import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DistributedVector, Distribution, Op, random, types, zip } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';
import { forVectors, gives, holds, NUMBER_TYPES, numerically, range, TYPE_NAMES } from './model.js';

const ANY = TYPE_NAMES;
const SMALL = ['int8', 'uint8', 'int16', 'float32', 'float64'];
const from = (array, options) => DistributedVector.from(world, array, options);
const zeroOf = ({ type }) => (type.isBigInt ? 0n : 0);
const add = (a, b) => a + b;
/** Sums may differ in the sign of a zero. */
const unsigned = (x) => (x === 0 ? 0 : x);

test('toArray and materialize keep elements and types', () => {
  forVectors([ANY], ({ view, model }) => {
    assert.deepEqual(view.toArray(), model);
    const root = world.size - 1;
    assert.deepEqual(view.toArray({ root }), world.rank === root ? model : undefined);
    const copy = view.materialize();
    assert.equal(copy.type, view.type);
    gives(copy, model);
  });
});

test('assign realigns operands of any distribution and offset', () => {
  forVectors([['float64'], NUMBER_TYPES, NUMBER_TYPES], (a, b, c) => {
    a.view.assign(zip(b.view, c.view, a.view).map((x, y, z, i) => x - 2 * y + z * i));
    a.model.set(a.model.map((z, i) => b.model[i] - 2 * c.model[i] + z * i));
    holds(a.vector, a.all);
    a.view.assign(b.view);
    a.model.set(b.model);
    holds(a.vector, a.all);
  });
  for (const name of ANY) {
    const copies = (a, b) => {
      a.model.set(b.model);
      a.view.assign(b.view);
      holds(a.vector, a.all);
    };
    forVectors([[name], [name]], copies, { runs: 8 });
  }
});

test('assign reads overlapping inputs before it writes', () => {
  const shifts = fc.tuple(fc.nat(4), fc.nat(4), fc.nat(4));
  const check = ({ view, model }, starts) => {
    const length = model.length - Math.max(...starts);
    if (length < 0) return;
    const [to, x, y] = starts.map((start) => view.slice(start, start + length));
    to.assign(x.sub(y.mul(2)));
    model.set(
      range(length, (i) => model[starts[1] + i] - model[starts[2] + i] * 2),
      starts[0],
    );
    holds(view, model);
    to.assign(x);
    model.copyWithin(starts[0], starts[1], starts[1] + length);
    holds(view, model);
  };
  forVectors([['float64']], check, { extra: shifts });
});

test('a slice of a computed view keeps the indices of its callbacks', () => {
  forVectors([NUMBER_TYPES], ({ view, model }) => {
    const start = model.length >> 1;
    const expected = [...model].map((x, i) => x + 1000 * i).slice(start);
    const tail = view.map((x, i) => x + 1000 * i).slice(start);
    holds(
      tail.map((x, i) => x - i),
      expected.map((x, i) => x - i),
    );
  });
});

test('fill, iota and generate write only their slice', () => {
  forVectors([ANY], ({ vector, view, all, model, type }) => {
    const element = type.isBigInt ? BigInt : Number;
    view.fill(element(7));
    model.fill(element(7));
    holds(vector, all);
    view.iota(3);
    model.set(range(model.length, (i) => element(3 + i)));
    holds(vector, all);
    view.generate((i) => element((i * i) % 101));
    model.set(range(model.length, (i) => element((i * i) % 101)));
    holds(vector, all);
  });
});

test('arithmetic follows JavaScript in float64', () => {
  const binary = { add, sub: (x, y) => x - y, mul: (x, y) => x * y, div: (x, y) => x / y };
  Object.assign(binary, { pow: (x, y) => x ** y, minimum: Math.min, maximum: Math.max });
  const unary = ['abs', 'sqrt', 'exp', 'log', 'sin', 'cos', 'tan', 'tanh', 'floor', 'ceil', 'round', 'sign'];
  const check = (a, b) => {
    for (const [name, fn] of Object.entries(binary)) {
      holds(
        a.view[name](b.view),
        [...a.model].map((x, i) => fn(x, b.model[i])),
      );
      holds(
        a.view[name](3),
        [...a.model].map((x) => fn(x, 3)),
      );
    }
    for (const name of unary)
      holds(
        a.view[name](),
        [...a.model].map((x) => Math[name](x)),
      );
    holds(
      a.view.neg(),
      [...a.model].map((x) => -x),
    );
  };
  forVectors([NUMBER_TYPES, NUMBER_TYPES], check, { runs: 10 });
});

test('arithmetic on 64-bit integers is exact or throws', () => {
  const big = from(BigInt64Array.of(2n ** 60n + 1n, -5n, 0n));
  const small = from(Int8Array.of(1, -2, 3));
  holds(big.mul(2).add(small).sub(1n).abs(), [2n ** 61n + 2n, 13n, 2n]);
  holds(from(Uint8Array.of(1, 9)).sub(5n), [-4n, 4n]);
  holds(from(BigUint64Array.of(2n ** 64n - 1n)).add(-1n), [2n ** 64n - 2n]);
  holds(big.minimum(0).neg(), [0n, 5n, 0n]);
  holds(big.slice(1).div(2), [-2.5, 0]);
  holds(big.slice(1).mul(0.5), [-2.5, 0]);
  holds(
    big.map((x) => x + 1n, { type: types.int64 }),
    [2n ** 60n + 2n, -4n, 1n],
  );
  assert.throws(() => big.mul(8).toArray(), /int64/);
  assert.throws(() => big.map((x) => x).toArray(), /types\.int64/);
  holds(big.assign(big.map((x) => x + 2n)), [2n ** 60n + 3n, -3n, 2n]);
  holds(big.iota(2n ** 62n), [2n ** 62n, 2n ** 62n + 1n, 2n ** 62n + 2n]);
});

test('a typed map rounds or checks its results', () => {
  const v = from([1, 2, 3]);
  assert.equal(v.map((x) => x / 10, { type: types.float32 }).max(), Math.fround(0.3));
  assert.deepEqual(v.map((x) => x > 1, { type: types.uint8 }).toArray(), Uint8Array.of(0, 1, 1));
  assert.throws(() => v.map((x) => x / 2, { type: types.int32 }).sum(), /int32.*\.5/);
  assert.throws(() => v.mul(100).materialize({ type: types.uint8 }), /uint8.*300/);
  assert.throws(() => v.map(() => undefined).sum(), /received undefined/);
});

test('sum, dot and norm', () => {
  forVectors([ANY], (a) => {
    const expected = [...a.model].reduce(add, zeroOf(a));
    assert.equal(a.view.sum(), expected);
    assert.equal(a.view.sum({ exact: true }), expected);
    const norm = Math.sqrt([...a.model].reduce((sum, x) => sum + Number(x) ** 2, 0));
    if (Number.isFinite(norm)) assert.ok(Math.abs(a.view.norm() - norm) <= 1e-12 * norm);
    else assert.equal(a.view.norm(), norm);
  });
  forVectors([SMALL, NUMBER_TYPES], (a, b) => {
    assert.equal(
      a.view.dot(b.view),
      [...a.model].reduce((sum, x, i) => sum + x * b.model[i], 0),
    );
  });
  forVectors(
    [
      ['int64', 'uint64'],
      ['int64', 'uint64', 'int32'],
    ],
    (a, b) => {
      assert.equal(
        a.view.dot(b.view),
        a.model.reduce((sum, x, i) => sum + x * BigInt(b.model[i]), 0n),
      );
    },
  );
  for (const scale of [2 ** 700, 2 ** -700]) assert.equal(from([3 * scale, -4 * scale]).norm(), 5 * scale);
});

test('an integer sum is exact up to 2^53 and throws past it', () => {
  const most = 2 ** 31 - 1;
  const a = from(Int32Array.of(most, most, 3));
  assert.equal(a.dot(from(Int32Array.of(most, -most, 5))), 15);
  assert.throws(() => a.dot(a), /2\^53/);
  const many = DistributedVector.create(world, types.uint32, 2 ** 21 + 1, { fill: 2 ** 32 - 1 });
  assert.equal(many.slice(1).sum(), 2 ** 53 - 2 ** 21);
  assert.throws(() => many.sum(), /2\^53/);
  assert.throws(() => many.inclusiveScan(), /2\^53/);
  many.free();
});

test('an exact sum is the rounded true sum', () => {
  const terms = fc.array(fc.tuple(fc.integer(), fc.integer({ min: 0, max: 200 })), {
    maxLength: 60,
    size: 'max',
  });
  forAll(terms, (pairs) => {
    const expected = Number(pairs.reduce((sum, [m, e]) => sum + (BigInt(m) << BigInt(e)), 0n)) / 2 ** 100;
    const v = from(pairs.map(([m, e]) => Number(BigInt(m) << BigInt(e)) / 2 ** 100));
    assert.equal(v.sum({ exact: true }), expected);
    v.free();
  });
  const { MAX_VALUE, MIN_VALUE } = Number;
  for (const [values, expected] of [
    [[MAX_VALUE, MAX_VALUE, -MAX_VALUE, MIN_VALUE, -MAX_VALUE, MIN_VALUE], 2 * MIN_VALUE],
    [[MAX_VALUE, MAX_VALUE], Infinity],
    [[2 ** 53, 1], 2 ** 53],
    [[2 ** 53, 1, MIN_VALUE], 2 ** 53 + 2],
  ]) {
    assert.equal(from(values).sum({ exact: true }), expected);
  }
  const tenths = DistributedVector.create(world, types.float64, 2 ** 22, { fill: 0.1 });
  assert.equal(tenths.sum({ exact: true }), 0.1 * 2 ** 22);
  tenths.free();
});

test('min and max propagate NaN, and ties take the lowest index', () => {
  const check = ({ view, model }) => {
    for (const [name, beats] of [
      ['min', (a, b) => a < b],
      ['max', (a, b) => a > b],
    ]) {
      if (model.length === 0) {
        assert.throws(() => view[name](), /at least one element/);
        continue;
      }
      const nan = model.findIndex(Number.isNaN);
      const at = nan >= 0 ? nan : model.reduce((best, x, i) => (beats(x, model[best]) ? i : best), 0);
      assert.equal(unsigned(view[name]()), unsigned(model[at]));
      assert.equal(view[`arg${name}`](), at);
    }
  };
  forVectors([ANY], check, { runs: 120 });
});

test('reduce keeps index order and applies its initial value once', () => {
  forVectors([ANY], ({ view, model, type }) => {
    const initial = type.isBigInt ? 5n : 5;
    assert.equal(
      view.reduce((_, b) => b, initial),
      model.at(-1) ?? initial,
    );
    assert.equal(
      view.reduce((a) => a, initial),
      initial,
    );
    assert.equal(view.reduce('sum', initial), [...model].reduce(add, initial));
    if (model.length > 0) assert.equal(view.reduce(Op.create((a) => a)), model[0]);
    else assert.throws(() => view.reduce(add), /initial/);
  });
});

test('forEach, count, filter and equals', () => {
  forVectors([ANY, ANY], ({ view, model }, other) => {
    const seen = [];
    view.forEach((x, i) => {
      seen.push([i, x]);
    });
    const visits = world.objects
      .allgather(seen)
      .flat()
      .sort(([i], [j]) => i - j);
    assert.deepEqual(visits, [...model.entries()]);
    const wanted = (x, i) => x > 1 || i % 5 === 0;
    assert.equal(view.count(wanted), model.filter(wanted).length);
    const kept = view.filter(wanted);
    assert.equal(kept.distribution, Distribution.block());
    gives(kept, model.filter(wanted));
    const copy = from(model, { distribution: Distribution.blockCyclic(2) });
    assert.equal(view.equals(copy), !model.some(Number.isNaN));
    assert.equal(
      view.equals(other.view),
      model.every((x, i) => x <= other.model[i] && x >= other.model[i]),
    );
    if (model.length > 0) assert.equal(view.equals(copy.slice(1)), false);
    copy.free();
  });
});

function scanned(values, fn, initial, isExclusive) {
  let total = initial;
  return [...values].map((x) => {
    const before = total;
    total = total === undefined ? x : fn(total, x);
    return unsigned(isExclusive ? before : total);
  });
}

test('scans, into a new vector, another vector or their own operand', () => {
  const ops = [
    ['sum', add, 0],
    ['max', Math.max, 0],
    [(a) => a, (a) => a, 9],
    [(_, b) => b, (_, b) => b, 9],
  ];
  const check = (a, out, [op, fn, initial]) => {
    const scans = (result, expected) => holds(result.add(0), expected);
    const fresh = a.view.inclusiveScan({ op });
    scans(fresh, scanned(a.model, fn));
    fresh.free();
    assert.equal(a.view.exclusiveScan({ op, initial, out: out.view }), out.view);
    out.model.set(scanned(a.model, fn, initial, true));
    scans(out.vector, out.all.map(unsigned));
    let calls = 0;
    const counted = out.view.map((x) => {
      calls++;
      return x;
    });
    scans(counted.inclusiveScan({ op, out: out.view }), scanned(out.model, fn));
    assert.equal(world.allreduce(calls, 'sum'), a.model.length);
  };
  forVectors([SMALL, ['float64']], check, { extra: fc.constantFrom(...ops), runs: 100 });
});

test('scans with built-in ops start from their identity and stay exact', () => {
  const v = from(Uint32Array.of(0xffff00ff, 0xf0000003, 6));
  gives(v.exclusiveScan({ op: 'band' }), [0xffffffff, 0xffff00ff, 0xf0000003]);
  gives(v.exclusiveScan({ op: 'min' }), [0xffffffff, 0xffff00ff, 0xf0000003]);
  gives(v.inclusiveScan({ op: 'bxor' }), [0xffff00ff, 0x0fff00fc, 0x0fff00fa]);
  gives(v.exclusiveScan(), [0, 0xffff00ff, 0xffff00ff + 0xf0000003]);
  gives(
    from(Int32Array.from(range(200, (i) => i << 20))).inclusiveScan({ op: 'prod' }),
    range(200, () => 0),
  );
  const half = 2n ** 62n;
  const big = from(BigInt64Array.of(-half, -half, half, half, half, 1n));
  gives(big.inclusiveScan(), [-half, -2n * half, -half, 0n, half, half + 1n]);
  assert.throws(() => big.slice(2).inclusiveScan(), /int64/);
  assert.throws(() => v.exclusiveScan({ op: add }), /initial/);
  assert.throws(() => v.inclusiveScan({ out: v }), /uint32/);
});

test('histogram counts by its edges', () => {
  const countsOf = (values, edges) =>
    range(edges.length - 1, (bin) => {
      const isLast = bin === edges.length - 2;
      return values.filter((x) => x >= edges[bin] && (isLast ? x <= edges[bin + 1] : x < edges[bin + 1]))
        .length;
    });
  const evenly = (bins, low, high) => [...range(bins, (i) => i * ((high - low) / bins) + low), high];
  const check = ({ view, model }, bins) => {
    const values = [...model].map(Number);
    assert.deepEqual([...view.histogram(bins, [-30, 3])], countsOf(values, evenly(bins, -30, 3)));
    assert.deepEqual([...view.histogram([-50, 0, 0.25, 3, 90])], countsOf(values, [-50, 0, 0.25, 3, 90]));
    if (!values.every(Number.isFinite)) return assert.throws(() => view.histogram(bins), /finite/);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    if (low < high) assert.deepEqual([...view.histogram(bins)], countsOf(values, evenly(bins, low, high)));
  };
  forVectors([ANY], check, { extra: fc.integer({ min: 1, max: 40 }) });
  const onEdges = range(1001, (i) => i / 1000);
  assert.deepEqual([...from(onEdges).histogram(1000, [0, 1])], countsOf(onEdges, evenly(1000, 0, 1)));
  assert.deepEqual([...from([4, 4]).histogram(3)], [0, 2, 0]);
});

test('sort, argsort and unique are stable and put NaN last', () => {
  const check = ({ vector, view, all, model }) => {
    const order = range(model.length).sort((i, j) => numerically(model[i], model[j]));
    gives(view.argsort(), order);
    const sorted = order.map((i) => model[i]);
    gives(
      view.unique(),
      sorted.filter((x, i) => i === 0 || numerically(sorted[i - 1], x) !== 0),
    );
    model.set(sorted);
    view.sort();
    holds(vector, all);
  };
  forVectors([ANY], check, { runs: 100 });
});

test('sort and argsort follow compare, stably', () => {
  const compare = (a, b) => (Number(b) & 3) - (Number(a) & 3);
  forVectors([ANY], ({ vector, view, all, model }) => {
    gives(
      view.argsort({ compare }),
      range(model.length).sort((i, j) => compare(model[i], model[j])),
    );
    model.set([...model].sort(compare));
    view.sort({ compare });
    holds(vector, all);
  });
});

test('a compare that throws or contradicts itself loses no element', () => {
  const values = range(300, (i) => (i * 37) % 300);
  const v = from(values);
  const isFromLastRank = (x) => v.owner(values.indexOf(x)) === world.size - 1;
  const failsAcrossRanks = (a, b) =>
    isFromLastRank(a) !== isFromLastRank(b) || world.size === 1 ? a.no.such : a - b;
  assert.throws(() => v.sort({ compare: failsAcrossRanks }), /such/);
  holds(v, values);
  const generator = random(3, world.rank);
  try {
    v.sort({ compare: () => generator.uniform() - 0.5 });
  } catch (error) {
    assert.match(error.message, /consistent/);
  }
  holds(v.sort(), range(300));
});

test('large sorts of random, duplicate, ordered and skewed keys', () => {
  const length = 150_000 * Math.min(world.size, 2);
  const generator = random(7, world.rank);
  const cases = [
    [types.float64, () => generator.normal()],
    [types.float64, () => 1 + Math.floor(generator.uniform() * 3)],
    [types.float64, (i) => (i % 9 === 0 ? Number.NaN : Math.exp(60 * generator.normal()))],
    [types.float64, (i) => (i % 1000 === 0 ? -1e300 : 1 + generator.uniform() * 1e-9)],
    [types.float32, () => generator.normal()],
    [types.int32, (i) => i - 1000],
    [types.uint32, (i) => 2 ** 32 - 1 - i],
    [types.int16, () => -7],
    [types.int64, () => BigInt(Math.round(generator.normal() * 1e18))],
  ];
  for (const [type, key] of cases) {
    const v = DistributedVector.create(world, type, length).generate(key);
    const before = v.toArray({ root: 0 });
    const order = v.argsort();
    const [indices, sorted] = [order.toArray({ root: 0 }), v.sort().toArray({ root: 0 })];
    v.free();
    order.free();
    if (!before) continue;
    assert.deepEqual(sorted, before.toSorted());
    const isStable = (at, i) => i === 0 || numerically(sorted[i - 1], sorted[i]) < 0 || indices[i - 1] < at;
    assert.ok(indices.every((at, i) => Object.is(before[at], sorted[i]) && isStable(at, i)));
  }
});

test('gatherAt and scatterAt take each rank its own indices', () => {
  const picks = fc.array(fc.array(fc.nat(1000), { maxLength: 30 }), {
    minLength: world.size,
    maxLength: world.size,
  });
  const check = ({ vector, view, all, model, type }, lists) => {
    const indices = lists.map((list) => (model.length > 0 ? list.map((pick) => pick % model.length) : []));
    const mine = indices[world.rank];
    const element = type.isBigInt ? BigInt : Number;
    for (const list of [mine, Int32Array.from(mine), BigInt64Array.from(mine, BigInt)]) {
      assert.deepEqual(
        view.gatherAt(list),
        type.ArrayType.from(mine, (index) => model[index]),
      );
    }
    const value = (rank, i) => element((rank + i) % 2);
    for (const [op, fn] of [[undefined, (_, b) => b], ['sum', add], [(a, b) => (a + a + b) % element(61)]]) {
      view.scatterAt(
        mine,
        mine.map((_, i) => value(world.rank, i)),
        { op },
      );
      for (const [rank, list] of indices.entries()) {
        for (const [i, index] of list.entries()) model[index] = (fn ?? op)(model[index], value(rank, i));
      }
      holds(vector, all);
    }
  };
  forVectors([ANY], check, { extra: picks });
});

test('loops cross their chunks and unrolled steps at any offset', () => {
  const length = 30_011;
  for (const distribution of [Distribution.block(), Distribution.blockCyclic(1000)]) {
    const a = DistributedVector.create(world, types.int32, length, { distribution }).iota();
    const b = DistributedVector.create(world, types.float64, length, { halo: 3 });
    b.slice(5).assign(zip(a.slice(0, -5), a.slice(5)).map((x, y, i) => x + y - i));
    holds(
      b,
      range(length, (i) => (i < 5 ? 0 : i)),
    );
    assert.equal(a.sum(), (length * (length - 1)) / 2);
    assert.equal(a.sub(20_000).abs().argmin(), 20_000);
    gives(
      a.inclusiveScan(),
      range(length, (i) => (i * (i + 1)) / 2),
    );
    gives(
      a.filter((x) => x % 3 === 0),
      range(Math.ceil(length / 3), (i) => 3 * i),
    );
  }
});

test('long stored vectors give the same sums and extremes as computed views of them', () => {
  const length = 70_001 * Math.min(world.size, 2);
  const generator = random(5, world.rank);
  for (const name of ANY) {
    const type = types[name];
    const v = DistributedVector.create(world, type, length);
    // Random bits span the whole range of an integer type.
    const bytes = new Uint8Array(v.local.buffer, v.local.byteOffset, v.local.byteLength);
    bytes.set(bytes.map(() => 256 * generator.uniform()));
    if (name.startsWith('float')) v.generate(() => Math.round(generator.normal() * 100) * 2 ** 70);
    const stored = v.slice(3);
    const computed = stored.map((x) => x, { type });
    const agree = (...calls) => {
      for (const call of calls) assert.equal(stored[call](), computed[call](), `${call} of ${name}`);
    };
    agree('sum', 'min', 'max', 'argmin', 'argmax');
    if (/32$/.test(name) && name !== 'float32') assert.throws(() => stored.dot(stored), /2\^53/);
    else if (!type.isBigInt) assert.equal(stored.dot(stored), computed.dot(computed));
    if (name.startsWith('float')) {
      v.scatterAt([68_000, 69_999], [Number.NaN, Number.NaN]);
      assert.deepEqual([stored.argmin(), stored.argmax()], [67_997, 67_997]);
    }
    v.free();
  }
});

test('a product of integers is exact or throws', () => {
  const upTo = (type, n) => DistributedVector.create(world, type, n).iota(1);
  assert.equal(upTo(types.int32, 18).reduce('prod'), 6402373705728000);
  assert.throws(() => upTo(types.int32, 19).reduce('prod'), /past 2\^53/);
  assert.throws(() => upTo(types.int32, 60).reduce('prod', 0.25), /integer .* for initial/);
  assert.equal(upTo(types.int32, 60).iota(-59).reduce('prod'), 0);
  assert.equal(upTo(types.int64, 20).reduce('prod'), 2432902008176640000n);
  assert.throws(() => upTo(types.int64, 21).reduce('prod'), /past the range of int64/);
  assert.throws(() => upTo(types.uint64, 60).reduce('prod'), /past the range of uint64/);
});

test('an exclusive scan throws only for totals that it stores', () => {
  const scanned = (values, op) => [...DistributedVector.from(world, values).exclusiveScan({ op }).toArray()];
  const big = 2n ** 62n;
  assert.deepEqual(scanned([big, big], 'sum'), [0n, big]);
  assert.throws(() => scanned([big, big, 0n], 'sum'), RangeError);
  assert.deepEqual(scanned(Int32Array.of(2 ** 30, 2 ** 30), 'prod'), [1, 2 ** 30]);
  assert.throws(() => scanned(Int32Array.of(2 ** 30, 2 ** 30, 0), 'prod'), /past 2\^53/);
});

test('logical ops give 0 or 1 for a single element too', () => {
  for (const op of ['land', 'lor', 'lxor']) {
    assert.equal(DistributedVector.from(world, [5]).reduce(op), 1);
    assert.equal(DistributedVector.from(world, [0n]).reduce(op), 0n);
    const scanned = DistributedVector.from(world, [5, 3]).inclusiveScan({ op });
    assert.deepEqual([...scanned.toArray()], [1, op === 'lxor' ? 0 : 1]);
  }
});

test('histogram names the elements or the bounds that it cannot use', () => {
  const v = DistributedVector.from(world, [1, Number.NaN]);
  assert.throws(() => v.histogram(2), /finite elements for a histogram without a range but received NaN/);
  assert.throws(() => v.histogram(2, [3, 1]), /for range but received \[3, 1\]/);
});

test('callbacks in steady use still see their own scope, and sums keep their bits', () => {
  const length = 2 ** 19 * world.size;
  const ones = DistributedVector.create(world, types.float64, length, { fill: 1 });
  const tenths = new Set();
  for (let k = 1; k <= 20; k++) {
    const list = [k];
    assert.equal(ones.map((x) => x + k).sum(), (1 + k) * length);
    assert.equal(ones.map((x) => x * list[0]).sum(), k * length);
    tenths.add(ones.map((x) => x / 10).sum());
  }
  assert.equal(tenths.size, 1);
  assert.ok(Math.abs([...tenths][0] / (length / 10) - 1) < 1e-13);
  ones.free();
});

test('results hold nothing of the memory that freed vectors left', () => {
  const source = from(range(300));
  const afterUse = (make) => {
    DistributedVector.create(world, types.float64, 900, { fill: 7 }).free();
    return make();
  };
  gives(
    afterUse(() => source.materialize().resize(400)),
    Float64Array.from(range(400), (i) => (i < 300 ? i : 0)),
  );
  const padded = afterUse(() => from(range(300), { halo: 2 }));
  assert.deepEqual([...padded.localWithHalo.subarray(0, 2)], [0, 0]);
  for (const vector of [source, padded]) vector.free();
});

test('unique keeps every distinct value of a long vector, call after call', () => {
  const length = 600_000 * world.size;
  for (const [type, distinct] of [
    [types.float64, 550_000],
    [types.int32, 1000],
    [types.int32, 1000],
    [types.int64, 3],
  ]) {
    const keys = DistributedVector.create(world, type, length).generate((i) => (i * 7) % distinct);
    const found = keys.unique();
    assert.equal(found.length, distinct);
    assert.equal(
      found.count((x, i) => Number(x) !== i),
      0,
    );
    for (const vector of [keys, found]) vector.free();
  }
});

test('extremes and scans keep the sign of a zero', () => {
  const zeros = from([-0, -0, -0, -0, -0]);
  assert.deepEqual([zeros.max(), zeros.min(), zeros.reduce('prod')], [-0, -0, -0]);
  assert.equal(zeros.inclusiveScan({ out: zeros }).get(0), -0);
  zeros.free();
});
