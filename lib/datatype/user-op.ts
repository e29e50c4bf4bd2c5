// Runs users' reduction functions when MPI calls back.
import { datatypes } from '../binding/datatypes.js';
import { callbackKey, compile } from '../codegen/compile.js';
import { unrolledLoop } from '../codegen/unrolled-loop.js';
import { invalid } from '../runtime/arguments.js';
import { failJob } from '../runtime/failure.js';
import { Phase, state } from '../runtime/state.js';
import { BasicType } from './basic.js';
import type { Datatype } from './datatype.js';
import type { Place } from './layout/place.js';
import type { Combiner } from './op.js';
import type { RecordType } from './record/record.js';
import { type Codec, codecOf } from './record/value.js';
import type { TypedArray } from './typed-array.js';

type Loop = (
  fn: Combiner<unknown>,
  left: TypedArray,
  right: TypedArray,
  end: number,
  refuse: (value: unknown) => never,
) => void;

interface Reduction {
  readonly fn: Combiner<unknown>;
  readonly type: Datatype;
}

/** The reductions under way, by the id of the datatype that stands for each. */
const reductions: (Reduction | undefined)[] = [];

/** Returns the datatype to pass to MPI so that it calls `fn`. `endUserOp` frees it. */
export function beginUserOp(fn: Combiner<unknown>, type: Datatype): number {
  // A number type is never freed, so it can itself stand for one reduction at a time.
  const id =
    type instanceof BasicType && reductions[type.id] === undefined ? type.id : datatypes.typeDup(type.id);
  reductions[id] = { fn, type };
  return id;
}

/** Undoes `beginUserOp`. */
export function endUserOp(id: number): void {
  const { type } = reductions[id] as Reduction;
  reductions[id] = undefined;
  if (!(type instanceof BasicType && id === type.id)) datatypes.typeFree(id);
}

const LANES = 4;

function numberLoop(fn: Combiner<unknown>, type: BasicType): Loop {
  const each = (): string => `const value = fn(left[at], right[at]);
    if (typeof value !== '${type.isBigInt ? 'bigint' : 'number'}') refuse(value);
    right[at] = value;`;
  return compile<Loop>(
    `op ${type.ArrayType.name} ${callbackKey(fn)}`,
    () => `(fn, left, right, end, refuse) => { const begin = 0; ${unrolledLoop(LANES, each, false)} }`,
  );
}

/** Finding a loop by its function's text takes longer than a short reduction. */
const loops = new WeakMap<Combiner<unknown>, { type: BasicType; loop: Loop }>();

const refusing =
  (expected: string) =>
  (value: unknown): never => {
    throw invalid("the op's result", expected, value);
  };
const [refuseAsBigInt, refuseAsNumber] = [refusing('a bigint'), refusing('a number')];

function combineNumbers(
  fn: Combiner<unknown>,
  type: BasicType,
  count: number,
  left: Place,
  right: Place,
): void {
  let known = loops.get(fn);
  if (known?.type !== type) {
    known = { type, loop: numberLoop(fn, type) };
    loops.set(fn, known);
  }
  known.loop(
    fn,
    new type.ArrayType(left.buffer, left.byteOffset, count),
    new type.ArrayType(right.buffer, right.byteOffset, count),
    count,
    type.isBigInt ? refuseAsBigInt : refuseAsNumber,
  );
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
    combineNumbers(fn, unit, count, left, right);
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
    const reduction = reductions[id];
    if (!reduction) throw new Error('MPI called a reduction op with a datatype that it was not given');
    const { fn, type } = reduction;
    combineWith(fn, type, count, { buffer: left, byteOffset: 0 }, { buffer: right, byteOffset: 0 });
  } catch (error) {
    // MPI cannot unwind a collective, and the other ranks are inside it.
    failJob('failed in a reduction op', error);
  }
  state.phase = phase;
}
