// Runs users' reduction functions when MPI calls back.
import { datatypes } from '../binding/datatypes.js';
import { callbackKey, compile } from '../codegen/compile.js';
import { invalid } from '../runtime/arguments.js';
import { failJob } from '../runtime/failure.js';
import { Phase, state } from '../runtime/state.js';
import { BasicType } from './basic.js';
import type { Datatype } from './datatype.js';
import type { Place } from './layout/move.js';
import type { Combiner } from './op.js';
import type { RecordType } from './record/record.js';
import { type Codec, codecOf } from './record/value.js';
import type { TypedArray } from './typed-array.js';

type Loop = (
  fn: Combiner<unknown>,
  left: TypedArray,
  right: TypedArray,
  refuse: (value: unknown) => never,
) => void;

/** The reductions under way, by the id of the duplicate datatype that stands for each. */
const reductions = new Map<number, { fn: Combiner<unknown>; type: Datatype }>();

/** Returns the datatype to pass to MPI so that it calls `fn`. `endUserOp` frees it. */
export function beginUserOp(fn: Combiner<unknown>, type: Datatype): number {
  const id = datatypes.typeDup(type.id);
  reductions.set(id, { fn, type });
  return id;
}

/** Undoes `beginUserOp`. */
export function endUserOp(id: number): void {
  reductions.delete(id);
  datatypes.typeFree(id);
}

function combineNumbers(fn: Combiner<unknown>, type: BasicType, left: TypedArray, right: TypedArray): void {
  const expected = type.isBigInt ? 'bigint' : 'number';
  const loop = compile<Loop>(
    `op ${type.ArrayType.name} ${callbackKey(fn)}`,
    () => `(fn, left, right, refuse) => {
      for (let i = 0; i < right.length; i++) {
        const value = fn(left[i], right[i]);
        if (typeof value !== '${expected}') refuse(value);
        right[i] = value;
      }
    }`,
  );
  loop(fn, left, right, (value) => {
    throw invalid("the op's result", `a ${expected}`, value);
  });
}

type RecordLoop = (
  fn: Combiner<unknown>,
  codec: Codec,
  left: DataView,
  right: DataView,
  count: number,
) => void;

/** Sets each of `count` numbers or records at `right` to `fn(left, right)`. */
export function combineWith(
  fn: Combiner<unknown>,
  type: Datatype,
  count: number,
  left: Place,
  right: Place,
): void {
  const { unit, extent } = type;
  if (unit instanceof BasicType) {
    const numbers = ({ buffer, byteOffset }: Place): TypedArray =>
      new unit.ArrayType(buffer, byteOffset, count);
    combineNumbers(fn, unit, numbers(left), numbers(right));
    return;
  }
  const loop = compile<RecordLoop>(
    `record op ${extent} ${callbackKey(fn)}`,
    () => `(fn, { read, write }, left, right, count) => {
      for (let i = 0, at = 0; i < count; i++, at += ${extent}) {
        write(right, at, fn(read(left, at), read(right, at)), "the op's result");
      }
    }`,
  );
  const view = ({ buffer, byteOffset }: Place): DataView => new DataView(buffer, byteOffset);
  loop(fn, codecOf((unit as RecordType).form), view(left), view(right), count);
}

/** What the addon calls to combine `left` into `right`. */
export function applyUserOp(id: number, left: ArrayBuffer, right: ArrayBuffer, count: number): void {
  const phase = state.phase;
  state.phase = Phase.insideOp;
  try {
    const reduction = reductions.get(id);
    if (!reduction) throw new Error('MPI called a reduction op with a datatype that it was not given');
    const { fn, type } = reduction;
    combineWith(fn, type, count, { buffer: left, byteOffset: 0 }, { buffer: right, byteOffset: 0 });
  } catch (error) {
    // MPI cannot unwind a collective, and the other ranks are inside it.
    failJob('failed in a reduction op', error);
  }
  state.phase = phase;
}
