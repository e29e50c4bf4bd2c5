import { Collective } from '../../binding/collectives.js';
import type { BuiltInOp, ReduceOp } from '../../datatype/op.js';
import type { MpiBuffer } from '../../datatype/region.js';
import type { Scalar } from '../../datatype/scalar.js';
import { checkOptions } from '../../runtime/arguments.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Work } from '../../runtime/steps.js';
import { BaseCommunicator } from '../base-communicator.js';
import { BlockwisePlan, type BufferList } from './alltoallw.js';
import type {
  AlltoallvOptions,
  BlockOptions,
  Collected,
  ElementOf,
  OutFor,
  OutOption,
  Reduced,
  RootOption,
} from './options.js';
import { reduceScatter, reduction } from './reductions.js';
import { alltoall, bcast, gather, scatter } from './regular.js';
import { alltoallv, exchange, type Gathered, gatherv, scatterv } from './varying.js';

/**
 * The collective calls of a communicator. Every rank makes them in the same order and in the same form:
 * a blocking call never matches a nonblocking one.
 */
export abstract class Collectives extends BaseCommunicator {
  /** Collective. Copies the root's `buf` into every other rank's, and returns it. */
  bcast<B extends MpiBuffer>(buf: B, options?: RootOption): B {
    return this.perform(this.#bcast(buf, options));
  }

  /** Collective. The nonblocking `bcast`. */
  ibcast<B extends MpiBuffer>(buf: B, options?: RootOption & SignalOption): MpiRequest<B> {
    return this.launch(this.#bcast(buf, options), options);
  }

  #bcast(buf: unknown, options?: RootOption): Work<unknown> {
    const { root } = checkOptions(options);
    return bcast(this.context, buf, this.context.checkRoot(root));
  }

  /** Collective. Combines every rank's `x`, element by element. Only the root gets the result. */
  reduce<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options?: RootOption & OutOption<O>,
  ): NoInfer<O> | undefined {
    return this.perform(this.#reduce(x, op, options));
  }

  /** Collective. The nonblocking `reduce`. */
  ireduce<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options?: RootOption & OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O> | undefined> {
    return this.launch(this.#reduce(x, op, options), options);
  }

  #reduce(x: unknown, op: unknown, options?: RootOption & OutOption<unknown>): Work<unknown> {
    const { root, out } = checkOptions(options);
    return reduction(this.context, Collective.reduce, x, op, out, this.context.checkRoot(root));
  }

  /** Collective. Combines every rank's `x`, element by element, for every rank. */
  allreduce<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options?: OutOption<O>,
  ): NoInfer<O> {
    return this.perform(this.#allreduce(x, op, options));
  }

  /** Collective. The nonblocking `allreduce`. */
  iallreduce<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options?: OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O>> {
    return this.launch(this.#allreduce(x, op, options), options);
  }

  #allreduce(x: unknown, op: unknown, options?: OutOption<unknown>): Work<unknown> {
    const { out } = checkOptions(options);
    return reduction(this.context, Collective.allreduce, x, op, out);
  }

  /** Collective. Combines the `x` of this rank and all lower ones. */
  scan<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options?: OutOption<O>,
  ): NoInfer<O> {
    return this.perform(this.#scan(x, op, options));
  }

  /** Collective. The nonblocking `scan`. */
  iscan<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options?: OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O>> {
    return this.launch(this.#scan(x, op, options), options);
  }

  #scan(x: unknown, op: unknown, options?: OutOption<unknown>): Work<unknown> {
    const { out } = checkOptions(options);
    return reduction(this.context, Collective.scan, x, op, out);
  }

  /** Collective. Combines the `x` of all lower ranks. Rank 0 gets a built-in op's identity, or undefined for a function. */
  exscan<X extends Scalar | MpiBuffer, O extends ReduceOp<ElementOf<X>>>(
    x: X,
    op: O & ReduceOp<ElementOf<X>>,
    options?: OutOption<X>,
  ): Reduced<X> | (O extends BuiltInOp ? never : undefined) {
    return this.perform(this.#exscan(x, op, options));
  }

  /** Collective. The nonblocking `exscan`. */
  iexscan<X extends Scalar | MpiBuffer, O extends ReduceOp<ElementOf<X>>>(
    x: X,
    op: O & ReduceOp<ElementOf<X>>,
    options?: OutOption<X> & SignalOption,
  ): MpiRequest<Reduced<X> | (O extends BuiltInOp ? never : undefined)> {
    return this.launch(this.#exscan(x, op, options), options);
  }

  #exscan<X extends Scalar | MpiBuffer, O extends ReduceOp<ElementOf<X>>>(
    x: X,
    op: O & ReduceOp<ElementOf<X>>,
    options?: OutOption<X>,
  ): Work<unknown> {
    const { out } = checkOptions(options);
    return reduction(this.context, Collective.exscan, x, op, out);
  }

  /** Collective. Combines every rank's `buf`, and gives each rank its share: `counts[rank]` elements, or its `blockRange`. */
  reduceScatter<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    op: ReduceOp<ElementOf<B>>,
    options?: Pick<BlockOptions, 'counts'> & OutOption<O>,
  ): NoInfer<O> {
    return this.perform(this.#reduceScatter(buf, op, options));
  }

  /** Collective. The nonblocking `reduceScatter`. */
  ireduceScatter<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    op: ReduceOp<ElementOf<B>>,
    options?: Pick<BlockOptions, 'counts'> & OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O>> {
    return this.launch(this.#reduceScatter(buf, op, options), options);
  }

  #reduceScatter(
    buf: unknown,
    op: unknown,
    options?: Pick<BlockOptions, 'counts'> & OutOption<unknown>,
  ): Work<unknown> {
    const { counts, out } = checkOptions(options);
    return reduceScatter(this.context, buf, op, counts, out);
  }

  /** Collective. Joins every rank's `x`, all of one length, in rank order. Only the root gets the result. */
  gather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options?: RootOption & OutOption<O>,
  ): NoInfer<O> | undefined {
    return this.perform(this.#gather(x, options));
  }

  /** Collective. The nonblocking `gather`. */
  igather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options?: RootOption & OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O> | undefined> {
    return this.launch(this.#gather(x, options), options);
  }

  #gather(x: unknown, options?: RootOption & OutOption<unknown>): Work<unknown> {
    const { root, out } = checkOptions(options);
    return gather(this.context, x, out, this.context.checkRoot(root));
  }

  /** Collective. Joins every rank's `x`, all of one length, in rank order, for every rank. */
  allgather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options?: OutOption<O>,
  ): NoInfer<O> {
    return this.perform(this.#allgather(x, options));
  }

  /** Collective. The nonblocking `allgather`. */
  iallgather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options?: OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O>> {
    return this.launch(this.#allgather(x, options), options);
  }

  #allgather(x: unknown, options?: OutOption<unknown>): Work<unknown> {
    const { out } = checkOptions(options);
    return gather(this.context, x, out);
  }

  /** Collective. Cuts the root's `buf` into equal blocks, and fills each rank's `out` with its own. */
  scatter<B extends MpiBuffer>(buf: OutFor<NoInfer<B>> | null | undefined, out: B, options?: RootOption): B {
    return this.perform(this.#scatter(buf, out, options));
  }

  /** Collective. The nonblocking `scatter`. */
  iscatter<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B,
    options?: RootOption & SignalOption,
  ): MpiRequest<B> {
    return this.launch(this.#scatter(buf, out, options), options);
  }

  #scatter(buf: unknown, out: unknown, options?: RootOption): Work<unknown> {
    const { root } = checkOptions(options);
    return scatter(this.context, buf, out, this.context.checkRoot(root));
  }

  /** Collective. Cuts `buf` into equal blocks, sends block `i` to rank `i`, and returns those received in rank order. */
  alltoall<B extends MpiBuffer, O extends OutFor<B> = B>(buf: B, options?: OutOption<O>): NoInfer<O> {
    return this.perform(this.#alltoall(buf, options));
  }

  /** Collective. The nonblocking `alltoall`. */
  ialltoall<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O>> {
    return this.launch(this.#alltoall(buf, options), options);
  }

  #alltoall(buf: unknown, options?: OutOption<unknown>): Work<unknown> {
    const { out } = checkOptions(options);
    return alltoall(this.context, buf, out);
  }

  /** Collective. A `gather` of any lengths. Give `counts` on every rank or on none; if left out, they are exchanged. */
  gatherv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: RootOption & BlockOptions & OutOption<O>,
  ): Gathered<NoInfer<O>> | undefined {
    return this.perform(this.#gatherv(buf, options));
  }

  /** Collective. The nonblocking `gatherv`. */
  igatherv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: RootOption & BlockOptions & OutOption<O> & SignalOption,
  ): MpiRequest<Gathered<NoInfer<O>> | undefined> {
    return this.launch(this.#gatherv(buf, options), options);
  }

  #gatherv(buf: unknown, options?: RootOption & BlockOptions & OutOption<unknown>): Work<unknown> {
    const { root, counts, displacements, out } = checkOptions(options);
    return gatherv(this.context, buf, { counts, displacements, out }, this.context.checkRoot(root));
  }

  /** Collective. An `allgather` of any lengths. Give `counts` on every rank or on none; if left out, they are exchanged. */
  allgatherv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: BlockOptions & OutOption<O>,
  ): Gathered<NoInfer<O>> {
    return this.perform(this.#allgatherv(buf, options));
  }

  /** Collective. The nonblocking `allgatherv`. */
  iallgatherv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: BlockOptions & OutOption<O> & SignalOption,
  ): MpiRequest<Gathered<NoInfer<O>>> {
    return this.launch(this.#allgatherv(buf, options), options);
  }

  #allgatherv(buf: unknown, options?: BlockOptions & OutOption<unknown>): Work<unknown> {
    const { counts, displacements, out } = checkOptions(options);
    return gatherv(this.context, buf, { counts, displacements, out });
  }

  /** Collective. A `scatter` of any lengths. The root gives `counts`. */
  scatterv<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B,
    options?: RootOption & BlockOptions,
  ): B {
    return this.perform(this.#scatterv(buf, out, options));
  }

  /** Collective. The nonblocking `scatterv`. */
  iscatterv<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B,
    options?: RootOption & BlockOptions & SignalOption,
  ): MpiRequest<B> {
    return this.launch(this.#scatterv(buf, out, options), options);
  }

  #scatterv(buf: unknown, out: unknown, options?: RootOption & BlockOptions): Work<unknown> {
    const { root, counts, displacements } = checkOptions(options);
    return scatterv(this.context, buf, { counts, displacements, out }, this.context.checkRoot(root));
  }

  /** Collective. An `alltoall` that sends `sendCounts[i]` elements to rank `i`. */
  alltoallv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    sendCounts: ArrayLike<number>,
    options?: AlltoallvOptions<O>,
  ): Gathered<NoInfer<O>> {
    return this.perform(this.#alltoallv(buf, sendCounts, options));
  }

  /** Collective. The nonblocking `alltoallv`. */
  ialltoallv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    sendCounts: ArrayLike<number>,
    options?: AlltoallvOptions<O> & SignalOption,
  ): MpiRequest<Gathered<NoInfer<O>>> {
    return this.launch(this.#alltoallv(buf, sendCounts, options), options);
  }

  #alltoallv(
    buf: unknown,
    sendCounts: ArrayLike<number>,
    options?: AlltoallvOptions<unknown>,
  ): Work<unknown> {
    const { recvCounts, sendDisplacements, recvDisplacements, out } = checkOptions(options);
    return alltoallv(
      this.context,
      buf,
      { counts: sendCounts, displacements: sendDisplacements },
      { counts: recvCounts, displacements: recvDisplacements, out },
    );
  }

  /** Collective. Sends `sendBufs[i]` to rank `i`, and fills `recvBufs[i]` from it. Each has its own type. Returns `recvBufs`. */
  alltoallw<L extends BufferList>(sendBufs: BufferList, recvBufs: L): L {
    return this.perform(new BlockwisePlan(this.context, sendBufs, recvBufs));
  }

  /** Collective. The nonblocking `alltoallw`. */
  ialltoallw<L extends BufferList>(sendBufs: BufferList, recvBufs: L, options?: SignalOption): MpiRequest<L> {
    return this.launch(new BlockwisePlan(this.context, sendBufs, recvBufs), options);
  }

  /** Collective. Sends element `i` to rank `destinations[i]`. Elements arrive by source rank, each source's in its order. */
  exchange<B extends MpiBuffer>(buf: B, destinations: ArrayLike<number>): Gathered<B> {
    return this.perform(exchange(this.context, buf, destinations));
  }

  /** Collective. The nonblocking `exchange`. */
  iexchange<B extends MpiBuffer>(
    buf: B,
    destinations: ArrayLike<number>,
    options?: SignalOption,
  ): MpiRequest<Gathered<B>> {
    return this.launch(exchange(this.context, buf, destinations), options);
  }
}
