import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { MpiError, MpiFile, self, types, waitAll } from 'mpi4node';
import { scratchDirectory, test, world } from '../harness/index.js';

const { rank, size } = world;
const last = size - 1;
const range = (length, from = 0) => Array.from({ length }, (_, i) => from + i);
let made = 0;

/** A new path, with `contents` in it if they are given. */
function fresh(contents, name = `file-${++made}`) {
  const path = join(scratchDirectory(), name);
  if (contents !== undefined && rank === 0) writeFileSync(path, contents);
  world.barrier();
  return path;
}

const int32sIn = (path) => [...new Int32Array(new Uint8Array(readFileSync(path)).buffer)];
const failure = (code, path) => (error) => {
  assert.ok(error instanceof MpiError, error);
  assert.equal(error.code, code);
  assert.ok(error.message.includes(path), error.message);
  return true;
};

/** Each form of a call, as an async function. */
const FORMS = [
  async (file, name, ...args) => file[name](...args),
  async (file, name, ...args) => file[`i${name}`](...args).wait(),
  async (file, name, ...args) => await file[`i${name}`](...args),
];

test('every form of transfer moves the same data, and stops at the end of the file', async () => {
  for (const call of FORMS) {
    for (const suffix of ['', 'All']) {
      const path = fresh();
      const file = MpiFile.open(world, path, 'w+');
      // Rank r has r elements, so rank 0 has none.
      const start = (rank * (rank - 1)) / 2;
      const total = (size * last) / 2;
      const mine = Int32Array.from(range(rank, start));
      assert.equal(await call(file, `writeAt${suffix}`, mine, 4 * start), rank);
      assert.equal(file.position, 0);
      file.seek(4 * (total + start));
      assert.equal(await call(file, `write${suffix}`, mine), rank);
      assert.equal(file.position, 4 * (total + start + rank));
      file.sync();
      assert.equal(file.byteLength, 8 * total);
      assert.deepEqual(int32sIn(path), [...range(total), ...range(total)]);

      const into = new Int32Array(total + 3).fill(-1);
      assert.equal(await call(file, `readAt${suffix}`, into, 4 * total), total);
      assert.deepEqual([...into], [...range(total), -1, -1, -1]);
      assert.equal(await call(file, `readAt${suffix}`, into, 8 * total + 100), 0);
      assert.equal(file.seek(-4 * rank, { from: 'end' }), 8 * total - 4 * rank);
      assert.equal(await call(file, `read${suffix}`, into), rank);
      assert.equal(file.position, 8 * total);
      assert.deepEqual([...into.subarray(0, rank)], range(rank, total - rank));
      file.close();
    }
  }
});

test('a read leaves a last element that is not whole', () => {
  const file = MpiFile.open(world, pathToFileURL(fresh(new Uint8Array(11).fill(1))));
  const into = new Int32Array(4);
  assert.equal(file.read(into), 2);
  assert.deepEqual([...into], [0x01010101, 0x01010101, 0, 0]);
  assert.equal(file.read(new Uint8Array(8)), 3);
  assert.equal(file.seek(-2, { from: 'current' }), 9);
  file.setView(undefined, { byteOffset: 5 });
  for (const read of ['readAt', 'readAtAll']) {
    assert.equal(file[read](into.fill(9), 0), 1);
    assert.equal(file[read](into, 6), 0);
    assert.deepEqual([...into], [0x01010101, 9, 9, 9]);
  }
  file.close();
});

test('nonblocking calls keep their order, let timers run, and end before close', async () => {
  const length = 5_000_001;
  const data = new Float64Array(length).map((_, i) => i + rank);
  const path = fresh(undefined, `own-${rank}`);
  const file = MpiFile.open(self(), path, 'w+');
  const back = new Float64Array(length + 1);
  let hadTurn = false;
  setImmediate(() => {
    hadTurn = true;
  });
  const requests = [file.iwrite(data), file.iwrite(Float64Array.of(-1)), file.ireadAtAll(back, 0)];
  assert.equal(file.position, 8 * length + 8);
  assert.equal(requests[0].done, false);
  await requests[0];
  assert.ok(hadTurn);
  assert.deepEqual(waitAll(requests), [length, 1, length + 1]);
  assert.ok(back.every((x, i) => x === (i < length ? i + rank : -1)));
  file.iwrite(data.subarray(0, 1e6));
  file.close();
  assert.equal(statSync(path).size, 8 * (length + 1 + 1e6));
  writeFileSync(path, '');
});

test('a collective read or seek sees what a late rank wrote alone before it', async () => {
  const file = MpiFile.open(world, fresh(new Uint8Array(4)), 'r+');
  const late = (write) => {
    for (const end = performance.now() + 20; rank === last && performance.now() < end; );
    if (rank === last) write();
  };
  for (const [i, name] of ['readAtAll', 'ireadAtAll'].entries()) {
    late(() => file.writeAt(Int32Array.of(7 + i, 9), 0));
    const buf = new Int32Array(2);
    assert.equal(await file[name](buf, 0), 2);
    assert.deepEqual([...buf], [7 + i, 9]);
  }
  late(() => file.writeAt(Int32Array.of(1), 96));
  assert.equal(file.seekShared(-50, { from: 'end' }), 50);
  file.close();
});

test('ordered calls follow rank order from the shared position', () => {
  const path = fresh();
  const file = MpiFile.open(world, path, 'w+');
  const line = (r, round) => (r === 1 ? '' : `round ${round} rank ${'x'.repeat(r)}\n`);
  for (const round of [0, 1]) file.writeOrdered(Buffer.from(line(rank, round)));
  const expected = [0, 1].flatMap((round) => range(size).map((r) => line(r, round))).join('');
  assert.equal(readFileSync(path, 'utf8'), expected);
  assert.equal(file.sharedPosition, expected.length);
  assert.equal(file.seekShared(-4, { from: 'end' }), expected.length - 4);
  const into = Buffer.alloc(3);
  const count = file.readOrdered(into);
  assert.equal(into.toString('utf8', 0, count), expected.slice(-4).slice(3 * rank, 3 * rank + 3));
  assert.equal(file.sharedPosition, expected.length - (size === 1 ? 1 : 0));
  file.close();
});

test('modes mean what they do to fs.open', () => {
  const path = fresh('old');
  const after = (mode, use) => {
    world.barrier();
    const file = MpiFile.open(world, path, mode);
    use(file);
    file.close();
    return readFileSync(path, 'utf8');
  };
  const letter = Buffer.from('n');
  const refused = (call, pattern) => assert.throws(call, pattern);
  assert.equal(
    after('r', (file) => {
      refused(() => file.writeAt(letter, 0), /opened with 'r': use 'r\+'/);
      refused(() => file.truncate(), /opened with 'r'/);
      file.sync();
    }),
    'old',
  );
  assert.equal(
    after('r+', (file) => rank === last && file.write(letter)),
    'nld',
  );
  assert.equal(
    after('a', (file) => {
      assert.equal(file.position, 3);
      refused(() => file.writeAt(letter, 2), /opened to append/);
      file.writeOrdered(letter);
    }),
    `nld${'n'.repeat(size)}`,
  );
  assert.throws(() => MpiFile.open(world, path, 'wx'), failure('MPI_ERR_FILE_EXISTS', path));
  assert.equal(
    after('w', (file) => refused(() => file.read(letter), /use 'w\+'/)),
    '',
  );
  for (const mode of ['a', 'wx', 'ax+']) MpiFile.open(world, fresh(), mode).close();
});

test('appends from all ranks, in every form, lose nothing', async () => {
  const path = fresh(Int32Array.of(-1));
  const file = MpiFile.open(world, path, 'a+');
  const LENGTH = 3000;
  let blocks = 0;
  const block = () => new Int32Array(LENGTH).fill(size * blocks++ + rank);
  for (const isViewed of [false, true]) {
    if (isViewed) file.setView(types.int32, { byteOffset: 4 });
    for (const call of FORMS) {
      for (let i = 0; i < 5; i++) assert.equal(await call(file, 'write', block()), LENGTH);
      assert.equal(await call(file, 'writeAll', block()), LENGTH);
      const spread = Int32Array.from([...block()].flatMap((value) => [value, -2]));
      await call(file, 'write', types.int32.vector(LENGTH, 1, 2).over(spread, { count: 1 }));
      assert.equal(file.writeOrdered(block()), LENGTH);
    }
  }
  assert.equal(file.position, 0);
  file.close();
  const [first, ...rest] = int32sIn(path);
  const owners = rest.filter((_, i) => i % LENGTH === 0);
  assert.ok(
    rest.every((value, i) => value === owners[Math.floor(i / LENGTH)]),
    'each block is whole',
  );
  assert.deepEqual([first, owners.length], [-1, size * blocks]);
  assert.deepEqual(
    owners.filter((value) => value % size === rank),
    range(blocks).map((i) => size * i + rank),
  );
});

test('truncate, atomic, info and errorHandler', () => {
  const file = MpiFile.open(world, fresh('abcdef'), 'r+', { info: { cb_buffer_size: 1 << 20 } });
  const hints = () => [file.info.cb_buffer_size, file.info.romio_ds_write];
  const opened = hints();
  assert.equal(opened[0], '1048576');
  file.setView(types.byte.resized(0, 2));
  file.setView();
  assert.deepEqual(hints(), opened);
  file.truncate(2);
  file.truncate(4);
  const into = Buffer.alloc(9);
  assert.equal(into.toString('latin1', 0, file.readAtAll(into, 0)), 'ab\0\0');
  assert.equal(file.atomic, false);
  file.atomic = true;
  assert.equal(file.atomic, true);
  file.writeAtAll(new Uint8Array(100_000).fill(rank + 1), 0);
  assert.equal(new Set(readFileSync(file.path)).size, 1);
  assert.equal(file.errorHandler, 'throw');
  assert.throws(() => Object.assign(file, { errorHandler: 'ignore' }), TypeError);
  file.close();
});

test('a file that cannot be opened throws on every rank, with the path', () => {
  const missing = fresh();
  for (const mode of ['r', 'r+']) {
    assert.throws(() => MpiFile.open(world, missing, mode), failure('MPI_ERR_NO_SUCH_FILE', missing));
  }
  assert.throws(() => MpiFile.open(world, `${missing}/x`, 'w'), failure('MPI_ERR_NO_SUCH_FILE', missing));
  const folder = scratchDirectory();
  for (const mode of ['r', 'w']) {
    assert.throws(() => MpiFile.open(world, folder, mode), failure('MPI_ERR_BAD_FILE', folder));
  }
});

test('a file that only some ranks can see throws on all', { skip: size < 2 && 'needs two ranks' }, () => {
  const [before, folder] = [process.cwd(), fresh(undefined, `folder-${rank}`)];
  mkdirSync(folder);
  process.chdir(folder);
  try {
    assert.throws(() => MpiFile.open(world, 'local', 'w'), failure('MPI_ERR_NO_SUCH_FILE', 'local'));
  } finally {
    process.chdir(before);
  }
});

test('bad arguments on one rank throw on all, and change nothing', async () => {
  const path = fresh('kept');
  const onLast = (bad, good) => (rank === last ? bad : good);
  assert.throws(() => MpiFile.open(world, onLast(7, path), 'w'), /Expected a string or a URL for path/);
  assert.throws(() => MpiFile.open(world, path, onLast('rw', 'w')), /for mode but received 'rw'/);
  assert.throws(() => MpiFile.open(world, `${path}\0x`, 'w'), /NUL/);
  if (size > 1) {
    assert.throws(() => MpiFile.open(world, onLast(`${path}2`, path), 'w'), /what rank 0 passed/);
    assert.throws(() => MpiFile.open(world, path, onLast('r', 'w')), /what rank 0 passed/);
  }
  const file = MpiFile.open(world, path, 'r+');
  const data = Buffer.from('lost');
  for (const call of FORMS) {
    await assert.rejects(call(file, 'writeAtAll', data, onLast(-1, 0)), RangeError);
    await assert.rejects(call(file, 'writeAll', onLast([1], data)), TypeError);
    await assert.rejects(call(file, 'writeAt', data), TypeError);
    await assert.rejects(call(file, 'writeAt', data, 2 ** 53 - 2), RangeError);
  }
  assert.throws(() => file.writeOrdered(onLast('text', data)), TypeError);
  assert.throws(() => file.truncate(onLast(0.5, 0)), RangeError);
  if (size > 1) assert.throws(() => file.truncate(rank), /what rank 0 passed/);
  assert.throws(() => file.setView(onLast('int32', undefined)), TypeError);
  assert.throws(() => file.seek(-1), RangeError);
  assert.deepEqual([file.position, file.sharedPosition], [0, 0]);
  file.close();
  file.close();
  assert.throws(() => file.read(data), /has been closed/);
  assert.equal(readFileSync(path, 'utf8'), 'kept');
});

test('paths may be long, and hold colons, spaces and any letters', () => {
  const folder = join(fresh(), 'd'.repeat(200), 'e'.repeat(200));
  mkdirSync(folder, { recursive: true });
  const names = ['12:30 é 数.bin', 'n'.repeat(255), '%s%n'];
  for (const name of names) {
    const file = MpiFile.open(world, join(folder, name), 'w');
    file.writeOrdered(Int32Array.of(rank));
    const strays = readdirSync(folder).filter((entry) => !names.includes(entry));
    file.close();
    assert.deepEqual(strays, []);
    assert.deepEqual(int32sIn(join(folder, name)), range(size));
  }
});

test('freed files are closed by later opens, and a file outlives its communicator', () => {
  const path = fresh('x');
  const descriptors = () => readdirSync('/dev/fd').length;
  MpiFile.open(world, path).free();
  const before = descriptors();
  for (let i = 0; i < 30; i++) MpiFile.open(world, path).free();
  assert.ok(descriptors() < before + 10);

  const comm = world.dup();
  const file = MpiFile.open(comm, path, 'w');
  comm.free();
  file.writeOrdered(Int32Array.of(rank));
  file.close();
  assert.deepEqual(int32sIn(path), range(size));
});
