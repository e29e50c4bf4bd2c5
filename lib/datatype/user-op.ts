// Runs users' reduction functions when MPI calls back.
import { datatypes } from '../binding/datatypes.js';
import { callbackKey, compile } from '../codegen/compile.js';
import { invalid } from '../runtime/arguments.js';
import { failJob } from '../runtime/failure.js';
import { Phase, state } from '../runtime/state.js';
import type { BasicType } from './basic.js';
import type { Datatype } from './datatype.js';
import type { Combiner } from './op.js';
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

function combineNumbers(fn: Combiner<unknown>, type: BasicType, left: ArrayBuffer, right: ArrayBuffer): void {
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
  loop(fn, new type.ArrayType(left), new type.ArrayType(right), (value) => {
    throw invalid("the op's result", `a ${expected}`, value);
  });
}

/** What the addon calls to combine `left` into `right`. */
export function applyUserOp(id: number, left: ArrayBuffer, right: ArrayBuffer): void {
  const phase = state.phase;
  state.phase = Phase.insideOp;
  try {
    const reduction = reductions.get(id);
    if (!reduction) throw new Error('MPI called a reduction op with a datatype that it was not given');
    combineNumbers(reduction.fn, reduction.type as BasicType, left, right);
  } catch (error) {
    // MPI cannot unwind a collective, and the other ranks are inside it.
    failJob('failed in a reduction op', error);
  }
  state.phase = phase;
}
