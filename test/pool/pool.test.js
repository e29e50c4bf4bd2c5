import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { runPool, TaskError } from 'mpi4node';
import { test, world } from '../harness/index.js';

const WORKERS = Math.max(1, world.size - 1);
const range = (length) => Array.from({ length }, (_, i) => i);
const scratch = new Float64Array(2);

function explode(x) {
  throw Object.assign(new RangeError(`no ${x}`), { code: 'E_NO', retry: () => {} });
}

const tasks = {
  square: (x) => x * x,
  echo: (x) => x,
  list: (...args) => args,
  nap: (ms) => (ms > 0 ? sleep(ms, world.rank) : world.rank),
  spin(ms) {
    for (const end = performance.now() + ms; performance.now() < end; );
  },
  picky: (x) => (x % 100 === 7 ? explode(x) : x),
  raise: (value) => Promise.reject(value),
  unsendable: () => () => {},
  reuse: (x) => scratch.fill(x),
  bump: (box) => ++box.count,
  bufferBytes: (array) => array.buffer.byteLength,
};

const inPool = (name, main, options = {}) => test(name, options, () => runPool(world, tasks, main));

function* count(state) {
  try {
    for (state.pulled = 0; ; ) yield state.pulled++;
  } finally {
    state.closed = true;
  }
}

test("rank 0 gets main's result, and the others undefined", async () => {
  const result = await runPool(world, tasks, (pool) => pool.call('square', 7));
  assert.equal(result, world.rank === 0 ? 49 : undefined);
});

inPool('arguments and results are structured clones of any size', async (pool) => {
  const many = range(600).map((i) => new Float64Array(4096).fill(i));
  const large = new Int32Array(300_000).map((_, i) => i);
  const values = [
    -0,
    Number.NaN,
    undefined,
    null,
    'é'.repeat(5000),
    2n ** 70n,
    new Map([[1, [2]]]),
    large,
    many,
  ];
  for (const value of values) assert.deepEqual(await pool.call('echo', value), value);
  assert.deepEqual(await pool.map('echo', values), values);
  assert.deepEqual(await pool.call('list'), []);
  assert.deepEqual(await pool.call('list', 1, { a: 2 }, undefined), [1, { a: 2 }, undefined]);
  assert.equal(await pool.call('bufferBytes', large.subarray(5, 10)), 20);
});

inPool('map keeps the order, for every kind of iterable', async (pool) => {
  async function* slowly(list) {
    for (const x of list) yield x % 1000 === 0 ? sleep(1, x) : x;
  }
  for (const length of [0, 1, 3, 5000]) {
    const list = range(length);
    for (const inputs of [list, Int32Array.from(list), new Set(list), list.values(), slowly(list)]) {
      assert.deepEqual(
        await pool.map('square', inputs),
        list.map((x) => x * x),
      );
    }
  }
});

inPool('calls, maps and streams run side by side, and are counted', async (pool) => {
  const list = range(3000);
  const squares = list.map((x) => x * x);
  const streamed = async () => {
    const results = [];
    for await (const { index, input, value } of pool.stream('square', list)) {
      assert.equal(input, index);
      results[index] = value;
    }
    return results;
  };
  const calls = Promise.all(list.map((x) => pool.call('square', x)));
  const mapped = pool.map('square', list);
  assert.equal(pool.stats.queued, 6000);
  assert.deepEqual(await Promise.all([calls, mapped, streamed()]), [squares, squares, squares]);
  const { bytesSent, bytesReceived, ...counts } = pool.stats;
  assert.deepEqual(counts, { queued: 0, running: 0, completed: 9000, failed: 0 });
  // A worker that loses its core hands the rest of its batch back, and that is sent again.
  assert.ok(bytesSent >= 81_000 && bytesSent < 2 * 81_000, `${bytesSent} bytes sent`);
  assert.equal(bytesReceived, 81_000);
});

inPool('tiny tasks travel in batches, and still share no objects', async (pool) => {
  const list = range(2000);
  const filled = list.map((x) => Float64Array.of(x, x));
  let replies = 0;
  assert.deepEqual(await pool.map('reuse', list, { progress: () => replies++ }), filled);
  assert.ok(replies < list.length / 4, `${replies} replies`);
  function* reusing() {
    for (const x of list) yield scratch.fill(x);
  }
  assert.deepEqual(await pool.map('echo', reusing()), filled);
  const box = { count: 0 };
  assert.deepEqual(await pool.map('bump', Array(2000).fill(box)), Array(2000).fill(1));
  const early = pool.call('echo', box);
  box.count = 5;
  assert.deepEqual(await early, { count: 0 });
});

inPool(
  'slow tasks spread over the workers, even behind many tiny ones',
  async (pool) => {
    const [slow, ...quick] = await pool.map('nap', [400, ...Array(20).fill(2)]);
    assert.ok(quick.filter((rank) => rank === slow).length < 5);
    const ranks = await pool.map('nap', [...Array(5000).fill(0), ...Array(4 * WORKERS).fill(30)]);
    assert.equal(new Set(ranks.slice(5000)).size, WORKERS);
  },
  { skip: WORKERS < 2 && 'needs two workers' },
);

inPool('a stream pulls an endless iterable only as its reader keeps up, and closes it', async (pool) => {
  const state = {};
  let seen = 0;
  for await (const { input, value } of pool.stream('square', count(state))) {
    assert.equal(value, input * input);
    if (++seen % 5000 === 1) await sleep(10);
    assert.ok(state.pulled - seen <= Math.min(512, 4 * seen + 4) * WORKERS, `${state.pulled} for ${seen}`);
    if (seen === 20_000) break;
  }
  await sleep(0);
  assert.ok(state.closed);
});

inPool("a task's error has its rank, index and remote stack, and the pool goes on", async (pool) => {
  const check = (index) => (error) => {
    assert.ok(error instanceof TaskError && pool.workers.includes(error.rank));
    assert.deepEqual([error.task, error.index, error.code], ['picky', index, 'E_NO']);
    assert.match(error.message, /^no \d*7 .*rank \d/);
    for (const stack of [error.stack, error.remoteStack]) assert.match(stack, /at explode /);
    assert.ok(error.cause instanceof RangeError);
    return true;
  };
  await assert.rejects(pool.call('picky', 7), check(0));
  await assert.rejects(pool.map('picky', range(50)), check(7));
  await assert.rejects(async () => {
    for await (const { value } of pool.stream('picky', range(50))) assert.notEqual(value, 7);
  }, check(7));
  const results = await pool.map('picky', range(1000), { onError: 'collect' });
  for (const x of range(1000)) assert.ok(x % 100 === 7 ? check(x)(results[x]) : results[x] === x);
  const errors = [];
  for await (const { error } of pool.stream('picky', range(200), { onError: 'collect' }))
    if (error) errors.push(error.index);
  assert.deepEqual(errors.sort(), [107, 7]);
  assert.equal(pool.stats.failed, 15);
  await assert.rejects(pool.call('raise', 'text'), /^TaskError: text /);
  await assert.rejects(pool.call('raise', undefined), /^TaskError: undefined /);
  await assert.rejects(pool.call('unsendable'), /result cannot be sent/);
  assert.equal(await pool.call('square', 3), 9);
});

inPool('a signal drops the tasks that have not started', async (pool) => {
  const reason = new Error('enough');
  const isReason = (error) => error === reason;
  const controller = new AbortController();
  const { signal } = controller;
  const started = [
    pool.map('nap', Array(500).fill(20), { signal }),
    ...range(100).map(() => pool.call('nap', 20, { signal })),
    pool.stream('nap', Array(500).fill(20), { signal }).next(),
  ];
  await null;
  controller.abort(reason);
  await Promise.all(started.map((promise) => assert.rejects(promise, isReason)));
  await assert.rejects(pool.map('square', [1], { signal }), isReason);
  await assert.rejects(pool.call('square', 1, { signal }), isReason);
  assert.deepEqual(await pool.call('list', 1, { signal: new AbortController().signal }), [1]);
  const { queued, running, completed } = pool.stats;
  assert.ok(queued === 0 && running + completed <= WORKERS + 1);
});

inPool('a last {signal} is never an argument, and never hides one', async (pool) => {
  assert.deepEqual(await pool.call('list', 1, { signal: undefined }), [1]);
  for (const data of [{ signal: [1, 2] }, { signal: undefined, n: 5 }])
    assert.deepEqual(await pool.call('list', data), [data]);
  const { signal } = new AbortController();
  await assert.rejects(pool.call('list', { signal, n: 5 }), /\{signal\} alone.* with n/);
});

inPool('a stream gives the results of the inputs before a bad one', async (pool) => {
  function* broken() {
    yield* range(50);
    throw new Error('no more');
  }
  async function* brokenAsync() {
    yield* broken();
  }
  for (const inputs of [broken(), brokenAsync(), [...range(50), explode, 51]]) {
    const seen = [];
    await assert.rejects(async () => {
      for await (const { index, value } of pool.stream('echo', inputs)) seen[index] = value;
    }, /no more|Input 50 cannot be sent/);
    assert.deepEqual(seen, range(50));
  }
});

inPool('a placed matrix is not sent without its elements', async (pool) => {
  const x = pool.matrix(new Float64Array(1), 1, 1);
  const refusal = /pass a split as an argument of compute/;
  await assert.rejects(pool.call('echo', x), refusal);
  await assert.rejects(pool.map('echo', [x]), refusal);
  await assert.rejects(pool.compute('list', [x.byRows(), { x }]), refusal);
});

inPool('bad input is refused, and the pool goes on', async (pool) => {
  await assert.rejects(
    pool.call('toString'),
    /Expected one of the tasks \(bufferBytes, .*received 'toString'/,
  );
  await assert.rejects(pool.call('echo', explode), TypeError);
  await assert.rejects(pool.map('echo', [1, 2, explode]), /Input 2 cannot be sent/);
  for (const inputs of [5, null, 'abc']) await assert.rejects(pool.map('echo', inputs), /for inputs/);
  await assert.rejects(pool.map('echo', [], { onError: 'skip' }), /for onError/);
  assert.throws(() => pool.stream('echo', [], { progress: 1 }), /for progress/);
  function* failing() {
    yield 1;
    explode(2);
  }
  async function* failingLater() {
    yield* failing();
  }
  for (const inputs of [failing(), failingLater()]) await assert.rejects(pool.map('echo', inputs), /no 2$/);
  await assert.rejects(pool.map('echo', [1], { progress: explode }), /no 1$/);
  assert.equal(await pool.call('square', 3), 9);
});

test('a bad task table throws on every rank', async () => {
  const isLast = world.rank === world.size - 1;
  const main = () => {};
  await assert.rejects(runPool(world, isLast ? { a: 1 } : { a: main }, main), /a function for tasks\.a/);
  await assert.rejects(runPool(world, tasks, undefined), /a function for main/);
  if (world.size > 1) await assert.rejects(runPool(world, isLast ? { a: main } : { b: main }, main), /names/);
});

test('if main throws, the workers are released and what waits is dropped', async () => {
  let kept;
  const running = runPool(world, tasks, async (pool) => {
    kept = pool;
    pool.map('nap', Array(10_000).fill(20));
    for (const _ of range(1000)) pool.call('nap', 20);
    await sleep(5);
    explode(1);
  });
  if (world.rank > 0) return assert.equal(await running, undefined);
  await assert.rejects(running, /no 1$/);
  assert.ok(kept.stats.completed < 1000);
  await assert.rejects(kept.call('square', 1), /pool has ended/);
});

test('calls that main did not await still finish', async () => {
  const result = await runPool(world, tasks, (pool) => [pool.map('square', [2, 3]), pool.call('square', 4)]);
  if (world.rank === 0) assert.deepEqual(await Promise.all(result), [[4, 9], 16]);
});

test("pools run on split communicators, and leave the program's messages alone", async () => {
  const half = world.split(world.rank % 2);
  const stray = half.objects.irecv();
  const result = await runPool(half, tasks, (pool) => pool.map('square', [1, 2, 3]));
  assert.deepEqual(result, half.rank === 0 ? [1, 4, 9] : undefined);
  assert.ok(stray.cancel());
  half.free();
});

inPool("rank 0's timers fire while tasks run", async (pool) => {
  for (const [task, input] of [
    ['spin', 3],
    ['square', 3],
  ]) {
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    function* untilTicks() {
      while (ticks < 5) yield input;
    }
    assert.ok((await pool.map(task, untilTicks())).length > 0);
    clearInterval(timer);
  }
});

test('idle workers do not spin', async () => {
  let before;
  const usedSinceLast = () => {
    const { user, system } = process.cpuUsage(before);
    before = process.cpuUsage();
    return sleep(20, user + system);
  };
  await runPool(world, { usedSinceLast }, async (pool) => {
    // V8's own threads count too, and may be busy for a while. A worker that spins has no quiet spell at all.
    let busiest = Number.POSITIVE_INFINITY;
    for (let spell = 0; spell < 40 && busiest >= 150_000; spell++) {
      await pool.map('usedSinceLast', range(WORKERS));
      await sleep(500);
      busiest = Math.max(...(await pool.map('usedSinceLast', range(WORKERS))));
    }
    assert.ok(busiest < 150_000, `${busiest} µs`);
  });
});

inPool('large arrays of one size keep their own contents, in maps and in calls', async (pool) => {
  const inputs = range(40).map((i) => new Float64Array(8192).fill(i));
  for (let round = 0; round < 3; round++) {
    const calls = inputs.map((input) => pool.call('echo', input));
    assert.deepEqual(await Promise.all([pool.map('echo', inputs), ...calls]), [inputs, ...inputs]);
  }
});
