import assert from 'node:assert/strict';
import * as mpi from 'mpi4node';
import { describe, fuzz } from '../../scripts/fuzz/fuzz.js';
import { findTargets } from '../../scripts/fuzz/targets.js';
import { flawOf } from '../../scripts/fuzz/verdict.js';
import { mismatchUnderCheck, test } from '../harness/plain.js';

function thrownBy(call) {
  try {
    call();
  } catch (error) {
    return error;
  }
}

test('the fuzzer finds exports, inherited methods, setters, and classes that are only returned', () => {
  const names = findTargets(mpi).map(({ name }) => name);
  const wanted = [
    'pack',
    'types.struct',
    'Window.allocate',
    'Window.name=',
    'GraphCommunicator.isend',
    'ArrayField.set',
  ];
  assert.deepEqual(
    wanted.filter((name) => !names.includes(name)),
    [],
  );
});

test('the fuzzer tells a refusal from an accident', () => {
  assert.equal(flawOf(thrownBy(() => mpi.types.int32.contiguous(-1))), undefined);
  assert.equal(flawOf(thrownBy(() => mpi.types.int32.contiguous.call(undefined, 1))), 'an accidental error');
  assert.equal(flawOf(new TypeError('Expected nothing')), 'an accidental error');
});

test('bad arguments and damaged files bring only deliberate errors', {
  timeout: 180_000,
  skip: mismatchUnderCheck,
}, async () => {
  const seed = Number(process.env.MPI4NODE_TEST_SEED ?? 1);
  const { findings, targets, reached } = await fuzz({ seed, cases: 3000 });
  assert.equal(findings.map(describe).join('\n'), '');
  // Arguments that are always refused would leave the rest of each call untried.
  assert.ok(
    reached.size > 0.6 * targets.length,
    `only ${reached.size} of ${targets.length} calls ever returned`,
  );
});
