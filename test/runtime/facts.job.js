import assert from 'node:assert/strict';
import { blockRange, library, random } from 'mpi4node';
import { test } from '../harness/plain.js';

const draw = (...args) => random(...args).fill(new Float64Array(8));

test('random numbers depend on seed and stream alone', () => {
  assert.deepEqual(draw(1, 2), draw(1n, 2n));
  const firsts = [];
  for (let seed = 0; seed < 40; seed++)
    for (let stream = 0; stream < 40; stream++) firsts.push(draw(seed, stream)[0]);
  assert.equal(new Set(firsts).size, firsts.length);
  assert.ok(Math.abs(firsts.reduce((a, b) => a + b) / firsts.length - 0.5) < 0.03);
  const generator = random(1, 2);
  assert.deepEqual(
    Float64Array.from({ length: 8 }, () => generator.uniform()),
    draw(1, 2),
  );
  assert.throws(() => random(0.5), /for seed/);
});

test('uniform and normal have their moments', () => {
  const generator = random(7);
  const moment = (next, power) =>
    Array.from({ length: 1e5 }, () => next() ** power).reduce((a, b) => a + b) / 1e5;
  const cases = [
    ['uniform', 1, 1 / 2],
    ['uniform', 2, 1 / 3],
    ['normal', 1, 0],
    ['normal', 2, 1],
    ['normal', 4, 3],
  ];
  for (const [kind, power, expected] of cases) {
    assert.ok(
      Math.abs(moment(() => generator[kind](), power) - expected) < 0.01 * power ** 2,
      `${kind} ${power}`,
    );
  }
  assert.equal(new Set(generator.fill(new Uint8Array(9999))).size, 256);
});

test('blockRange gives the first ranks the remainder', () => {
  const shares = (n, size) =>
    Array.from({ length: size }, (_, rank) => Object.values(blockRange(n, { rank, size })));
  assert.deepEqual(shares(8, 3), [
    [0, 3],
    [3, 6],
    [6, 8],
  ]);
  assert.deepEqual(shares(1, 3), [
    [0, 1],
    [1, 1],
    [1, 1],
  ]);
  assert.equal(shares(2 ** 53 - 1, 7).at(-1)[1], 2 ** 53 - 1);
});

test('library describes the MPI before init', () => {
  const { vendor, version, standard, path } = library();
  assert.match(vendor, /^(Open MPI|MPICH)$/);
  assert.match(`${version} ${standard} ${path}`, /^\d+\.\d+\.\w+ \d\.\d \/.*libmpi/);
});
