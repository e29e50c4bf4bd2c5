// The buffers of one row, and the digest of its result that must equal the peer's.
import { RecordArray, types } from 'mpi4node';
import { world } from '../../../timing/measure.js';

export const { rank } = world;
export const other = 1 - rank;

const PERIOD = 61;
const { int16, int32, float32, float64 } = types;
const Particle = types.record({ id: int32, mass: float64, pos: float32.contiguous(3) });
const scattered = (n) => Array.from({ length: n }, (_, i) => 3 * i + (i % 2));

/** `room` numbers hold each element, in the layout that `span` gives to `n` elements. */
const KINDS = {
  record: { type: Particle },
  span: { type: float32, room: 2, span: () => float32.resized(0, 8) },
  column: { type: float64, room: 25, span: (n) => float64.vector(n, 1, 25) },
  tile: { type: int16, size: 24, room: 20, span: (n) => int16.subarray([n, 20], [n, 12], [0, 3]) },
  indexed: { type: float64, room: 3, span: (n) => float64.indexedBlock(1, scattered(n)) },
};

/** Fills `array` with `first`, `first + 1` and so on, starting over after PERIOD elements. */
function ramp(array, first) {
  const head = Math.min(PERIOD, array.length);
  for (let i = 0, x = first; i < head; i++, x++) {
    if (array instanceof RecordArray) array.set(i, { id: x, mass: 2 * x, pos: [x, 0, 1] });
    else array[i] = array instanceof BigInt64Array ? BigInt(x) : x;
  }
  const bytes = bytesOf(array);
  for (let done = head * (bytes.length / array.length); done < bytes.length; done *= 2)
    bytes.copyWithin(done, 0, done);
  return array;
}

const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** A weighted sum of the numbers in `value`. Of a long list, it takes at most 300 items, back from the last. */
function digest(value) {
  if (typeof value === 'string') return value.length;
  if (value === null || typeof value !== 'object') return Number(value ?? 0);
  if (value.length === undefined)
    return digest(value instanceof Map ? [...value.values()] : Object.values(value));
  // It shares no factor with the layouts' strides, or it could meet only gaps.
  const stride = value.length < 100 ? 1 : 30 * Math.floor(value.length / 2000) + 7;
  let sum = 0;
  for (let i = value.length - 1; i >= 0; i -= stride)
    sum += (1 + (i % 11)) * digest(value instanceof RecordArray ? value.get(i) : value[i]);
  return sum;
}

export class Case {
  #outputs = [];
  #handles = [];
  /** Runs between the step that is checked and the digest. */
  collect = () => {};

  constructor(form, kind, bytes) {
    const layout = KINDS[kind] ?? { type: types[kind] ?? float64 };
    const { type, size = type.extent, room = 1, span } = layout;
    Object.assign(this, { form, kind, bytes, type, room, span, isAwaited: form === 'awaited' });
    /** The number of elements for one rank. */
    this.n = Math.max(1, Math.floor(bytes / size));
  }

  #over(array, n) {
    return this.span ? this.own(this.span(n)).over(array) : array;
  }

  input(n = this.n) {
    return this.#over(ramp(this.type.array(n * this.room), rank + 1), n);
  }

  output(n = this.n) {
    return this.#over(this.watch(this.type.array(n * this.room)), n);
  }

  /** The buffer of a broadcast from rank 0. */
  shared() {
    return this.#over(this.watch(this.type.array(this.n * this.room), rank === 0 ? 1 : undefined), this.n);
  }

  /** Makes `array` part of the result. It starts as zeros, or as a ramp from `first`. */
  watch(array, first) {
    const reset = () => (first === undefined ? bytesOf(array).fill(0) : ramp(array, first));
    this.#outputs.push({ array, reset });
    reset();
    return array;
  }

  /** Frees `handle` when the row ends. */
  own(handle) {
    this.#handles.unshift(handle);
    return handle;
  }

  /** A step that calls `target[name](...args)` in the form of this case. */
  call(target, name, ...args) {
    if (this.form !== 'persistent') return target[this.isAwaited ? `i${name}` : name].bind(target, ...args);
    const request = this.own(target[`${name}Init`](...args));
    return () => request.start().wait();
  }

  /** A step made of two, which gives the result of the second. */
  both(first, second) {
    if (!this.isAwaited) {
      return () => {
        first();
        return second();
      };
    }
    return async () => {
      await first();
      return await second();
    };
  }

  /** A round trip that rank 0 starts. */
  pingPong(send, receive) {
    return rank === 0 ? this.both(send, receive) : this.both(receive, send);
  }

  /** Takes one step from the starting state. Its result is the watched arrays, or else what it returns. */
  async digestOf(step) {
    world.barrier();
    for (const { reset } of this.#outputs) reset();
    world.barrier();
    const returned = await step();
    world.barrier();
    this.collect();
    const result = this.#outputs.length > 0 ? this.#outputs.map(({ array }) => array) : returned;
    return world.allreduce(this.bytes === 0 ? 0 : (rank + 1) * digest(result), 'sum');
  }

  free() {
    for (const handle of this.#handles) handle.free();
  }
}

/** A table of operations that differ only in their name. */
export const each = (names, operation) =>
  Object.fromEntries(names.split(' ').map((name) => [name, (c) => operation(c, name)]));

/** A step that makes a handle, reads `property` and frees it. */
export const making = (make, property) => () => {
  const handle = make();
  const value = handle[property];
  handle.free();
  return value;
};
