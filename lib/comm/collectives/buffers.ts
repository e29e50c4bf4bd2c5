// Checks a collective's buffers against each other, and makes its output.
import { repeatAlike } from '../../datatype/layout/signature.js';
import { type Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { isScalar, openCell } from '../../datatype/scalar.js';
import { outOfRange } from '../../runtime/arguments.js';
import type { Context } from '../context.js';

/** Checks the input of a collective that takes a scalar too. */
export function inputOf(x: unknown): Region {
  return isScalar(x) ? openCell(x, 'x') : regionOf(x, 'x');
}

/** Throws unless `region`, the argument `name`, holds the same types of number as `like`. */
export function assertSameElements(region: Region, like: Region, name: string): void {
  if (region.type === like.type || repeatAlike(region.type.shape.layout, like.type.shape.layout)) return;
  throw new TypeError(`Expected ${like.type.name} elements for ${name} but received ${region.type.name}`);
}

/** Throws unless `region`, the argument `name`, has `count` elements. */
export function assertLength(region: Region, count: number, name: string): void {
  if (region.count !== count) throw outOfRange(`the length of ${name}`, `${count}`, region.count);
}

/** `input`, or a copy if `output` shares its memory: for calls that have no form in place. */
export function apartFrom(output: Region | undefined, input: Region): Region {
  return output === input || output?.overlaps(input) ? input.clone() : input;
}

/** How many elements of `region`, the argument `name`, hold as much as `count` elements of `like`. */
export function countIn(region: Region, like: Region, count: number, name: string): number {
  if (region.type === like.type || count * like.type.size === 0)
    return like.type.size === region.type.size ? count : 0;
  const converted = (count * like.type.size) / region.type.size;
  if (Number.isInteger(converted)) return converted;
  throw new RangeError(
    `Expected whole elements for ${name} but ${count} × ${like.type.name} make ${converted} × ${region.type.name}`,
  );
}

/** Checks that `out` can take elements of `input`. It is `input` itself for a call in place. */
export function outputLike(input: Region, out: unknown): Region {
  const output = separateOutput(input, out) as Region;
  return out === input.source ? input : output;
}

/** Checks `out`, if there is one. Never in place: a buffer that is its own output is copied first. */
export function separateOutput(input: Region, out: unknown): Region | undefined {
  if (out === undefined) return undefined;
  const output = writableRegionOf(out, 'out');
  assertSameElements(output, input, 'out');
  return output;
}

/** The memory for as much as `count` elements of `input`: `out` if it is given, else new memory. */
export function outputOf(input: Region, out: unknown, count: number): Region {
  if (out === undefined) return input.allocateResult(count);
  const output = outputLike(input, out);
  assertLength(output, countIn(output, input, count, 'out'), 'out');
  return output;
}

/** The length of each rank's equal share of `region`, the argument `name`. */
export function equalShare(context: Context, region: Region, name: string): number {
  if (region.count % context.size === 0) return region.count / context.size;
  throw outOfRange(`the length of ${name}`, `a multiple of the ${context.size} ranks`, region.count);
}
