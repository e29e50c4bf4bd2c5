// The vector rows that move elements between ranks.
import assert from 'node:assert/strict';
import { DistributedVector, Distribution } from 'mpi4node';
import { world } from '../../timing/measure.js';
import { close, randomIndices, row, total, uniform } from './common.js';

const checkAscending = ({ local }) => assert.ok(local.every((x, i) => i === 0 || local[i - 1] <= x));

/** `shape` turns uniform keys into those that are sorted. */
const sorting = (shape) => (type, length) => {
  const [keys, a] = [uniform(type, length, 2 ** 29), uniform(type, length)];
  shape(keys);
  const check = () => {
    checkAscending(a);
    close(a.sum(), keys.sum());
  };
  return row([keys, a], () => a.assign(keys).sort(), check);
};

const counting = (type, length, options) => DistributedVector.create(world, type, length, options).iota();
/** The first index of the next rank's block. */
const nextBlock = (length) => (((world.rank + 1) % world.size) * length) / world.size;

export const movingKernels = {
  sort: sorting(() => {}),
  'sort-sorted': sorting((keys) => keys.sort()),
  'sort-skewed': sorting((keys) => keys.assign(keys.pow(20))),
  'sort-duplicates': sorting((keys) => keys.assign(keys.mul(16).floor())),
  unique(type, length) {
    const a = uniform(type, length);
    a.assign(a.mul(1000).floor());
    const work = () => {
      const distinct = a.unique();
      distinct.free();
      return distinct.length;
    };
    return row([a], work, (count) => assert.equal(count, 1000));
  },
  argsort(type, length) {
    const keys = uniform(type, length);
    const work = () => {
      const order = keys.argsort();
      const first = order.local.slice(0, 1000);
      order.free();
      return first;
    };
    return row([keys], work, (first) => checkAscending({ local: keys.gatherAt(first) }));
  },
  filter(type, length) {
    const a = uniform(type, length);
    const work = () => {
      const kept = a.filter((x) => x < 0.5);
      kept.free();
      return kept.length;
    };
    return row([a], work, (kept) =>
      assert.equal(
        kept,
        total(a.local, (x) => (x < 0.5 ? 1 : 0)),
      ),
    );
  },
  'gather-at'(type, length) {
    const a = DistributedVector.create(world, type, length).iota();
    const indices = randomIndices(length);
    return row(
      [a],
      () => a.gatherAt(indices),
      (values) => assert.deepEqual(values, indices),
    );
  },
  'scatter-at'(type, length) {
    const a = DistributedVector.create(world, type, length);
    const indices = randomIndices(length);
    const ones = type.array(indices.length).fill(1);
    let calls = 0;
    const work = () => {
      a.scatterAt(indices, ones, { op: 'sum' });
      calls++;
    };
    return row([a], work, () => assert.equal(a.sum(), calls * world.size * ones.length));
  },
  shifted(type, length) {
    const [u, next] = [counting(type, length), DistributedVector.create(world, type, length)];
    const work = () => next.slice(1, -1).assign(u.slice(0, -2).add(u.slice(2)).div(2));
    return row([u, next], work, (inner) => assert.ok(inner.equals(u.slice(1, -1))));
  },
  redistribute(type, length) {
    const a = counting(type, length);
    const work = () => a.redistribute(Distribution.blockCyclic(1000)).redistribute(Distribution.block());
    return row([a], work, () => assert.ok(a.local.every((x, i) => x === a.globalIndex(i))));
  },
  'to-array'(type, length) {
    const a = counting(type, length);
    return row(
      [a],
      () => a.toArray(),
      (all) => assert.ok(all.every((x, i) => x === i)),
    );
  },
  halo(type, length) {
    const a = counting(type, length, { halo: { before: 1, after: 1, periodic: true } });
    return row(
      [a],
      () => a.exchangeHalo(),
      () => assert.equal(a.localWithHalo.at(-1), nextBlock(length)),
    );
  },
  get(type, length) {
    const [a, index] = [counting(type, length), nextBlock(length)];
    return row(
      [a],
      () => a.get(index),
      (x) => assert.equal(x, index),
    );
  },
  set(type, length) {
    const [a, index] = [counting(type, length), nextBlock(length)];
    return row(
      [a],
      () => a.set(index, -1),
      () => assert.equal(a.get(index), -1),
    );
  },
  read(type, length) {
    const [a, start] = [counting(type, length), nextBlock(length)];
    const work = () => a.read(start, start + length / world.size);
    return row([a], work, (block) => assert.ok(block.every((x, i) => x === start + i)));
  },
};
