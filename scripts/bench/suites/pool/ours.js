import assert from 'node:assert/strict';
import { runPool } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';

const [ROWS, COLS] = [2 ** 15, 2 ** 10];
const tasks = { echo: (x) => x, same: (tile) => tile, last: ({ data }) => data.at(-1) };
const range = (length) => Array.from({ length }, (_, i) => i);

/** A real program sends other kinds of values and arrays through the same calls. */
async function mixTypes(pool) {
  await pool.map(
    'echo',
    range(500).flatMap((i) => [i, `${i}`, { i }, [i], new Int32Array(2), undefined]),
  );
  for (const Kind of [Uint8Array, Int32Array, Float32Array]) {
    const x = pool.matrix(new Kind(12), 3, 4);
    await (await pool.compute('same', [x.byCols()])).read();
  }
}

/** Each sample has a pool of its own, in which rank 0 times a third run of `work` and checks its result. */
const row = (operations, setUp) => () => ({
  value: () =>
    runPool(world, tasks, async (pool) => {
      await mixTypes(pool);
      const { prepare, work, check } = await setUp(pool, operations);
      let elapsed;
      // The garbage collection that the first run sets off ends during the second.
      for (let run = 0; run < 3; run++) {
        await prepare?.();
        const started = performance.now();
        const result = await work();
        elapsed = performance.now() - started;
        await check(result);
      }
      return (elapsed * 1e6) / operations;
    }),
  check() {},
});

const echoes = (count, work, inputOf = (i) => i) =>
  row(count, (pool) => {
    const inputs = range(count).map(inputOf);
    return { work: () => work(pool, inputs), check: (results) => assert.deepEqual(results, inputs) };
  });

const mapped = (pool, inputs) => pool.map('echo', inputs);

async function oneAtATime(pool, inputs) {
  const results = [];
  for (const input of inputs) results.push(await pool.call('echo', input));
  return results;
}

async function streamed(pool, inputs) {
  const results = [];
  for await (const { index, value } of pool.stream('echo', inputs.values())) results[index] = value;
  return results;
}

let data;
let serial = 0;
function matrixIn(pool) {
  data ??= new Float64Array(ROWS * COLS).fill(1);
  return pool.matrix(data, ROWS, COLS, { copy: false });
}
const mark = (x) => x.write((elements) => elements.fill(++serial, -1));

/** Whether the worker's memory is new or has held an earlier version. */
const placing = (isFirst) =>
  row(1, (pool) => {
    let x;
    return {
      prepare() {
        if (isFirst) x?.free();
        if (isFirst || !x) x = matrixIn(pool);
        return mark(x);
      },
      work: () => x.byRows().place(),
      async check() {
        const last = await pool.compute('last', [x.byRows()]);
        assert.equal((await last.read()).data[0], serial);
      },
    };
  });

await measure({
  'empty-task': echoes(20_000, mapped),
  'one-at-a-time': echoes(2000, oneAtATime),
  chunked: echoes(20_000, mapped),
  'many-calls': echoes(20_000, (pool, inputs) => Promise.all(inputs.map((x) => pool.call('echo', x)))),
  stream: echoes(20_000, streamed),
  objects: echoes(5000, mapped, (id) => ({ id, name: 'sample', weight: id / 7, ok: true })),
  'array-1MiB': echoes(20, mapped, (i) => new Float64Array(2 ** 17).fill(i)),
  place: placing(false),
  'place-first': placing(true),
  read: row(1, async (pool) => {
    const x = matrixIn(pool);
    return {
      async prepare() {
        await mark(x);
        await pool.compute('last', [x.byRows({ inPlace: true })]);
      },
      work: () => x.read(),
      check: (result) => assert.equal(result.data.at(-1), serial),
    };
  }),
});
