// Bad values, and objects that misbehave while a call reads them.
import * as mpi from 'mpi4node';

/** What the fuzzer's own getters and callbacks throw. The library may pass it on. */
export class Sabotage extends Error {
  constructor() {
    super('sabotage');
  }
}

const BAD_NUMBERS = [-1, -2, -3, -0, 0, 1, 5, 9, 1000, 0.5, -1.5, 1e-320, Number.NaN, Infinity, -Infinity];
const HUGE = [2 ** 47, 2 ** 53 - 1, 2 ** 53, 2 ** 63, 2 ** 64, 1e308, -(2 ** 31), -(2 ** 31) - 1, -(2 ** 53)];
const AT_INT_LIMITS = [2 ** 30, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 32 + 1, 2 ** 34];
/** Here a number near 2^31 is a fair request for many gigabytes, or for as many steps. */
const SIZES = /^(length|shape|bins|byteLength|halo|before|after|maxIterations)$/;

/** Every number that a bad value may hold. */
export const ALL_NUMBERS = [...BAD_NUMBERS, ...HUGE, ...AT_INT_LIMITS];

/** No string holds a slash, so a path stays in the current folder. */
const STRINGS = [
  '',
  '1',
  'sum',
  '__proto__',
  'constructor',
  'toString',
  'a\0b',
  '\ud800',
  'x'.repeat(70_000),
];

const { port1: sink } = new MessageChannel();
sink.close();

/** Takes an array's memory away, and frees it. */
export function detach(array) {
  if (array.byteLength > 0) sink.postMessage(null, [array.buffer]);
  return array;
}

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

function cyclic() {
  const list = [];
  list.push(list);
  return list;
}

const ODDITIES = [
  () => undefined,
  () => null,
  () => true,
  () => Symbol('odd'),
  () => 1n,
  () => -(2n ** 70n),
  () => ({}),
  () => Object.create(null),
  () => ({ length: 2 ** 40 }),
  () => ({ length: -1 }),
  () => ({ valueOf: () => 1 }),
  () => [],
  () => [[]],
  () => new Array(3),
  () => ['1', null],
  () => (a) => a,
  () => new Map([[1, 2]]),
  () => new Date(0),
  () => new ArrayBuffer(8),
  () => new DataView(new ArrayBuffer(8)),
  () => Object(1),
  () => mpi.types.longDoubleInt,
  cyclic,
  revoked,
];

const BAD_BUFFERS = [
  (s) => detach(s.type.array(4)),
  (s) => new s.type.ArrayType(new ArrayBuffer(32, { maxByteLength: 64 })),
  (s) => new s.type.ArrayType(new SharedArrayBuffer(32, { maxByteLength: 64 })),
  (s) => new s.type.ArrayType(new SharedArrayBuffer(32)),
  (s) => s.array(s.dice.pick([0, 1, 3, 1000])),
  (s) => s.dice.pick(s.arrays) ?? s.array(),
  (s) => s.memory(s.dice.pick([new Float32Array(4), new BigUint64Array(4), new Uint8ClampedArray(3)])),
  (s) => s.memory(Buffer.alloc(9)).subarray(1),
  (s) => s.memory(Float64Array.of(Number.NaN, -1, 0.5, 2 ** 53)),
  (s) => Object.defineProperties(s.array(), { length: { value: 4096 }, byteLength: { value: 32_768 } }),
  (s) => s.type.vector(2, 1, 0).over(s.array(), { count: 2 }),
  (s) => s.type.resized(0, -s.type.size).over(s.array(), { byteOffset: 3 * s.type.size }),
  (s) => s.type.contiguous(0).over(s.array(), { count: s.dice.pick([1, 2 ** 31, 2 ** 40]) }),
];

/** A pool would run a task for each hole of the first, so its inputs are spared these. */
const BAD_LISTS = [
  () => new Array(2 ** 32 - 1),
  (list) => new Array(list.length),
  (list) => [...list, ...list],
  (list) => new DataView(new ArrayBuffer(list.length)),
  (list) => new BigInt64Array(list.length),
  (list) => Object.defineProperty(new Int32Array(1), 'length', { value: list.length }),
];

const impostor = (s) => Object.create(s.type.ArrayType.prototype);

const HANDLES = ['Datatype', 'RecordType', 'RecordArray', 'Span', 'Keyval', 'Op', 'Group', 'Distribution'];

const isPlain = (value) =>
  Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);

/** Spoils the arguments of one case, and tells what it did in `notes`. */
export class Saboteur {
  notes = [];
  /** Whether getters and callbacks misbehave now. */
  isArmed = false;
  #plan;

  /** Ranks read an argument a different number of times, so misbehaving is for objects on one rank. */
  constructor(scene) {
    this.scene = scene;
    this.dice = scene.dice;
    this.isAlone = scene.base.size === 1 && scene.target.owner !== 'Intercommunicator';
  }

  /** Does the harm that was planned, if any. */
  strike() {
    if (this.isArmed) this.#plan?.();
  }

  /** What a callback returns in place of `result`. */
  answer(result) {
    this.strike();
    return this.isArmed && this.wrongAnswer ? this.wrongAnswer() : result;
  }

  #planHarm() {
    const { scene, dice } = this;
    const chosen = dice.below(64);
    const harms = {
      'detaches every array': () => scene.arrays.forEach(detach),
      'detaches an array': () =>
        scene.arrays.length > 0 && detach(scene.arrays[chosen % scene.arrays.length]),
      'frees every handle': () => scene.handles.map((handle) => handle.free()),
      'frees a handle': () => scene.handles[chosen % scene.handles.length]?.free(),
      throws() {
        throw new Sabotage();
      },
    };
    const name = dice.pick(Object.keys(harms));
    let calm = dice.pick([0, 0, 0, 1, 2]);
    this.#plan = () => calm-- === 0 && harms[name]();
    return `${name} at use ${calm + 1}`;
  }

  number(name) {
    return this.dice.pick(this.dice.pick([BAD_NUMBERS, HUGE, SIZES.test(name) ? HUGE : AT_INT_LIMITS]));
  }

  /** A bad value to stand where `value` was. */
  replacement(value, name) {
    const { dice, scene } = this;
    if (dice.chance(0.6)) {
      if (typeof value === 'number') return this.number(name);
      if (Array.isArray(value))
        return dice.pick(name === 'inputs' ? [[]] : BAD_LISTS.map((make) => make(value)));
      if (typeof value === 'string') return dice.pick(STRINGS);
      if (ArrayBuffer.isView(value)) return dice.pick([...BAD_BUFFERS, impostor])(scene);
    }
    return dice.pick([
      () => this.number(name),
      () => dice.pick(STRINGS),
      () => dice.pick(ODDITIES)(),
      () => dice.pick(ODDITIES)(),
      () => dice.pick(BAD_BUFFERS)(scene),
      () => scene.get(dice.pick(HANDLES)),
    ])();
  }

  /** `holder`, as a proxy whose `key` does harm when it is read, or changes its answer. */
  #shifty(holder, key, name) {
    const answers = [holder[key]];
    if (this.dice.chance(0.5)) answers.push(this.replacement(holder[key], name));
    this.later = answers.slice(1);
    this.notes.push(`reading ${name} ${answers.length > 1 ? 'changes it' : this.#planHarm()}`);
    let reads = -this.dice.below(2);
    return new Proxy(holder, {
      get: (target, wanted) => {
        if (wanted !== key || !this.isArmed) return target[wanted];
        this.strike();
        return reads++ > 0 ? answers.at(-1) : answers[0];
      },
    });
  }

  /** `value`, with something wrong in it or in its place. */
  spoil(value, name) {
    const { dice } = this;
    if (!isPlain(value) || dice.chance(0.25)) return this.replacement(value, name);
    const keys = Object.keys(value);
    if (keys.length === 0) return this.replacement(value, name);
    const key = dice.pick(keys);
    const inner = Array.isArray(value) ? name : key;
    if (this.isAlone && dice.chance(0.55)) return this.#shifty(value, key, inner);
    const copy = Array.isArray(value) ? [...value] : { ...value };
    copy[key] = this.spoil(value[key], inner);
    return copy;
  }

  /** Does one kind of harm to `args`, or to the objects of the scene, or none. */
  attack({ args, names, integers }) {
    const { dice, scene } = this;
    const roll = dice.below(20);
    const options = names.indexOf('options');
    if (roll < 3) return;
    if (roll === 3 && options >= 0 && scene.target.owner !== 'MpiError') {
      args[options] = { ...args[options], misspelled: 1 };
      this.mustRefuse = 'an unknown option';
    } else if (roll === 4 && scene.handles.length > 0) {
      const handle = dice.pick(scene.handles);
      this.notes.push(`a ${handle.constructor.name} is freed`);
      handle.free();
    } else if (roll === 5 && scene.arrays.length > 0 && scene.requests.length === 0 && names.length > 0) {
      this.notes.push('an array is detached');
      detach(dice.pick(scene.arrays));
    } else if (roll < 12 && this.isAlone && args.some((arg) => typeof arg === 'function')) {
      if (dice.chance(0.6)) this.notes.push(`a callback ${this.#planHarm()}`);
      else {
        const answer = this.replacement(1, 'the result');
        this.later = [answer];
        this.wrongAnswer = () => answer;
        this.notes.push('a callback returns another value');
      }
    } else if (args.length > 0) {
      const holders = [...args.keys()].filter((i) => isPlain(args[i]));
      const at = holders.length > 0 && dice.chance(0.4) ? dice.pick(holders) : dice.below(args.length);
      const wasNumber = typeof args[at] === 'number' && integers[at];
      args[at] = this.spoil(args[at], names[at]);
      if (wasNumber && args[at] != null && !Number.isInteger(args[at]))
        this.mustRefuse = `a ${names[at]} that is no integer`;
    }
  }
}
