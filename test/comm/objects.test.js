import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import fc from 'fast-check';
import { ANY_SOURCE, PROC_NULL, waitAll } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';

const { rank, size, objects } = world;
const ranks = Array.from({ length: size }, (_, i) => i);
const last = size - 1;
const next = (rank + 1) % size;
const previous = (rank + last) % size;

function echo(value) {
  objects.send(value, next);
  return objects.recv(previous);
}

const anyText = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({
    unit: fc.constantFrom('a', 'é', '\ud800', '\udc00', '\ufeff', '\0'),
    maxLength: 90,
    size: 'max',
  }),
  fc.constantFrom('__proto__', 'constructor', 'toJSON', 'hasOwnProperty', 'length', '0', '7'),
);
const edges = fc.constantFrom(-0, NaN, Infinity, 2 ** 31, -(2 ** 31) - 1, 2 ** 32, 2 ** 53, 2 ** 64, 0.1);
const plainValues = [anyText, edges, fc.double(), fc.integer(), fc.boolean(), fc.constant(null)];

test('plain data arrives as structuredClone would copy it', () => {
  const trees = fc.anything({ key: anyText, values: plainValues });
  forAll(trees, (value) => assert.deepEqual(echo(value), structuredClone(value)), { runs: 600 });
});

test('so do maps, and lists of objects of many shapes', () => {
  const leaf = fc.oneof(...plainValues);
  const row = fc.dictionary(anyText, leaf, { maxKeys: 3, noNullPrototype: true });
  const maps = fc.array(fc.tuple(fc.oneof(leaf, row), fc.oneof(leaf, row))).map((pairs) => new Map(pairs));
  const lists = fc.array(fc.oneof(row, maps), { maxLength: 12 });
  forAll(lists, (value) => assert.deepEqual(echo(value), structuredClone(value)), { runs: 300 });
  const shapes = Array.from({ length: 900 }, (_, i) => ({
    [`k${i % 300}`]: { [`j${i % 170}`]: i },
    map: new Map([[i, {}]]),
  }));
  assert.deepEqual(echo(shapes), shapes);
  const copy = echo([...shapes, shapes[500]]);
  assert.equal(copy[900], copy[500]);
});

/** Sends `value` until its outline is in use, if it can be. Returns whether it is, which the head's second byte says. */
function repeat(value) {
  const head = new Uint8Array(4000);
  for (let i = 0; i < 130; i++) {
    objects.send(value, rank, { tag: 9 });
    world.recv(head, rank, { tag: 9 });
  }
  return head[1] === 3;
}

test('values of a repeated outline arrive as structuredClone would copy them, and so do near misses', () => {
  const leaves = [anyText, edges, fc.double(), fc.boolean(), fc.constant(null)];
  const { kind } = fc.letrec((tie) => ({
    kind: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leaves),
      tie('kind').map((element) => fc.array(element, { maxLength: 4 })),
      fc
        .tuple(tie('kind'), tie('kind'))
        .map((entry) => fc.array(fc.tuple(...entry), { maxLength: 3 }).map((entries) => new Map(entries))),
      fc
        .dictionary(fc.constantFrom('a', 'é', '7', 'length', '"]);`${'), tie('kind'), { minKeys: 1 })
        .map((fields) => fc.record(fields, { noNullPrototype: true })),
    ),
  }));
  const others = fc.array(fc.anything({ values: plainValues, maxDepth: 2 }), { maxLength: 3 });
  let learnt = 0;
  const cases = kind.chain((values) => fc.tuple(fc.array(values, { minLength: 8 }), others));
  const check = ([values, misses]) => {
    if (fc.stringify(values[0]).length < 700 && repeat(values[0])) learnt++;
    for (const value of [...values, ...misses]) assert.deepEqual(echo(value), structuredClone(value));
  };
  forAll(cases, check, { runs: 80 });
  assert.ok(learnt > 20, `${learnt} outlines came into use`);
});

test('what only looks like a repeated outline keeps its differences', () => {
  const usual = () => ({ id: 1, name: 'a', from: [1, 2], to: [3], inner: { on: true } });
  assert.ok(repeat(usual()));
  const shared = [1];
  const { inner, ...rest } = usual();
  const changes = [
    { id: -0 },
    { id: 1n },
    { id: undefined },
    { name: '\ud800' },
    { name: `\ufeff${'€'.repeat(1500)}` },
    { from: Object.assign([1], { extra: 2 }) },
    { from: Object.assign([], { 1: 2, extra: 2 }) },
    { from: Float64Array.of(1) },
    { from: Array(600).fill(0.5) },
    { from: shared, to: shared },
    { inner: Object.assign(new Date(0), { on: true }) },
    { inner: Object.create({ on: true }) },
    { inner: { on: true, more: 1 } },
  ];
  for (const value of [...changes.map((change) => ({ ...usual(), ...change })), rest, { inner, ...rest }]) {
    const copy = echo(value);
    assert.deepEqual([copy, Object.keys(copy)], [structuredClone(value), Object.keys(value)]);
    assert.equal(copy.from === copy.to, value.from === value.to);
  }
  const sending = Object.defineProperty(usual(), 'name', { get: () => echo({ ...usual(), name: 'b' }).name });
  assert.deepEqual(echo(sending), { ...usual(), name: 'b' });
});

test("a map's own size or iterator changes nothing, with or without an outline in use", () => {
  const usual = () => new Map([['a', true]]);
  const shadows = [{ size: 3 }, { size: Object.create(null) }, { *[Symbol.iterator]() {} }];
  for (const isInUse of [false, true]) {
    if (isInUse) assert.ok(repeat({ map: usual() }));
    for (const shadow of shadows) {
      const map = Object.defineProperties(usual(), Object.getOwnPropertyDescriptors(shadow));
      assert.deepEqual(echo({ map }), { map: usual() });
    }
  }
});

test('repeated outlines keep their data while many wait to be received', () => {
  const message = (i) => (i % 2 ? { i, text: `${i}`.repeat(i % 90) } : [{ i, list: Array(i % 300).fill(i) }]);
  assert.ok(repeat(message(1)) && repeat(message(2)));
  for (let i = 0; i < 2000; i++) objects.send(message(i), next);
  for (let i = 0; i < 2000; i++) assert.deepEqual(objects.recv(previous), message(i));
  assert.deepEqual(
    objects.allgather(message(2 * rank + 1)),
    ranks.map((r) => message(2 * r + 1)),
  );
});

test('typed arrays in plain data keep their kind and bits, and own their memory', () => {
  const kinds = [
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Uint16Array,
    Int32Array,
    Float32Array,
    Float64Array,
    BigUint64Array,
  ];
  const filled = (Kind, bytes, seed) =>
    new Kind(Uint8Array.from({ length: bytes }, (_, i) => 255 - ((i * seed) % 7)).buffer);
  for (const bytes of [8, 4096, 32_760, 32_768, 100_000]) {
    const values = [1, 2, 3].map((seed) => ({ all: kinds.map((Kind) => filled(Kind, bytes, seed)), seed }));
    assert.deepEqual(values.map(echo), values);
    const copy = echo({ bytes: Buffer.alloc(bytes, 7) }).bytes;
    assert.deepEqual([copy, copy.buffer.byteLength], [new Uint8Array(bytes).fill(7), bytes]);
  }
  const twice = new Float64Array(4);
  const [first, second, alias] = echo([twice, twice, new Uint8Array(twice.buffer)]);
  assert.ok(first === second && alias.buffer === first.buffer);
});

test('the msgpackr of the program is left as it was', () => {
  echo(new Uint8Array(1));
  const { pack } = createRequire(import.meta.url)('msgpackr/index-no-eval');
  assert.deepEqual([...pack(Uint8Array.of(9))], [0xc4, 1, 9]);
});

test('an object with more large arrays than one head can list arrives, received either way', async () => {
  const arrays = Array.from({ length: 520 }, (_, i) => new Uint16Array(16_384).fill(i));
  assert.deepEqual(echo(arrays), arrays);
  const request = objects.irecv(previous);
  objects.send(arrays, next);
  assert.deepEqual(await request, arrays);
});

test('a long buffer in place of an object is named as such, and the next object arrives', () => {
  const sent = world.isend(new Float64Array(5000), next);
  assert.throws(() => objects.recv(previous), { code: 'MPI_ERR_TYPE', message: /received a buffer/ });
  sent.wait();
  assert.equal(echo('next'), 'next');
});

test('any other value does too', () => {
  const others = [
    fc.bigInt(),
    fc.constant(undefined),
    fc.date({ noInvalidDate: true }),
    anyText.map((text) => new RangeError(text)),
  ];
  const trees = fc.anything({
    key: anyText,
    values: [...plainValues, ...others, fc.constant(/a+/giu)],
    withBoxedValues: true,
    withMap: true,
    withSet: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
  });
  forAll(trees, (value) => assert.deepEqual(echo(value), structuredClone(value)), { runs: 400 });
});

test('cycles, shared references, extra properties and error details survive', () => {
  const shared = { n: 1 };
  const [a, b] = echo([shared, shared]);
  assert.equal(a, b);
  shared.self = new Map([[shared, new Set([shared])]]);
  const cycle = echo(shared);
  assert.ok(cycle.self.get(cycle).has(cycle));
  assert.equal(echo(Object.assign([1], { extra: 2 })).extra, 2);
  const error = new TypeError('outer', { cause: new Error('inner') });
  const copy = echo(error);
  assert.deepEqual([copy instanceof TypeError, copy.stack, copy.cause.message], [true, error.stack, 'inner']);
  assert.deepEqual(echo(Array(200).fill('é'.repeat(1000))), Array(200).fill('é'.repeat(1000)));
});

test('a byte order mark stays in long strings and keys', () => {
  const text = `\ufeff${'a'.repeat(100)}`;
  assert.deepEqual([echo(text), echo({ [text]: 1 })], [text, { [text]: 1 }]);
});

test('a buffer receive keeps its place behind an object receive', async () => {
  const [first, second] = [new Int32Array(64), new Int32Array(64)];
  const requests = [objects.irecv(previous), world.irecv(first)];
  world.barrier();
  objects.send({ data: new Int8Array(100_000) }, next);
  const sent = [5, 6].map((value) => world.isend(Int32Array.of(value), next));
  world.recv(second, previous);
  const [{ data }, status] = await Promise.all([...requests, ...sent]);
  assert.deepEqual([data.length, status.count, first[0], second[0]], [100_000, 1, 5, 6]);
});

test('views of one buffer stay views of one buffer, small or large', () => {
  for (const length of [64, 1 << 20]) {
    const whole = Uint8Array.from({ length }, (_, i) => i % 251);
    const { buffer } = whole;
    for (const value of [
      { whole, part: new Float32Array(buffer, 8, 4), view: new DataView(buffer, 3), buffer },
      { buffer, whole, part: new Float32Array(buffer, 8, 4), view: new DataView(buffer, 3) },
    ]) {
      const copy = echo(value);
      assert.deepEqual(copy, value);
      assert.ok([copy.whole, copy.part, copy.view].every((view) => view.buffer === copy.buffer));
      assert.deepEqual([copy.part.byteOffset, copy.buffer.byteLength], [8, length]);
    }
    const shared = new Int32Array(new SharedArrayBuffer(length)).fill(3);
    assert.deepEqual(echo(shared), new Int32Array(length / 4).fill(3));
  }
});

test('a value may be changed as soon as it has been sent', () => {
  const value = { small: [1], large: new Float64Array(100_000).fill(1) };
  objects.send(value, next);
  value.small[0] = value.large[99_999] = 2;
  world.barrier();
  const { small, large } = objects.recv(previous);
  assert.deepEqual([small[0], large[99_999]], [1, 1]);
});

test('what cannot be cloned is refused, and nothing is sent', () => {
  for (const value of [
    () => {},
    { s: Symbol() },
    new WeakMap(),
    { keys: new Map([[1, 2]]).keys() },
    [1].values(),
    'aa'.matchAll(/a/g),
    [new Blob([])].map(() => Promise.resolve()),
  ]) {
    assert.throws(() => objects.send(value, next), {
      name: 'TypeError',
      message: /structuredClone can copy/,
    });
  }
  assert.equal(echo('next'), 'next');
});

test('a getter may send and receive objects of its own', () => {
  const large = new Float64Array(5000).fill(3);
  const value = {
    large,
    get inner() {
      return echo({ text: 'inner', large: large.map(() => 4) }).text;
    },
    after: 7,
  };
  assert.deepEqual(echo(value), { large, inner: 'inner', after: 7 });
});

test('a buffer message is not taken for an object', async () => {
  const sent = [1, 100_000].map((length) => world.isend(new Float64Array(length), next));
  assert.throws(() => objects.recv(previous), /Expected an object message/);
  await assert.rejects(async () => objects.irecv(previous), /Expected an object message/);
  waitAll(sent);
});

test('a 50 MB send finishes while its receiver sits in a barrier', () => {
  const received = rank === 0 && objects.irecv(last);
  if (rank === last) objects.send({ data: new Uint8Array(50e6).fill(7) }, 0);
  world.barrier();
  if (received) assert.equal(received.wait().data.at(-1), 7);
});

test('receives match in the order of their posting', async () => {
  const message = (i) => (i % 3 ? { i } : { i, data: new Int32Array(20_000).fill(i) });
  const posted = Array.from({ length: 60 }, (_, i) =>
    objects.irecv(i % 2 ? ANY_SOURCE : previous, i % 4 ? {} : { tag: 3 }),
  );
  for (let i = 0; i <= 60; i++) objects.send(message(i), next, { tag: 3 });
  assert.deepEqual(objects.recvWithStatus(), { value: message(60), source: previous, tag: 3 });
  assert.deepEqual(
    await Promise.all(posted),
    posted.map((_, i) => message(i)),
  );
});

test('a receive that has no message does not hold up later ones', async () => {
  const waiting = objects.irecv(previous, { tag: 1, signal: AbortSignal.timeout(20) });
  await objects.isend('two', next, { tag: 2 });
  assert.equal(await objects.irecv(previous, { tag: 2 }), 'two');
  await assert.rejects(async () => waiting, { name: 'TimeoutError' });
  objects.send('nobody', PROC_NULL);
  assert.equal(objects.recv(PROC_NULL), undefined);
});

test('leaving a messages loop loses nothing', async () => {
  for (const value of [0, 1, 2]) objects.send(value, next, { tag: value });
  for await (const delivery of objects.messages()) {
    assert.deepEqual(delivery, { value: delivery.tag, source: previous, tag: delivery.tag });
    if (delivery.value === 1) break;
  }
  assert.equal(objects.recv(), 2);
  await assert.rejects(objects.messages({ signal: AbortSignal.timeout(5) }).next(), { name: 'TimeoutError' });
});

for (const [form, call] of Object.entries({
  blocking: (name, ...args) => objects[name](...args),
  nonblocking: (name, ...args) => objects[`i${name}`](...args).wait(),
})) {
  test(`${form} collectives carry values of every size`, () => {
    const kinds = [undefined, 'x'.repeat(300), new Set(['y'.repeat(9000)]), new Float64Array(9000).fill(0.5)];
    for (let round = 0; round < kinds.length; round++) {
      const root = (last + round) % size;
      const value = (of, to = 0) => ({ of, to, data: kinds[(of + to + round) % kinds.length] });
      const all = ranks.map((of) => value(of));
      assert.deepEqual(call('bcast', rank === root ? value(root) : null, { root }), value(root));
      assert.deepEqual(call('gather', value(rank), { root }), rank === root ? all : undefined);
      assert.deepEqual(call('allgather', value(rank)), all);
      assert.deepEqual(call('scatter', rank === root ? all : null, { root }), value(rank));
      assert.deepEqual(
        call(
          'alltoall',
          ranks.map((to) => value(rank, to)),
        ),
        ranks.map((from) => value(from, rank)),
      );
      const concat = (a, b) => [...a, ...b];
      assert.deepEqual(call('reduce', [value(rank)], concat, { root }), rank === root ? all : undefined);
      assert.deepEqual(call('allreduce', [value(rank)], concat), all);
    }
  });

  test(`${form} bcast and allgather carry values around the size of their first step`, () => {
    for (let length = 100; length < 270; length++) {
      const text = (of) => `${of}`.repeat(length + of);
      assert.equal(call('bcast', text(rank), { root: last }), text(last));
      assert.deepEqual(call('allgather', text(rank)), ranks.map(text));
    }
    const arrays = (of) => Array.from({ length: 520 }, () => new Uint16Array(16_384).fill(of));
    assert.deepEqual(call('bcast', arrays(rank), { root: last }), arrays(last));
  });

  test(`${form} collectives never return the memory of a large array that they were given`, () => {
    for (const wrap of [(data) => ({ data }), (data) => ({ data, when: new Date(0) })]) {
      const own = wrap(new Float64Array(9000).fill(7));
      const each = ranks.map(() => own);
      const root = { root: last };
      const first = (a) => a;
      const results = [
        call('bcast', own, root),
        call('gather', own, root),
        call('allgather', own),
        call('scatter', each, root),
        call('alltoall', each),
        call('reduce', own, first),
        call('reduce', own, () => own, root),
        call('allreduce', own, first),
      ];
      own.data.fill(0);
      for (const result of results.flat())
        if (result) assert.deepEqual(result, wrap(new Float64Array(9000).fill(7)));
    }
  });
}

test('a getter that detaches a large array fails a blocking collective before anything is sent', () => {
  const data = new Float64Array(9000);
  const value = new Set([
    data,
    {
      get thief() {
        return structuredClone(data.buffer, { transfer: [data.buffer] }).byteLength;
      },
    },
  ]);
  assert.throws(() => objects.allgather(value), /detached/);
  assert.deepEqual(objects.allgather(rank), ranks);
});

test("a collective's own messages match no receive of the user's", () => {
  const wildcard = objects.irecv();
  assert.deepEqual(objects.alltoall(ranks.map(() => rank)), ranks);
  assert.equal(wildcard.cancel(), true);
});

test('a function that throws fails allreduce on every rank', {
  skip: size === 1 && 'nothing to combine',
}, () => {
  const refuse = () => {
    throw new RangeError('no sum');
  };
  assert.throws(() => objects.allreduce(rank, refuse), { name: 'RangeError', message: 'no sum' });
});

test('each value of an alltoall is read in turn, though getters fill one large array', () => {
  const scratch = new Int32Array(20_000);
  const values = Array.from({ length: world.size }, (_, dest) => ({
    get data() {
      return scratch.fill(dest);
    },
  }));
  for (const { data } of world.objects.alltoall(values))
    assert.deepEqual(data, new Int32Array(scratch.length).fill(world.rank));
});
