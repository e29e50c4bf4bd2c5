import assert from 'node:assert/strict';
import { test, world } from '../harness/index.js';
import { filled } from './arrays.js';
import { FORMS, upTo } from './forms.js';

const { rank, size } = world;

for (const [form, run] of Object.entries(FORMS)) {
  test(`${form} alltoallw carries a type for each pair of ranks`, () => {
    const between = (from, to) =>
      (from + to) % 3 === 2
        ? null
        : filled([Int8Array, Float64Array][to % 2], from === 0 ? 200_000 : to + 1, from);
    // A topology's degree differs from its size, and Open MPI confuses the two.
    const comm = world.cartesian(4);
    const rooms = upTo(size).map((from) => between(from, rank)?.fill(0));
    run(
      comm,
      'alltoallw',
      upTo(size).map((to) => between(rank, to)),
      rooms,
    );
    assert.deepEqual(
      rooms,
      upTo(size).map((from) => between(from, rank) ?? undefined),
    );
    comm.free();
  });
}

test('alltoallw may overwrite its input', () => {
  const data = Int32Array.from(upTo(size), (to) => 10 * rank + to);
  const parts = () => upTo(size).map((i) => data.subarray(i, i + 1));
  world.alltoallw(parts(), parts().reverse());
  assert.deepEqual(
    [...data].reverse(),
    upTo(size).map((from) => 10 * from + rank),
  );
  const request = world.alltoallwInit(parts(), parts());
  data.fill(rank);
  request.start().wait();
  assert.deepEqual([...data], upTo(size));
  request.free();
});
