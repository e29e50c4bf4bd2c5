// The short way for the allreduce of inner loops: a number or plain arrays, a built-in op, and no work queued.
import { allreduce } from '../../binding/collectives.js';
import { basicTypes } from '../../datatype/basic.js';
import { scalarReducerFor } from '../../datatype/op.js';
import { locate, type Region, regionOf } from '../../datatype/region.js';
import { load } from '../../runtime/progress.js';
import type { Context } from '../context.js';
import { checkedOp } from './reductions.js';

const number = new Float64Array(new ArrayBuffer(8));
let cell: Region | undefined;

function run(context: Context, input: Region, output: Region, op: number): void {
  try {
    allreduce(context.id, input, output, op);
  } catch (error) {
    throw context.handle(error);
  }
}

function ofNumber(context: Context, x: number, op: string): number {
  const { id } = scalarReducerFor(op, x, basicTypes.float64);
  cell ??= locate(regionOf(number, 'x'));
  number[0] = x;
  run(context, cell, cell, id);
  return number[0];
}

function ofArrays(context: Context, x: unknown, op: string, out: unknown): unknown {
  const input = regionOf(x, 'x');
  const output = regionOf(out, 'out');
  if (!input.isPlain || !output.isPlain || input.type !== output.type || input.count !== output.count) return;
  if (input !== output && input.overlaps(output)) return;
  run(context, input, output, checkedOp(op, input.type).reducer.id);
  return out;
}

/** The result of a blocking allreduce, or undefined if the call needs a plan. */
export function plainAllreduce(context: Context, x: unknown, op: unknown, out: unknown): unknown {
  if (load.drivers > 0 || typeof op !== 'string') return undefined;
  if (out === undefined) return typeof x === 'number' ? ofNumber(context, x, op) : undefined;
  return typeof x === 'object' ? ofArrays(context, x, op, out) : undefined;
}
