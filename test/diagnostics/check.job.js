import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { launch, launcher, launchPrograms, nodePath } from '../../scripts/test/launch.js';
import { scratchDirectory, test } from '../harness/plain.js';

const PROGRAM = fileURLToPath(new URL('fixtures/mistakes.js', import.meta.url));
const LINES = readFileSync(PROGRAM, 'utf8').split('\n');
const env = { MPI4NODE_CHECK: '1', OMPI_MCA_pml: 'ob1' };
// MPICH 4's ranks spin, so it gets few of them.
const ranks = launcher().vendor === 'MPICH' ? 2 : 3;
const last = `rank ${ranks - 1}`;
const others = ranks === 2 ? 'rank 0' : 'ranks 0-1';

/** A pattern for "at" and the line that ends in the comment `name`. */
const at = (name) =>
  `at \\S*mistakes\\.js:${LINES.findIndex((line) => line.endsWith(`// ${name}`)) + 1}:\\d+`;

const start = (name, options) =>
  launch([PROGRAM, name, join(scratchDirectory(), 'data')], { ranks, env, timeout: 50_000, ...options });

/** Has the search ask all ranks at once, as it does in a large job. */
const wide = { ranks: 5, env: { ...env, MPI4NODE_TEST_WIDE_SEARCH: '1' } };
const OPTIONS = { chain: wide, slowChain: wide, wakers: { ranks: 8 } };

/** Declares a test for each case. Later cases start while earlier ones run, as most of them only wait. */
function cases(title, atOnce, table, verify) {
  const names = Object.keys(table);
  const jobs = new Map();
  for (const [i, name] of names.entries()) {
    test(`${title}: ${name}`, async () => {
      for (const next of names.slice(i, i + atOnce))
        if (!jobs.has(next)) jobs.set(next, start(next, OPTIONS[next]));
      verify(await jobs.get(name), table[name]);
    });
  }
}

function reported({ code, stderr, timedOut }, patterns) {
  assert.equal(timedOut, false, stderr);
  assert.notEqual(code, 0, stderr);
  for (const pattern of patterns) assert.match(stderr, new RegExp(pattern));
}

cases(
  'a mismatch is reported',
  4,
  {
    call: [
      'differ in the call',
      `${others}: allreduce ${at('call-allreduce')}`,
      `${last}: barrier ${at('call-barrier')}`,
    ],
    root: ['differ in the root', `${last}: bcast .*root 1`],
    op: ['differ in the op', `${last}: allreduce .*op 'max'`],
    type: ['differ in the element type', `${last}: allgather .*2 × float32`],
    count: ['differ in the count', `${last}: iallreduce ${at('count')} \\(2000 × float64`],
    givenCounts: ['whether they give the receive counts'],
    wrongCounts: ['differ in the counts', 'rank 0: .*expects \\[1, 1', `${last}: .*sends 2 × float64`],
    emptyShare: ['differ in the counts', 'rank 0: scatterv .*sends \\[1, .*0\\]', 'expects 1 × float64'],
    droppedShare: ['differ in the counts', 'rank 0: scatterv .*sends \\[1, .*1\\]', `${last}: scatterv`],
    vector: [
      `DistributedVector.fill ${at('vector-fill')}`,
      `${last}: DistributedVector.sum ${at('vector-sum')}`,
    ],
    grid: [`${others}: DistributedGrid.sum`, `${last}: DistributedGrid.max`],
    pgas: [`${others}: Pgas.synchronizeAll`, `${last}: Pgas.sumToAll`],
    window: [`${others}: Window.allocate`, `${last}: Window.dynamic`],
    file: [`${others}: MpiFile.writeAtAll`, `${last}: MpiFile.sync`],
    element: [
      `${last}: sent 4 × int32 with tag 4 in send ${at('element-send')}`,
      `rank 0: received it as float64 in irecv ${at('element-recv')}`,
    ],
  },
  reported,
);

cases(
  'a deadlock is reported once',
  12,
  {
    ring: [`rank 0: waiting for rank 1 in recv ${at('ring')}`, `${last}: waiting for rank 0 in recv`],
    awaited: [
      `rank 1: waiting for rank 0 in an await of objects.irecv ${at('awaited')} \\(tag 2\\)`,
      `not received tag 1 from rank 0's isend ${at('awaited-send')}`,
    ],
    wakersGone: [`waiting for any rank in an await of objects.messages ${at('wakersGone')}`],
    pool: [`rank 0: waiting for any rank in an await of Pool.map ${at('pool-map')}\n`, at('pool-task')],
    chain: ['rank 0: still running', `rank 4: waiting for rank 1 in recv ${at('chain')}`],
    finished: [`${others}: finished`, `${last}: waiting for any rank in waitAll ${at('finished')}`],
    besideSlow: ['rank 0: still running', `${last}: waiting for rank 1 in ssend ${at('besideSlow')}`],
    pgasLock: [
      `${others}: waiting for ${last} in Pgas.synchronizeAll ${at('pgas-barrier')}`,
      `PgasLock.lock ${at('pgas-lock')}`,
    ],
    windowLocks: [`rank 0: waiting for rank 1 in Window.lock ${at('windowLocks')}`],
    start: [
      `${last}: waiting for rank 0 in Window.start ${at('start')}`,
      `${others}: waiting for ${last} in Window.fence`,
    ],
    steps: [`${last}: waiting for ${others} in barrier ${at('steps-barrier')}`],
    unnoticed: [`rank 0: waiting for rank 1 in probe ${at('unnoticed')} \\(tag 2\\)`],
  },
  (result, patterns) => {
    reported(result, patterns);
    assert.equal(result.stderr.match(/found a deadlock/g).length, 1, result.stderr);
  },
);

cases(
  'nothing is reported',
  7,
  Object.fromEntries(
    ['wakers', 'slow', 'slowChain', 'timer', 'beforeInit', 'polling', 'legal'].map((name) => [name]),
  ),
  ({ code, stderr }) => assert.deepEqual({ code, stderr }, { code: 0, stderr: '' }),
);

test('what is left at exit is listed, and the job succeeds', async () => {
  const { code, stderr } = await start('leaks');
  const all = `ranks 0-${ranks - 1}`;
  assert.equal(code, 0, stderr);
  const expected = [
    'mpi4node: left at exit',
    `  ${all}: unfreed Communicator from dup ${at('leaks-dup')} \\(2 times\\)`,
    `  ${all}: unfreed Window from Window.allocate ${at('leaks-window')}`,
    `  ${last}: unfinished request from irecv ${at('leaks-irecv')}`,
  ];
  assert.match(stderr, new RegExp(`^${expected.join('\n')}\n$`));
});

test('handles that a synchronous loop frees are not kept', async () => {
  const options = { ranks: 1, env: { ...env, NODE_OPTIONS: '--expose-gc' } };
  const { code, stdout, stderr } = await start('manyHandles', options);
  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  assert.ok(Number.parseInt(stdout, 10) < 1_000_000, stdout);
});

test('a report of more ranks than one level of the tree groups them', {
  skip: ranks < 3 && 'needs 11 ranks',
}, async () => {
  reported(await start('op', { ranks: 11 }), [
    "ranks 0-9: allreduce .*'sum'.*\n  rank 10: allreduce .*'max'",
  ]);
});

test('with the variable on only some ranks, all run unchecked and one says so', async () => {
  const program = (value) => ({
    ranks: 1,
    command: ['env', `MPI4NODE_CHECK=${value}`, nodePath(), PROGRAM, 'plain'],
  });
  const jobs = ['10', '01'].map((values) => launchPrograms([...values].map(program), { env }));
  for (const [i, { code, stdout, stderr }] of (await Promise.all(jobs)).entries()) {
    assert.deepEqual({ code, stdout }, { code: 0, stdout: '2\n2\n' }, stderr);
    assert.match(stderr, new RegExp(`rank ${i} of 2 runs on without MPI4NODE_CHECK.*\nRank ${1 - i} is not`));
  }
});

test('a value that means neither on nor off is refused', async () => {
  const result = await start('plain', { ranks: 1, env: { ...env, MPI4NODE_CHECK: 'yes' } });
  reported(result, ["Expected 0 or 1 for MPI4NODE_CHECK but received 'yes'"]);
});
