// Copies between layouts, on this rank alone.
import { checkInteger, invalid, outOfRange } from '../runtime/arguments.js';
import { MpiError } from '../runtime/errors.js';
import { checkOptions } from '../runtime/options.js';
import { freshUninitialized } from './allocation.js';
import { BasicType, basicTypes, type ScalarOf } from './basic.js';
import type { Datatype } from './datatype.js';
import { addsSpaced } from './layout/add.js';
import { prefix } from './layout/layout.js';
import { sameSignature } from './layout/signature.js';
import { type ReduceOp, type Reducer, reducerFor } from './op.js';
import { combine, copyAs, operandTypeOf, roomFor, viewAs } from './operands.js';
import type { RecordArray } from './record/record-array.js';
import { type MpiBuffer, Region, regionOf, writableRegionOf } from './region.js';
import type { Span } from './span.js';
import { kindOf, type TypedArray } from './typed-array.js';

type Innermost<V> = V extends readonly (infer Item)[] ? Innermost<Item> : V;

/** What a function combines, in a buffer `B`. */
export type OperandOf<B> = B extends TypedArray
  ? ScalarOf<B>
  : B extends RecordArray<infer V>
    ? V
    : B extends Span<infer A, infer V>
      ? unknown extends V
        ? ScalarOf<A>
        : Innermost<V>
      : never;

/** The `size` bytes at `position` in the argument `name`. */
function packedPart(bytes: unknown, name: string, position: unknown, size: number): Region {
  if (kindOf(bytes) !== 'Uint8Array') throw invalid(name, 'a Uint8Array', bytes);
  const all = regionOf(bytes, name);
  const start = checkInteger(position, 'position', 0, all.count);
  if (start + size > all.count)
    throw outOfRange(`the length of ${name}`, `at least ${start + size}`, all.count);
  return size === all.count ? all : all.slice(start, size);
}

/** `size` bytes in a buffer of their own, with any contents. */
function newBytes(size: number): Region {
  const buffer = freshUninitialized(size);
  return new Region(new Uint8Array(buffer), size, basicTypes.uint8, buffer);
}

/**
 * Copies the data of `buf` to adjacent bytes, and returns those bytes. With `out`, they are a view of it that
 * starts at `position`. Not collective; works before `init()`.
 */
export function pack(buf: MpiBuffer, options?: { out?: Uint8Array; position?: number }): Uint8Array {
  const { out, position = 0 } = checkOptions(options, 'out', 'position');
  const data = regionOf(buf, 'buf');
  if (out === undefined && position !== 0) throw outOfRange('position', '0, as there is no out,', position);
  const packed = out === undefined ? newBytes(data.size) : packedPart(out, 'out', position, data.size);
  data.copyTo(packed);
  return packed.view as Uint8Array;
}

/** The ops whose operands can change places. Minima and maxima cannot: their order decides between zeros and NaNs. */
const IN_ANY_ORDER = new Set<unknown>(['sum', 'prod', 'band', 'bor', 'bxor']);

/** Combines `packed` into `target` without copying `packed`, if it is an array of `operand` as it lies. */
function combinesInPlace(reducer: Reducer, packed: Region, target: Region, operand: Datatype): boolean {
  if (!(operand instanceof BasicType) || packed.overlaps(target)) return false;
  const addend = viewAs(packed, operand);
  if (addend === undefined) return false;
  if (reducer.name === 'sum' && addsSpaced(addend.view, operand, target.layout, target.place)) return true;
  const direct = viewAs(target, operand);
  const result = direct ?? copyAs(target, operand);
  combine(reducer, addend, result);
  if (direct === undefined) result.copyTo(target);
  result.discard();
  return true;
}

/**
 * Fills `buf` from the bytes at `position`, and returns the position after them. With an `op`, each element
 * becomes `old op new`. Not collective; only MPI's own ops need `init()`.
 */
export function unpack<B extends MpiBuffer>(
  bytes: Uint8Array,
  buf: B,
  options?: { position?: number; op?: ReduceOp<OperandOf<B>> | 'replace' | 'noOp' },
): number {
  const { position = 0, op = 'replace' } = checkOptions(options, 'position', 'op');
  const target = writableRegionOf(buf, 'buf');
  const packed = packedPart(bytes, 'bytes', position, target.size);
  if (op === 'replace') packed.copyTo(target);
  else if (op !== 'noOp') {
    const operand = operandTypeOf(op, target.type);
    const reducer = reducerFor(op, operand);
    if (IN_ANY_ORDER.has(op) && combinesInPlace(reducer, packed, target, operand))
      return position + packed.count;
    const result = roomFor(target, operand);
    packed.copyTo(result);
    const old = viewAs(target, operand) ?? copyAs(target, operand);
    combine(reducer, old, result);
    result.copyTo(target);
    result.discard();
    old.discard();
  }
  return position + packed.count;
}

/**
 * Copies `from` to the start of `to`, as a message from one to the other would. They may overlap. Too much
 * data throws `MPI_ERR_TRUNCATE` and copies nothing. Not collective; works before `init()`.
 */
export function copy(from: MpiBuffer, to: MpiBuffer): void {
  const source = regionOf(from, 'from');
  const target = writableRegionOf(to, 'to');
  if (source.size > target.size) {
    throw new MpiError(
      'MPI_ERR_TRUNCATE',
      `The ${source.size} bytes of from do not fit in the ${target.size} of to`,
    );
  }
  if (!sameSignature(source.layout, prefix(target.layout, source.size))) {
    throw new TypeError(
      `Expected the numbers of ${source.type.name} for to but received ${target.type.name}`,
    );
  }
  source.copyTo(target);
}
