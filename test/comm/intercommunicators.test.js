import assert from 'node:assert/strict';
import { PROC_NULL, ROOT } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { FORMS, upTo } from './forms.js';

const { rank, size } = world;

/** The even ranks and the odd ones, joined. */
function halves() {
  const side = world.split(rank % 2);
  const inter = side.createIntercommunicator(side.rank === 0 ? world : null, 1 - (rank % 2), { tag: 5 });
  side.free();
  return { inter, remote: upTo(size).filter((r) => r % 2 !== rank % 2) };
}

const twoSides = { skip: size === 1 && 'needs two ranks' };

test('an intercommunicator addresses the other side', twoSides, async () => {
  const { inter, remote } = halves();
  assert.deepEqual([inter.rank, inter.size + inter.remoteSize], [rank >> 1, size]);
  assert.deepEqual(inter.remoteGroup.translateRanks(upTo(inter.remoteSize), world.group), remote);
  for (const dest of remote.keys()) inter.objects.send({ rank }, dest);
  for (const source of remote.keys())
    assert.deepEqual(await inter.objects.irecv(source), { rank: remote[source] });
  assert.throws(() => inter.send(new Int8Array(1), remote.length), /for dest/);
  assert.throws(() => inter.bcast(new Int8Array(1)), /ROOT, PROC_NULL or a remote rank/);
  assert.throws(() => world.createIntercommunicator(world, 0, { leader: rank }), /not on this side/);
  const merged = inter.merge({ high: rank % 2 === 0 });
  assert.deepEqual(
    [...merged.allgather(rank)],
    upTo(size).sort((a, b) => (b % 2) - (a % 2)),
  );
  const copy = inter.dup();
  assert.deepEqual([inter.compare(copy), inter.compare(merged)], ['congruent', 'unequal']);
  for (const comm of [inter, merged, copy]) comm.free();
});

for (const form of ['blocking', 'nonblocking']) {
  test(`${form} collectives cross an intercommunicator`, twoSides, () => {
    const { inter, remote } = halves();
    const run = (...args) => FORMS[form](inter, ...args);
    const sum = remote.reduce((a, b) => a + b);
    run('barrier');
    assert.equal(run('allreduce', rank, 'sum'), sum);
    assert.equal(run('allreduce', rank, 'max'), remote.at(-1));
    assert.deepEqual(
      run('allreduce', Int32Array.of(rank, 1), (a, b) => a + b),
      Int32Array.of(sum, remote.length),
    );
    assert.deepEqual([...run('allgather', rank)], remote);
    const out = new Int32Array(remote.length * (2 - (rank % 2)));
    run('allgather', new Int32Array(1 + (rank % 2)).fill(rank), { out });
    assert.deepEqual(
      [...out],
      remote.flatMap((r) => (r % 2 ? [r, r] : [r])),
    );
    assert.deepEqual(
      [
        ...run(
          'alltoall',
          Int32Array.from(remote, (r) => 10 * rank + r),
        ),
      ],
      remote.map((r) => 10 * r + rank),
    );

    const last = size - 1;
    const isRemote = rank % 2 !== last % 2;
    const root = isRemote ? last >> 1 : rank === last ? ROOT : PROC_NULL;
    const atRoot = (value) => (rank === last ? value : undefined);
    assert.equal(run('bcast', Int32Array.of(rank), { root })[0], isRemote ? last : rank);
    assert.equal(run('reduce', rank, 'sum', { root }), atRoot(sum));
    assert.deepEqual(run('gather', rank, { root }), atRoot(Float64Array.from(remote)));
    const share = run('scatter', atRoot(Int32Array.from(remote)), new Int32Array(1), { root });
    assert.deepEqual(share, isRemote ? Int32Array.of(rank) : undefined);
    inter.free();
  });
}

for (const form of ['blocking', 'nonblocking']) {
  test(`${form} v-collectives cross an intercommunicator`, twoSides, () => {
    const { inter, remote } = halves();
    const run = (...args) => FORMS[form](inter, ...args);
    // Each rank has as many elements as its number, so rank 0 has none.
    const blockOf = (r) => new Array(r).fill(r);
    const mine = Int32Array.from(blockOf(rank));
    const all = { data: Int32Array.from(remote.flatMap(blockOf)), counts: remote };
    for (const counts of [undefined, remote]) {
      assert.deepEqual(run('allgatherv', mine, { counts }), all);
      const toEach = Int32Array.from(remote.flatMap(() => [...mine]));
      assert.deepEqual(
        run(
          'alltoallv',
          toEach,
          remote.map(() => rank),
          { recvCounts: counts },
        ),
        all,
      );
      for (const owner of [0, size - 1]) {
        const isRemote = rank % 2 !== owner % 2;
        const root = isRemote ? owner >> 1 : rank === owner ? ROOT : PROC_NULL;
        assert.deepEqual(run('gatherv', mine, { root, counts }), rank === owner ? all : undefined);
        const share = run('scatterv', all.data, isRemote ? new Int32Array(rank) : null, {
          root,
          counts: remote,
        });
        assert.deepEqual(share, isRemote ? mine : undefined);
      }
    }
    const blocks = run(
      'alltoallw',
      remote.map(() => mine),
      remote.map((r) => new Int32Array(r)),
    );
    assert.deepEqual(
      blocks,
      remote.map((r) => Int32Array.from(blockOf(r))),
    );
    assert.throws(() => inter.allgatherv(mine, { counts: [...remote, 1] }), /counts/);
    inter.free();
  });
}

test('a split of an intercommunicator joins the ranks of one color', twoSides, () => {
  const { inter } = halves();
  const pair = inter.split(inter.rank);
  const partner = rank ^ 1;
  if (partner < size) assert.deepEqual([...pair.allgather(rank)], [partner]);
  else assert.equal(pair, undefined);
  assert.equal(inter.split(undefined), undefined);
  pair?.free();
  inter.free();
});
