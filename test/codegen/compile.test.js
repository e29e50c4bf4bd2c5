import assert from 'node:assert/strict';
import { DistributedVector, types } from 'mpi4node';
import { test, world } from '../harness/index.js';

/** The sources that are compiled while `work` runs. */
function compiledDuring(work) {
  const original = Function;
  const sources = [];
  const construct = (target, args) => {
    sources.push(args.at(-1));
    return new target(...args);
  };
  globalThis.Function = new Proxy(original, { construct });
  try {
    work();
  } finally {
    globalThis.Function = original;
  }
  return sources;
}

const small = DistributedVector.create(world, types.float64, 10 * world.size, { fill: 1 });
const large = DistributedVector.create(world, types.float64, 2 ** 18 * world.size, { fill: 1 });

test('fresh closures and new scalars reuse one loop, with their own values', () => {
  for (const v of [small, large]) {
    const sources = compiledDuring(() => {
      for (let k = 0; k < 50; k++)
        assert.equal(
          v
            .map((x) => x * k)
            .add(k)
            .sum(),
          2 * k * v.length,
        );
    });
    assert.equal(sources.length, v === small ? 1 : 0);
  }
});

test('equal callbacks at two places get a loop each when the vector is large', () => {
  const twoPlaces = (v) => () => v.map((x) => x - 2).sum() + v.map((x) => x - 2).sum();
  const { prepareStackTrace, stackTraceLimit } = Error;
  assert.equal(compiledDuring(twoPlaces(small)).length, 1);
  assert.equal(compiledDuring(twoPlaces(large)).length, 1);
  assert.equal(compiledDuring(twoPlaces(large)).length, 1);
  assert.equal(compiledDuring(twoPlaces(large)).length, 0);
  assert.deepEqual([Error.prepareStackTrace, Error.stackTraceLimit], [prepareStackTrace, stackTraceLimit]);
});

test("a callback's text stays out of the generated source", () => {
  const sources = compiledDuring(() => small.count((distinctiveName) => distinctiveName > 0));
  assert.equal(sources.length, 1);
  assert.doesNotMatch(sources[0], /distinctiveName/);
});

test('the cache forgets loops that go unused, and keeps those in use', () => {
  const unused = () => small.map((x) => x * 11).sum();
  const used = () => small.map((x) => x * 13).sum();
  unused();
  for (let i = 0; i < 2200; i++) {
    assert.equal(small.map(new Function('x', `return x + ${i}`)).max(), 1 + i);
    if (i % 100 === 0) used();
  }
  assert.equal(compiledDuring(used).length, 0);
  assert.equal(compiledDuring(unused).length, 1);
});

test('a loop that runs long on the same vectors gets one copy, which no other vector uses', () => {
  const [a, b] = [0, 1].map(() => DistributedVector.create(world, types.float64, 2 ** 20 * world.size));
  const addTo = (v, k) => v.assign(v.map((x) => x + k));
  const sources = compiledDuring(() => {
    for (let k = 1; k <= 20; k++) addTo(a, k);
  });
  assert.equal(sources.length, 2);
  addTo(b, 7);
  addTo(a.resize(a.length + 1), 1);
  assert.deepEqual([a.min(), a.max(), b.min(), b.max()], [1, 211, 7, 7]);
  a.free();
  b.free();
});
