import assert from 'node:assert/strict';
import { Pgas, types, Window } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';

const { rank } = world;
const other = 1 - rank;
const pgas = Pgas.create(world);

/** A real program sends many kinds of data through the same calls, which V8 then cannot specialise to one. */
function mixTypes() {
  for (const type of [types.uint8, types.int32, types.float32, types.int64, types.float64]) {
    const [win, array, data] = [Window.allocate(world, type, 8), pgas.allocate(type, 8), type.array(3)];
    win.lockAll();
    for (let i = 0; i < 300; i++) {
      win.put(data, other, 1);
      win.fetchAndOp(1, other, 0, i % 2 === 0 ? 'sum' : 'max');
      win.flush(other);
      array.fetchAdd(1, other, 0);
      array.putSignal(data, other, 1, array, 7, 1);
      array.waitUntil(7, i % 2 === 0 ? '>=' : '==', 1);
    }
    win.free();
    array.free();
  }
}

/** Rank 0 puts into rank 1, through a window or through a symmetric array. */
function put(length, symmetric) {
  const data = new Float64Array(length).fill(2.5);
  const target = symmetric
    ? pgas.allocate(types.float64, length)
    : Window.allocate(world, types.float64, length);
  if (!symmetric) target.lockAll();
  const flushed = (count) => {
    for (let i = 0; i < count; i++) {
      target.put(data, 1, 0);
      target.flush(1);
    }
  };
  const complete = (count) => {
    for (let i = 0; i < count; i++) target.put(data, 1, 0);
  };
  return {
    run: rank === 1 ? () => {} : symmetric ? complete : flushed,
    check: () => rank === 1 && assert.deepEqual(target.local, data),
    free: () => target.free(),
  };
}

/** Rank 0 counts on rank 1. `loop` returns the last old value. */
function counting(target, loop) {
  let [total, old] = [0, -1];
  const run = (count) => {
    if (rank === 0) old = loop(count);
    total += count;
  };
  return { run, check: () => rank === 0 && assert.equal(old, (total - 1) | 0), free: () => target.free() };
}

function fetchAndOp() {
  const win = Window.allocate(world, types.int32, 1);
  win.lockAll();
  return counting(win, (count) => {
    let old;
    for (let i = 0; i < count; i++) old = win.fetchAndOp(1, 1, 0, 'sum');
    return old;
  });
}

function fetchAdd() {
  const array = pgas.allocate(types.int32, 1);
  return counting(array, (count) => {
    let old;
    for (let i = 0; i < count; i++) old = array.fetchAdd(1, 1, 0);
    return old;
  });
}

/** One double goes back and forth, with a signal in an array of its own. */
function signal() {
  const [inbox, signals] = [pgas.allocate(types.float64, 1), pgas.allocate(types.int32, 1)];
  const data = Float64Array.of(rank + 1);
  let round = 0;
  const run = (count) => {
    for (let i = 0; i < count; i++) {
      round++;
      if (rank === 0) inbox.putSignal(data, 1, 0, signals, 0, round);
      signals.waitUntil(0, '>=', round);
      if (rank === 1) inbox.putSignal(data, 0, 0, signals, 0, round);
    }
  };
  return { run, check: () => assert.equal(inbox.local[0], other + 1), operations: 2 };
}

mixTypes();
await measure({
  'put-flush': () => put(1, false),
  'fetch-and-op': fetchAndOp,
  'put-1MiB': () => put(2 ** 17, false),
  'pgas-fetch-add': fetchAdd,
  'pgas-signal': signal,
  'pgas-signal-vs-spin': signal,
  'pgas-put-1MiB': () => put(2 ** 17, true),
});
