// Each rank acts on the other's memory, and both at once.
import { Pgas, types, Window } from 'mpi4node';
import { world } from '../../../timing/measure.js';
import { each, making, other, rank } from './case.js';

const elementOf = (c, x) => (c.kind === 'int64' ? BigInt(x) : x);

/** Watches the local part of a window or a symmetric array. */
function exposed(c, memory) {
  c.watch(c.own(memory).local, rank + 7);
  return memory;
}

const windowOf = (c, n = c.n) => exposed(c, Window.allocate(world, c.type, n));

function locked(c, win = windowOf(c)) {
  win.lockAll();
  return win;
}

/** A step that makes one access, in its form with a request if it is awaited, and completes it. */
const flushed = (c, win, name, ...args) =>
  c.both(win[c.isAwaited ? `r${name}` : name].bind(win, ...args), () => win.flush(other));

/** A step that puts within the epoch that `around(win, put)` opens and closes. */
const inEpoch = (around) => (c) => {
  const win = windowOf(c);
  const put = c.call(win, 'put', c.input(), other, 0);
  return () => around(win, put);
};

/** A step that keeps the number which `fetch` returns. */
function keeping(c, fetch) {
  const kept = c.output(1);
  return () => {
    kept[0] = fetch();
  };
}

const partner = world.group.include([other]);

export const windows = {
  put: (c) => flushed(c, locked(c), 'put', c.input(), other, 0),
  get: (c) => flushed(c, locked(c), 'get', c.output(), other, 0),
  accumulate: (c) => flushed(c, locked(c), 'accumulate', c.input(), other, 0, 'sum'),
  getAccumulate: (c) => flushed(c, locked(c), 'getAccumulate', c.input(), c.output(), other, 0, 'sum'),
  putStrided(c) {
    const layout = { targetType: c.own(c.type.vector(c.n, 1, 2)), targetCount: 1 };
    return flushed(c, locked(c, windowOf(c, 2 * c.n)), 'put', c.input(), other, 0, layout);
  },
  putCreated: (c) =>
    flushed(c, locked(c, c.own(Window.create(world, c.output()))), 'put', c.input(), other, 0),
  putDynamic(c) {
    const win = c.own(Window.dynamic(world));
    const region = world.objects.allgather(win.attach(c.output()))[other];
    return flushed(c, locked(c, win), 'put', c.input(), other, 0, { region });
  },
  fetchAndOp: (c) => keeping(c, c.call(locked(c), 'fetchAndOp', elementOf(c, 1), other, 0, 'sum')),
  compareAndSwap: (c) =>
    keeping(c, c.call(locked(c), 'compareAndSwap', elementOf(c, other + 7), elementOf(c, 1), other, 0)),
  fence: inEpoch((win, put) => {
    win.fence();
    put();
    win.fence();
  }),
  withFence: inEpoch((win, put) => win.withFence(put)),
  postStart: inEpoch((win, put) => {
    win.post(partner);
    win.start(partner);
    put();
    win.complete();
    win.wait();
  }),
  lock: inEpoch((win, put) => {
    win.lock(other);
    put();
    win.unlock(other);
  }),
  withLock: inEpoch((win, put) => win.withLock(other, put)),
  withLockAll: inEpoch((win, put) => win.withLockAll(put)),
  ...each('allocate allocateShared', (c, name) =>
    making(c.call(Window, name, world, c.type, c.n), 'byteLength'),
  ),
  create: (c) => making(c.call(Window, 'create', world, c.input()), 'byteLength'),
};

let space;
const pgasOf = () => (space ??= Pgas.create(world));
const arrayOf = (c) => exposed(c, pgasOf().allocate(c.type, c.n));

const transfer = (c, array, name, buf) => array[c.isAwaited ? `${name}Async` : name].bind(array, buf, other);

/** A step that waits for the token of a call. */
function waited(c, ...call) {
  const start = c.call(pgasOf(), ...call);
  return () => start().wait();
}

export const pgas = {
  put: (c) => transfer(c, arrayOf(c), 'put', c.input()),
  get: (c) => transfer(c, arrayOf(c), 'get', c.output()),
  load: (c) => keeping(c, c.call(arrayOf(c), 'load', other, 0)),
  ...each('store add', (c, name) => c.call(arrayOf(c), name, elementOf(c, rank + 1), other, 0)),
  ...each('fetchAdd exchange', (c, name) => keeping(c, c.call(arrayOf(c), name, elementOf(c, 1), other, 0))),
  compareAndSwap: (c) =>
    keeping(c, c.call(arrayOf(c), 'compareAndSwap', elementOf(c, other + 7), elementOf(c, 1), other, 0)),
  putSignal(c) {
    const [array, data, signals] = [arrayOf(c), c.input(), c.own(pgasOf().allocate(types.int32, 1))];
    let [sent, seen] = [0, 0];
    return c.pingPong(
      () => array.putSignal(data, other, 0, signals, 0, ++sent),
      () => signals.waitUntil(0, '>=', ++seen),
    );
  },
  shift: (c) => waited(c, 'shift', c.output(), c.input(), other, other),
  broadcast(c) {
    const data = c.shared();
    return waited(c, 'broadcast', data, data, 0);
  },
  allToAll: (c) => waited(c, 'allToAll', c.output(2 * c.n), c.input(2 * c.n)),
  swap: (c) => c.call(pgasOf(), 'swap', c.watch(c.input(), other + 1), other),
  scatter: (c) => c.call(pgasOf(), 'scatter', c.output(), 0, c.input(2 * c.n)),
  gather: (c) => c.call(pgasOf(), 'gather', c.output(2 * c.n), 0, c.input()),
  sumToAll: (c) => c.call(pgasOf(), 'sumToAll', c.input()),
  ...each('sum minToAll', (c, name) => c.call(pgasOf(), name, rank + 1)),
  maxloc: (c) => c.call(pgasOf(), 'maxloc', rank + 1, rank + 5, 0),
  lock: (c) => c.call(c.own(pgasOf().createLock()), 'with', () => 1),
  allocate: (c) => making(c.call(pgasOf(), 'allocate', c.type, c.n), 'length'),
  synchronizeAll: (c) => c.call(pgasOf(), 'synchronizeAll'),
};
