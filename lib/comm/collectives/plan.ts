import { Blocks } from '../../binding/blocks.js';
import { type Collective, type CollectiveCall, collective } from '../../binding/collectives.js';
import { INT_MAX, type Mode } from '../../binding/constants.js';
import { NO_REDUCER, type Reducer } from '../../datatype/op.js';
import { NO_REGION, type Region } from '../../datatype/region.js';
import { closeCell } from '../../datatype/scalar.js';
import { beginUserOp, endUserOp } from '../../datatype/user-op.js';
import { outOfRange } from '../../runtime/arguments.js';
import { type Operation, Role } from '../../runtime/native-request.js';
import type { Context } from '../context.js';
import type { BlockLayout } from './blocks.js';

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
  /** The counts that a v-collective returns. */
  declare counts: number[] | undefined;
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
    this.counts = undefined;
    this.finish = finish;
    this.userOpType = -1;
  }

  get role(): Role {
    return Role.other;
  }

  /** Sets how many elements go to and come from each rank, where that is not the whole buffer. */
  perRank(sent: number, received = sent): this {
    this.sendCount = sent;
    this.recvCount = received;
    return this;
  }

  /** Sets each rank's block in the send and receive buffers. */
  blocks(send: BlockLayout | undefined, recv: BlockLayout | undefined): this {
    const wide = send?.isWide ? send : recv?.isWide ? recv : undefined;
    if (wide) throw outOfRange('the total of counts', `at most ${INT_MAX}`, wide.end);
    this.sendBlocks = send && new Blocks(send.counts, send.displacements);
    this.recvBlocks = recv && new Blocks(recv.counts, recv.displacements);
    return this;
  }

  /** Sets the op of a reduction. */
  reducing(reducer: Reducer): this {
    this.reducer = reducer;
    return this;
  }

  /** This call on other memory or counts, without a result. */
  part(
    changes: Partial<Pick<Plan<T>, 'send' | 'recv' | `${'send' | 'recv'}${'Count' | 'Blocks'}`>>,
  ): Plan<unknown> {
    const part = new Plan(this.context, this.kind, NO_REGION, NO_REGION, this.root, nothing);
    return Object.assign(part, this, changes, { finish: nothing });
  }

  /** Issues the call with each count that is too large for an `int` as one element of a larger type. */
  private issueLarge(mode: Mode, request: number): void {
    const bundle = ({ type }: Region, count: number, blocks: Blocks | undefined): [number, number] =>
      count > INT_MAX && blocks === undefined
        ? [1, type.times(count).id]
        : [Math.min(count, INT_MAX), type.id];
    const [sendCount, sendType] = bundle(this.send, this.sendCount, this.sendBlocks);
    const [recvCount, recvType] = bundle(this.recv, this.recvCount, this.recvBlocks);
    collective(
      mode,
      request,
      this.context.id,
      this.part({ sendCount, recvCount }),
      sendType,
      recvType,
      this.reducer.id,
    );
  }

  issue(mode: Mode, request: number): void {
    if (this.sendCount > INT_MAX || this.recvCount > INT_MAX) {
      this.issueLarge(mode, request);
      return;
    }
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
export const received = (plan: Plan<unknown>): unknown => plan.recv.result();

/** `nothing` for a plan that sends a scalar, whose cell can then be used again. */
export const sentScalar = (plan: Plan<unknown>): unknown => void closeCell(plan.send);

/** `received` for such a plan. */
export const receivedForScalar = (plan: Plan<unknown>): unknown => sentScalar(plan) ?? received(plan);
