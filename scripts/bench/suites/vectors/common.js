// The inputs and checks that the vector rows share.
import assert from 'node:assert/strict';
import { DistributedVector, random } from 'mpi4node';
import { world } from '../../timing/measure.js';

let streams = 0;

/** Uniform in [0, 1), or for integers in [0, limit). */
export function uniform(type, length, limit = 1000) {
  const generator = random(1, world.size * streams++ + world.rank);
  const draw =
    type.kind === 'int' ? () => Math.floor(generator.uniform() * limit) : () => generator.uniform();
  return DistributedVector.create(world, type, length).generate(draw);
}

export const close = (actual, expected) =>
  assert.ok(
    Math.abs(Number(actual) - Number(expected)) <= 1e-6 * Math.abs(Number(expected)),
    `${actual} is not ${expected}`,
  );
export const total = (array, term) =>
  world.allreduce(
    array.reduce((sum, x, i) => sum + term(Number(x), i), 0),
    'sum',
  );

/** A row that repeats `work`, gives its last result to `check`, and frees `vectors`. */
export function row(vectors, work, check) {
  let result;
  return {
    run(count) {
      for (let i = 0; i < count; i++) result = work();
    },
    check: () => check(result),
    free: () => vectors.map((vector) => vector.free()),
  };
}

/** The million indices that a rank asks for. */
export function randomIndices(length) {
  const generator = random(2, world.rank);
  return new Float64Array(1_000_000).map(() => Math.floor(generator.uniform() * length));
}
