import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { DistributedMap, readLines } from 'mpi4node';
import { scratchDirectory, test, world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';
import { sharedFile } from './shared-file.js';

async function allLines(path) {
  const mine = [];
  for await (const line of readLines(world, path)) mine.push(line);
  return world.objects.allgather(mine).flat();
}

test('each line comes once and in order, however lines end', async () => {
  const line = fc.tuple(
    fc.string({ unit: fc.constantFrom('a', ' ', 'é', '語', '😀'), maxLength: 5 }),
    fc.constantFrom('\n', '\r\n', '\r'),
  );
  const texts = fc.tuple(
    fc.array(line, { maxLength: 8 }),
    fc.constantFrom('', 'unfinished'),
    fc.constantFrom('', '\ufeff'),
  );
  await forAll(
    texts,
    async ([lines, last, mark]) => {
      const text = lines.flat().join('') + last;
      const expected =
        text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g)?.map((each) => each.replace(/[\r\n]/g, '')) ?? [];
      assert.deepEqual(await allLines(sharedFile('any.txt', mark + text)), expected);
    },
    { runs: 60 },
  );
});

test('lines are whole across blocks, however long', async () => {
  for (const end of ['\r\n', '\r']) {
    // The first line's end lies on both sides of a block's.
    const lines = [
      'x'.repeat(2 ** 18 - 1),
      '',
      'é'.repeat(900_000),
      ...Array.from({ length: 50_000 }, (_, i) => `${i}`),
    ];
    assert.equal((await allLines(sharedFile('long.txt', lines.join(end)))).join('|'), lines.join('|'));
  }
});

test('files are laid end to end, and ranks share a gzip file', async () => {
  const many = Array.from({ length: 30_000 * world.size }, (_, i) => `line ${i} of a compressed file`);
  const members = Buffer.concat([gzipSync(many.join('\n')), gzipSync('\nsecond member')]);
  const paths = [
    sharedFile('a', 'one\ntwo'),
    sharedFile('b', ''),
    sharedFile('c', members),
    pathToFileURL(sharedFile('d', 'end\n')),
  ];
  assert.deepEqual((await allLines(paths)).sort(), ['one', 'two', ...many, 'second member', 'end'].sort());
  assert.ok([...readLines(world, paths)].length > 1000);
  assert.deepEqual(await allLines([]), []);
});

test('blocks hold the same bytes, and the event loop turns while lines are read', async () => {
  const text = 'some words\r\n'.repeat(200_000);
  const lines = readLines(world, sharedFile('blocks.txt', text));
  assert.equal(lines.byteLength, text.length);
  assert.equal(world.objects.allgather(Array.from(lines.blocks(), String).join('')).join(''), text);
  let turned = false;
  let isFirst = true;
  for await (const _ of lines) {
    if (isFirst) setImmediate(() => (turned = true));
    isFirst = false;
    if (turned) break;
  }
  assert.ok(turned);
});

test('leaving a loop early closes the file', {
  skip: process.platform !== 'linux' && 'needs /proc',
}, async () => {
  const lines = readLines(world, sharedFile('early.txt', 'a\n'.repeat(100)));
  const before = readdirSync('/proc/self/fd').length;
  for (let i = 0; i < 20; i++) for await (const _ of lines) break;
  assert.ok(readdirSync('/proc/self/fd').length < before + 10);
});

test('a file that cannot be opened throws on every rank', () => {
  const folder = world.objects.bcast(scratchDirectory());
  assert.throws(() => readLines(world, `${folder}/absent`), /absent': no such file/);
  assert.throws(() => readLines(world, folder), /it is a directory/);
  assert.throws(() => readLines(world, '/dev/null'), /a pipe or a device/);
  const path = sharedFile('fine.txt', 'a');
  assert.throws(
    () => readLines(world, world.rank === world.size - 1 ? 7 : path),
    /a string or a URL for path/,
  );
  if (world.size > 1)
    assert.throws(() => readLines(world, world.rank ? 'other' : path), /what rank 0 passed/);
});

test('bad content throws on every rank', () => {
  const cases = [
    [Buffer.from(`${'fine\n'.repeat(99)}café\nfine`, 'latin1'), /bad', line 100: it is not UTF-8/],
    [Buffer.from('no mark', 'utf16le'), /line 1: it is not UTF-8/],
    [gzipSync('some text\n'.repeat(100)).subarray(0, -5), /gzip data is damaged or cut short/],
  ];
  for (const [content, message] of cases) {
    const path = sharedFile('bad', content);
    assert.throws(() => readLines(world, path), { name: 'SyntaxError', message });
  }
});

const add = (a, b) => a + b;
const entriesOf = (map) => new Map(world.objects.allgather([...map.localEntries()]).flat());

test('a map applies the changes of all ranks in rank order', () => {
  const keys = [
    0,
    -0,
    1,
    1n,
    '1',
    '',
    NaN,
    2.5,
    -(2n ** 70n),
    '__proto__',
    '\ud800',
    'a key that is rather long',
  ];
  const change = fc.tuple(
    fc.nat(world.size - 1),
    fc.constantFrom('set', 'update', 'update', 'delete'),
    fc.constantFrom(...keys),
    fc.string({ maxLength: 2 }),
  );
  forAll(
    fc.array(fc.array(change, { maxLength: 30 }), { maxLength: 3 }),
    (rounds) => {
      const map = DistributedMap.create(world, { combine: add });
      const model = new Map();
      for (const changes of rounds) {
        for (const [rank, call, key, value] of changes.toSorted((a, b) => a[0] - b[0])) {
          if (rank === world.rank) map[call](key, value);
          if (call === 'delete') model.delete(key);
          else model.set(key, (call === 'update' ? (model.get(key) ?? '') : '') + value);
        }
        const asked = [...keys, ...keys].slice(world.rank * 8);
        assert.deepEqual(
          map.getMany(asked),
          asked.map((key) => model.get(key)),
        );
        assert.equal(map.size(), model.size);
        assert.deepEqual(entriesOf(map), model);
      }
      map.free();
    },
    { runs: 20 },
  );
});

test('a map spreads keys evenly, and hands out copies of any values', () => {
  for (const keyOf of [(i) => i * 1024, (i) => `k${i}`, BigInt]) {
    const map = DistributedMap.create(world);
    for (let i = world.rank; i < 10_000; i += world.size) map.set(keyOf(i), { set: new Set([i]) });
    map.flush();
    const mine = [...map.localEntries()];
    assert.ok(Math.abs((mine.length * world.size) / 10_000 - 1) < 0.1);
    assert.ok(mine.every(([key]) => map.owner(key) === world.rank));
    map.getMany([keyOf(7)])[0].set.clear();
    assert.deepEqual(map.getMany(new Set([keyOf(7), 'absent'])), [{ set: new Set([7]) }, undefined]);
  }
});

test('a flush that fails throws on every rank and loses nothing', () => {
  let isBroken = false;
  const map = DistributedMap.create(world, {
    combine: (a, b) => (isBroken && a === 100 ? assert.fail('broken') : a + b),
  });
  map.set('x', 100).flush();
  map.update('x', 1).update('y', 1);
  isBroken = true;
  assert.throws(() => map.flush(), /broken/);
  isBroken = false;
  assert.throws(() => map.set('f', () => {}), /could not be cloned/);
  if (world.rank === world.size - 1) map.set('f', Symbol());
  assert.throws(() => map.size(), /could not be cloned/);
  assert.deepEqual(entriesOf(map), new Map([['x', 100]]));
  map.delete('f');
  assert.deepEqual(map.getMany(['x', 'y']), [100 + world.size, world.size]);
});

test('a combine that alters its argument leaves alone the keys and the caller that share a value', () => {
  const map = DistributedMap.create(world, {
    combine(total, more) {
      total.counts[0] += more.counts[0];
      return total;
    },
  });
  const one = { counts: Int32Array.of(1) };
  const keys = Array.from({ length: 12 }, (_, i) => i);
  for (const round of [1, 2]) {
    for (const key of keys) for (let n = 0; n <= key % 3; n++) map.update(key, one);
    assert.deepEqual(
      map.getMany(keys).map(({ counts }) => counts[0]),
      keys.map((key) => round * world.size * (1 + (key % 3))),
    );
  }
  assert.equal(one.counts[0], 1);
});

test('many repeats of many short keys are all counted', () => {
  const map = DistributedMap.create(world, { combine: (a, b) => a + b });
  const keys = Array.from({ length: 9000 }, (_, i) => i.toString(36));
  for (let round = 0; round < 5; round++) for (const [i, key] of keys.entries()) map.update(key, i);
  assert.deepEqual(
    map.getMany(keys),
    keys.map((_, i) => 5 * world.size * i),
  );
});

test('misuse of a map is refused', () => {
  const [map, other] = [DistributedMap.create(world), DistributedMap.create(world)];
  assert.throws(() => map.set({}, 1), /a string, a number or a bigint for key/);
  assert.throws(() => map.update('a', 1), /combine/);
  assert.throws(() => map.getMany('abc'), /for keys/);
  assert.throws(() => map.getMany(world.rank === 0 ? [null] : []), /for key but received null/);
  assert.throws(() => DistributedMap.create(world, { combine: 'sum' }), /a function for combine/);
  if (world.size > 1) assert.throws(() => (world.rank ? map : other).flush(), /they differ/);
  map.free();
  for (const use of [() => map.set(1, 1), () => map.size(), () => map.localEntries()])
    assert.throws(use, /freed/);
});

test('long lists of keys and values keep their kinds and their order', () => {
  const numbers = Array.from({ length: 3000 }, (_, i) => (i - 1000) / 4);
  const others = [Number.NaN, Infinity, 5n, '5', 'a key of more than thirteen letters'];
  for (const keys of [numbers, [...numbers, ...others]]) {
    for (const valueFor of [(key) => -Number(key), (key) => (key === 400 ? 'text' : 1)]) {
      const map = DistributedMap.create(world);
      for (const key of keys) map.set(key, null);
      for (const key of keys) map.set(key === 0 ? -0 : key, valueFor(key));
      const asked = [...keys.slice(world.rank).reverse(), 1e9];
      assert.deepEqual(map.getMany(asked), [...asked.slice(0, -1).map(valueFor), undefined]);
      assert.equal(map.size(), keys.length);
      map.free();
    }
  }
});
