import { type Blocks, type Collective, type CollectiveCall, collective } from '../../binding/collectives.js';
import type { Mode } from '../../binding/constants.js';
import { NO_REDUCER, type Reducer } from '../../datatype/op.js';
import { type Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { isScalar, openCell } from '../../datatype/scalar.js';
import { beginUserOp, endUserOp } from '../../datatype/user-op.js';
import { outOfRange } from '../../runtime/arguments.js';
import { type Operation, Role } from '../../runtime/native-request.js';
import type { Context } from '../context.js';

/** One collective with checked arguments, for its blocking and nonblocking forms. */
export class Plan<T> implements Operation<T>, CollectiveCall {
  declare readonly context: Context;
  declare readonly kind: Collective;
  declare readonly send: Region;
  declare readonly recv: Region;
  declare readonly root: number;
  declare sendCount: number;
  declare recvCount: number;
  declare sendBlocks: Blocks | undefined;
  declare recvBlocks: Blocks | undefined;
  declare reducer: Reducer;
  declare private readonly finish: (plan: Plan<T>) => T;
  declare private userOpType: number;

  /** The same region twice makes the call in place. `finish` gives the result once MPI is done. */
  constructor(
    context: Context,
    kind: Collective,
    send: Region,
    recv: Region,
    root: number,
    finish: (plan: Plan<T>) => T,
  ) {
    this.context = context;
    this.kind = kind;
    this.send = send !== recv && send.overlaps(recv) ? send.clone() : send;
    this.recv = recv;
    this.root = root;
    this.sendCount = send.count;
    this.recvCount = recv.count;
    this.sendBlocks = undefined;
    this.recvBlocks = undefined;
    this.reducer = NO_REDUCER;
    this.finish = finish;
    this.userOpType = -1;
  }

  get role(): Role {
    return Role.other;
  }

  /** Sets how many elements go to and come from each rank, where that is not the whole buffer. */
  perRank(count: number): this {
    this.sendCount = count;
    this.recvCount = count;
    return this;
  }

  /** Sets each rank's block in the send and receive buffers. */
  blocks(send: Blocks | undefined, recv: Blocks | undefined): this {
    this.sendBlocks = send;
    this.recvBlocks = recv;
    return this;
  }

  /** Sets the op of a reduction. */
  reducing(reducer: Reducer): this {
    this.reducer = reducer;
    return this;
  }

  issue(mode: Mode, request: number): void {
    const { id, fn } = this.reducer;
    if (fn !== undefined) this.userOpType = beginUserOp(fn, this.send.type);
    const sendType = fn === undefined ? this.send.typeId : this.userOpType;
    collective(mode, request, this.context.id, this, sendType, this.recv.typeId, id);
  }

  result(): T {
    return this.finish(this);
  }

  intact(): boolean {
    return this.send.intact() && this.recv.intact();
  }

  release(): void {
    if (this.userOpType >= 0) endUserOp(this.userOpType);
    this.userOpType = -1;
  }
}

/** The result of a plan that has none on this rank. */
export const nothing = (): undefined => undefined;

/** The result of a plan that returns its receive buffer. */
export const received = (plan: Plan<unknown>): unknown => plan.recv.source;

/** Checks the input of a collective that takes a scalar too. */
export function inputOf(x: unknown): Region {
  return isScalar(x) ? openCell(x, 'x') : regionOf(x, 'x');
}

/** Throws unless `region`, the argument `name`, has the elements of `like`. */
export function assertSameElements(region: Region, like: Region, name: string): void {
  if (region.type === like.type) return;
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

/** Checks that `out` can take elements of `input`. It is `input` itself for a call in place. */
export function outputLike(input: Region, out: unknown): Region {
  const output = writableRegionOf(out, 'out');
  assertSameElements(output, input, 'out');
  return out === input.source ? input : output;
}

/** The memory for `count` results: `out` if it is given, else new. */
export function outputOf(input: Region, out: unknown, count: number): Region {
  if (out === undefined) return input.allocate(count);
  const output = outputLike(input, out);
  assertLength(output, count, 'out');
  return output;
}

/** The length of each rank's equal share of `region`, the argument `name`. */
export function equalShare(context: Context, region: Region, name: string): number {
  if (region.count % context.size === 0) return region.count / context.size;
  throw outOfRange(`the length of ${name}`, `a multiple of the ${context.size} ranks`, region.count);
}
