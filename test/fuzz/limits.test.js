// The limits of docs/limits.md, unknown options, and faults that fuzzing has shown.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  DistributedGrid,
  DistributedVector,
  library,
  PROC_NULL,
  pack,
  random,
  SparseMatrix,
  self,
  types,
  Window,
  waitAll,
} from 'mpi4node';
import { npyFile } from '../../scripts/fuzz/files.js';
import { scratchDirectory, test, world } from '../harness/index.js';

const { uint8, int32, float64 } = types;
const once = { skip: world.size > 1 && 'involves no other rank' };
const refuses = (call, message) => assert.throws(call, { name: 'RangeError', message });

function nested(levels, wrap) {
  let type = uint8;
  for (let i = 0; i < levels; i++) type = wrap(type, i);
  return type;
}

const pair = (first, second, byteOffset) =>
  types.struct([
    { type: first, byteOffset: 0 },
    { type: second, byteOffset },
  ]);

test('a misspelled option is refused, with the names that are known', () => {
  const data = new Int32Array(1);
  const unknown = (known, key) => ({
    name: 'TypeError',
    message: `Expected only {${known}} for options but received the key '${key}'`,
  });
  assert.throws(() => world.bcast(data, { rot: 1 }), unknown('root', 'rot'));
  assert.throws(() => world.isend(data, 0, { tags: 3 }), unknown('tag, signal', 'tags'));
  assert.throws(() => world.bcast(data, { signal: AbortSignal.abort() }), unknown('root', 'signal'));
  assert.throws(() => world.irecv(data, 0, AbortSignal.abort()), /received an instance of AbortSignal/);
  const last = world.rank === world.size - 1;
  assert.throws(() => DistributedVector.create(world, int32, 4, last ? { fil: 1 } : {}), /the key 'fil'/);
  assert.throws(() => Window.allocate(world, int32, 4, last ? { hints: {} } : {}), /the key 'hints'/);
});

test('types nest 256 deep, and no deeper', once, () => {
  const wrap = (type) => pair(uint8, type, 2);
  const deepest = nested(256, wrap);
  const bytes = Uint8Array.from({ length: deepest.extent }, (_, i) => i / 2);
  const expected = Uint8Array.from({ length: 257 }, (_, i) => i);
  assert.deepEqual(pack(deepest.over(bytes)), expected);
  assert.deepEqual(pack(world.allgather(deepest.over(bytes))), expected);
  refuses(() => wrap(deepest), /at most 256 for the nesting of a datatype/);

  const records = nested(256, (inner) => types.record({ inner })).array(1);
  records.set(0, records.get(0));
  refuses(() => types.record({ inner: records.type }), /at most 256 for the nesting of a record/);
  refuses(() => types.record({ a: nested(20_000, (type) => type.dup()) }), /nesting of a record/);
  const ones = Array(65).fill(1);
  refuses(() => uint8.subarray(ones, ones, Array(65).fill(0)), /at most 64 for the length of shape/);
});

test('types with too many blocks or fields are refused', once, () => {
  const doubled = (type, i) => pair(type, type, type.extent + 1 + i);
  assert.equal(nested(24, doubled).size, 2 ** 24);
  refuses(() => nested(34, doubled), /at most 16777216 for the number of blocks/);
  refuses(
    () => uint8.indexedBlock(1, new Uint8Array(2 ** 24 + 1)),
    /16777216 for the length of displacements/,
  );
  refuses(() => nested(14, (type) => types.record({ a: type, b: type })), /at most 8192 for .* fields/);
  refuses(() => float64.contiguous(2 ** 50), /less than 2\^53 bytes/);

  const strided = uint8.vector(2 ** 33, 1, 4);
  const { flags } = pair(strided, strided, 2);
  assert.equal(flags.derived, true);
  refuses(() => flags.overlap, /at most 67108864 for the number of interleaved blocks/);

  const wide = types.record({ bytes: uint8.contiguous(2 ** 26 + 1) }).array(1);
  refuses(() => wide.get(0), /at most 67108864 bytes .* use field\(\)/);
  assert.equal(wide.field('bytes').get(0, 2 ** 26), 0);
});

test('communicators, messages and distributed objects state their limits', () => {
  refuses(() => world.cartesian(33), /to 32 for the number of axes/);
  refuses(() => Object.assign(self(), { name: 'n'.repeat(64) }), /at most 63 bytes/);
  refuses(() => world.send(new Int32Array(1), 0, { tag: 2 ** 31 }), /from 0 to \d+ for tag/);
  const chain = nested(100_000, (next) => ({ next: next === uint8 ? null : next }));
  assert.throws(() => world.objects.send(chain, 0), { name: 'TypeError', message: /nested too deeply/ });

  const vector = DistributedVector.create(world, float64, 4);
  refuses(() => nested(501, (view) => (view === uint8 ? vector : view).abs()).sum(), /at most 500 operands/);
  refuses(() => vector.histogram(2 ** 28 + 1, [0, 1]), /to 268435456 for bins/);
  refuses(() => vector.gatherAt(new Array(2 ** 31)), /to 2147483647 for the number of indices/);
  vector.free();
  refuses(() => DistributedVector.create(world, uint8, 4, { halo: 2 ** 31 }), /to 2147483647 for halo/);
  refuses(() => DistributedGrid.create(world, uint8, [2, 2, 2, 2]), /to 3 for the number of axes/);
  refuses(() => DistributedGrid.create(world, uint8, [8], { halo: 2 ** 30 + 1 }), /to 1073741824 for halo/);
  refuses(() => SparseMatrix.fromTriplets(world, [2 ** 31, 1], [], [], []), /to 2147483647/);
});

test("running out of Open MPI's communicators throws", {
  skip: once.skip || (library().vendor !== 'Open MPI' && 'a limit of Open MPI'),
}, () => {
  const made = [];
  assert.throws(() => {
    for (;;) made.push(world.dup());
  }, /Open MPI allows 65000 communicators/);
  for (const comm of made) comm.free();
  world.dup().free();
});

test('a .npy header past a limit, or made to be slow, is refused', once, async () => {
  const path = join(scratchDirectory(), 'header.npy');
  for (const [descr, shape, message] of [
    [`'<f8'${' '.repeat(2 ** 20)}`, '(1,)', /header has \d+ bytes, over 1048576/],
    ['['.repeat(100_000), '(1,)', /brackets more than 64 deep/],
    ["'<f8'", `(${'1,'.repeat(65)})`, /65 axes, over 64/],
    ["[('a', '<f8', (65537,))]", '(1,)', /over 65536 numbers/],
    ["[('a', '<f8', (2147483648, 0))]", '(1,)', /over 65536 numbers/],
    [`"${'\\"'.repeat(500_000)}`, '(1,)', /header is damaged/],
  ]) {
    writeFileSync(path, npyFile(descr, shape, 8));
    await assert.rejects(DistributedVector.load(world, path), message);
  }
});

test('a communicator may be freed while a nonblocking collective on it is under way', async () => {
  const next = (world.rank + 1) % world.size;
  const previous = (world.rank + world.size - 1) % world.size;
  for (let round = 0; round < 20; round++) {
    const ring = world.graph({ sources: [previous], destinations: [next] });
    const sent = types.int32.contiguous(2).over(Int32Array.of(world.rank, round));
    const request = ring.ineighborAlltoallw([sent], [new Int32Array(2)]);
    ring.free();
    assert.deepEqual(await request, [Int32Array.of(previous, round)]);
  }
});

test('a huge list of holes is refused at its first, before it is copied', () => {
  const holes = new Array(2 ** 32 - 1);
  assert.throws(() => waitAll(holes), /an MpiRequest for requests\[0\]/);
  assert.throws(() => types.record({ a: uint8 }).from(holes), /Expected an object/);
});

test('alltoallw refuses a block from this rank that it does not send', () => {
  const call = () => self().alltoallw([null], [new Int32Array(4)]);
  refuses(call, /Expected 0, which this rank sends itself, for the bytes of recvBufs\[0\]/);
});

test('random fills only the memory that an array really has', () => {
  const memory = new Int32Array(8);
  random(1).fill(Object.defineProperty(memory.subarray(0, 4), 'byteLength', { value: 32 }));
  assert.deepEqual([memory[3] !== 0, memory[4]], [true, 0]);
});

test('a started persistent receive from PROC_NULL can be cancelled and freed', () => {
  const request = world.recvInit(new Int32Array(1), PROC_NULL);
  request.start().cancel();
  assert.equal(request.done, true);
  request.start().free();
});

test('a getter that frees the communicator of its call makes the call throw', () => {
  const freeing = (comm, holder, key) =>
    new Proxy(holder, {
      get(target, wanted) {
        if (wanted === key) comm.free();
        return target[wanted];
      },
    });
  for (const call of [
    (comm) => DistributedVector.create(comm, int32, 4, freeing(comm, { fill: 1 }, 'fill')),
    (comm) => comm.allgatherv(new Int32Array(1), { counts: freeing(comm, Array(comm.size).fill(1), '0') }),
  ]) {
    assert.throws(() => call(world.dup()), { name: 'TypeError', message: /Communicator has been freed/ });
  }
});
