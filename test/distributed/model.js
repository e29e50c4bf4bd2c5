// Random vectors, each beside a plain array that models it.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DistributedVector, Distribution, types } from 'mpi4node';
import { world } from '../harness/index.js';
import { forAll } from '../harness/samples.js';

const integers = (min, max) => fc.oneof(fc.integer({ min, max }), fc.integer({ min: 0, max: 3 }));
const bigInts = (min, max) => fc.oneof(fc.bigInt({ min, max }), fc.bigInt({ min: 0n, max: 3n }));
/** Quarters, whose sums are exact in any order. */
const quarters = integers(-400, 400).map((x) => x / 4);
const special = fc.constantFrom(Number.NaN, -0, 0, Infinity, -Infinity);

const VALUES = {
  int8: integers(-128, 127),
  uint8: integers(0, 255),
  int16: integers(-32768, 32767),
  uint16: integers(0, 65535),
  int32: integers(-(2 ** 31), 2 ** 31 - 1),
  uint32: integers(0, 2 ** 32 - 1),
  int64: bigInts(-(2n ** 63n), 2n ** 63n - 1n),
  uint64: bigInts(0n, 2n ** 64n - 1n),
  float32: quarters,
  float64: quarters,
};
export const TYPE_NAMES = Object.keys(VALUES);
export const NUMBER_TYPES = TYPE_NAMES.filter((name) => !/int64/.test(name));

export const lengths = fc.oneof(fc.integer({ min: 0, max: 5 }), fc.integer({ min: 6, max: 90 }));

const fraction = fc.oneof(
  fc.constantFrom(0, 1),
  fc.integer({ min: 0, max: 100 }).map((x) => x / 100),
);
const cuts = fc.array(fraction, { minLength: world.size - 1, maxLength: world.size - 1 });
export const contiguousLayouts = fc.oneof(fc.constant({}), fc.record({ cuts }));
export const layouts = fc.oneof(contiguousLayouts, fc.record({ blockSize: fc.integer({ min: 1, max: 7 }) }));

export function distributionOf({ blockSize, cuts }, length) {
  if (blockSize) return Distribution.blockCyclic(blockSize);
  if (!cuts) return Distribution.block();
  const ends = [...cuts.map((cut) => Math.round(cut * length)).sort((a, b) => a - b), length];
  return Distribution.counts(ends.map((end, rank) => end - (ends[rank - 1] ?? 0)));
}

/** Describes a slice of `length` elements of a vector, which half of the time is all of it. */
export function operands(length, typeNames = TYPE_NAMES) {
  const margin = fc.integer({ min: 0, max: 9 });
  const margins = fc.oneof(fc.constant([0, 0]), fc.tuple(margin, margin));
  return fc
    .tuple(fc.constantFrom(...typeNames), margins, fc.boolean())
    .chain(([type, [before, after], isOdd]) => {
      const value =
        isOdd && type.startsWith('float')
          ? fc.oneof({ arbitrary: quarters, weight: 6 }, special)
          : VALUES[type];
      const total = before + length + after;
      return fc.record({
        type: fc.constant(type),
        range: fc.constant([before, before + length]),
        values: fc.array(value, { minLength: total, maxLength: total }),
        layout: layouts,
        halo: fc.constantFrom(0, 0, 2),
      });
    });
}

/** `{vector, view, all, model, type}`: `view` is the slice of `vector`, and `model` that of the array `all`. */
export function build({ type: name, range, values, layout, halo }) {
  const type = types[name];
  const all = type.array(values.length);
  all.set(values);
  const options = { distribution: distributionOf(layout, all.length), halo: layout.blockSize ? 0 : halo };
  const vector = DistributedVector.create(world, type, all.length, options);
  const { local } = vector;
  for (let i = 0; i < local.length; i++) local[i] = all[vector.globalIndex(i)];
  const view = range[1] - range[0] === all.length ? vector : vector.slice(...range);
  return { vector, view, all, model: all.subarray(...range), type };
}

/** Calls `check` with one built operand for each list of type names, all of one length, and then `extra`. */
export function forVectors(typeLists, check, { runs = 60, extra = fc.constant(undefined) } = {}) {
  const cases = lengths.chain((length) =>
    fc.tuple(extra, ...typeLists.map((names) => operands(length, names))),
  );
  const checkBuilt = ([extra, ...descriptions]) => {
    const built = descriptions.map(build);
    check(...built, extra);
    for (const { vector } of built) vector.free();
  };
  forAll(cases, checkBuilt, { runs });
}

/** Asserts the elements of `view`. Collective. */
export const holds = (view, expected) => assert.deepEqual([...view.toArray()], [...expected]);

/** Asserts the elements of a new vector, and frees it. */
export function gives(vector, expected) {
  holds(vector, expected);
  vector.free();
}

/** Ascending with NaN last, as a comparison. */
export const numerically = (a, b) => Number.isNaN(a) - Number.isNaN(b) || (a < b ? -1 : a > b ? 1 : 0);

export const range = (length, at = (i) => i) => Array.from({ length }, (_, i) => at(i));
