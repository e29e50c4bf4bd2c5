import { Collective, hasPersistentCollectives } from '../../binding/collectives.js';
import { Mode } from '../../binding/constants.js';
import type { ReduceOp } from '../../datatype/op.js';
import { type MpiBuffer, regionOf } from '../../datatype/region.js';
import { MpiError } from '../../runtime/errors.js';
import { isMpich4, library } from '../../runtime/library.js';
import { assertIntact } from '../../runtime/native-request.js';
import { checkOptions } from '../../runtime/options.js';
import type { PersistentRequest } from '../../runtime/persistent-request.js';
import { isOperation, type Work } from '../../runtime/steps.js';
import { BlockwisePlan, type BufferList } from './alltoallw.js';
import { bothSides } from './block-call.js';
import { Collectives } from './collectives.js';
import type {
  AlltoallvOptions,
  BlockOptions,
  ElementOf,
  Gathered,
  OutFor,
  OutOption,
  RootOption,
} from './options.js';
import { Plan } from './plan.js';
import { reduceScatter } from './reduce-scatter.js';
import { reduction } from './reductions.js';
import { alltoall, barrier, bcast, gather, scatter } from './regular.js';
import { asOneCall, NOT_ONE_CALL, repeatable } from './repeatable.js';
import { alltoallv, gatherv, scatterv } from './varying.js';

/** The blocks of a persistent v-collective, whose counts cannot be exchanged. */
export type FixedBlocks = BlockOptions & Required<Pick<BlockOptions, 'counts'>>;

/** The options of a persistent `alltoallv`. */
export type FixedAlltoallvOptions<B> = AlltoallvOptions<B> & {
  recvCounts: ArrayLike<number>;
};

/** The form in which the library runs a persistent collective. Throws if it has none. */
export function persistentMode(): Mode {
  const { vendor, version, standard } = library();
  if (!hasPersistentCollectives()) {
    throw new MpiError(
      'MPI_ERR_UNSUPPORTED_OPERATION',
      `Persistent collectives need MPI 4, and ${vendor} ${version} implements MPI ${standard}. Use the nonblocking form`,
    );
  }
  // MPICH 4.0's persistent gathers repeat their first input, and those with nothing to do never complete.
  return isMpich4() ? Mode.nonblocking : Mode.persistent;
}

/** Refuses a scalar, which a later `start()` could not read again. */
export function bufferOnly<B>(buf: B): B {
  regionOf(buf, 'buf');
  return buf;
}

/**
 * The persistent collectives. Each takes the arguments of its blocking form, with a buffer for a scalar. Every
 * `start()` reads the input as it is then, and fills the same result. Setting up and starting are collective.
 */
export abstract class PersistentCollectives extends Collectives {
  /** Sets up a collective that reads `input` in its persistent form. @internal */
  protected prepare<T>(work: Work<unknown>, input?: unknown): PersistentRequest<T> {
    const mode = persistentMode();
    if (!isOperation(work)) throw new TypeError(NOT_ONE_CALL);
    const { queue } = this.context;
    queue.drain();
    assertIntact(work);
    const operation = work instanceof Plan ? repeatable(work, input) : work;
    if (mode === Mode.nonblocking) {
      const renew = operation.beforeStart?.bind(operation);
      operation.beforeStart = () => {
        // Unlike a persistent call, a nonblocking one must follow the last step of every earlier collective.
        queue.drain();
        assertIntact(operation);
        renew?.();
      };
    }
    return this.persisting(operation, mode) as PersistentRequest<T>;
  }

  /** Collective. The persistent `barrier`. */
  barrierInit(): PersistentRequest<void> {
    return this.prepare(barrier(this.context));
  }

  /** Collective. The persistent `bcast`. */
  bcastInit<B extends MpiBuffer>(buf: B, options?: RootOption): PersistentRequest<B> {
    const { root } = checkOptions(options, 'root');
    return this.prepare(bcast(this.context, buf, this.context.checkRoot(root)), buf);
  }

  #reduction<T>(
    kind: Collective,
    buf: unknown,
    op: unknown,
    out: unknown,
    root?: unknown,
  ): PersistentRequest<T> {
    const { context } = this;
    return this.prepare(
      asOneCall(reduction(context, kind, bufferOnly(buf), op, out, context.checkRoot(root)), buf, out),
      buf,
    );
  }

  /** Collective. The persistent `reduce`. */
  reduceInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    op: ReduceOp<ElementOf<B>>,
    options?: RootOption & OutOption<O>,
  ): PersistentRequest<NoInfer<O> | undefined> {
    const { root, out } = checkOptions(options, 'root', 'out');
    return this.#reduction(Collective.reduce, buf, op, out, root);
  }

  /** Collective. The persistent `allreduce`. */
  allreduceInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    op: ReduceOp<ElementOf<B>>,
    options?: OutOption<O>,
  ): PersistentRequest<NoInfer<O>> {
    return this.#reduction(Collective.allreduce, buf, op, checkOptions(options, 'out').out);
  }

  /** Collective. The persistent `scan`. */
  scanInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    op: ReduceOp<ElementOf<B>>,
    options?: OutOption<O>,
  ): PersistentRequest<NoInfer<O>> {
    return this.#reduction(Collective.scan, buf, op, checkOptions(options, 'out').out);
  }

  /** Collective. The persistent `exscan`. */
  exscanInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    op: ReduceOp<ElementOf<B>>,
    options?: OutOption<O>,
  ): PersistentRequest<NoInfer<O> | undefined> {
    return this.#reduction(Collective.exscan, buf, op, checkOptions(options, 'out').out);
  }

  /** Collective. The persistent `reduceScatter`. */
  reduceScatterInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    op: ReduceOp<ElementOf<B>>,
    options?: Pick<BlockOptions, 'counts'> & OutOption<O>,
  ): PersistentRequest<NoInfer<O>> {
    const { counts, out } = checkOptions(options, 'counts', 'out');
    return this.prepare(asOneCall(reduceScatter(this.context, buf, op, counts, out), buf, out), buf);
  }

  /** Collective. The persistent `gather`. */
  gatherInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: RootOption & OutOption<O>,
  ): PersistentRequest<NoInfer<O> | undefined> {
    const { root, out } = checkOptions(options, 'root', 'out');
    return this.prepare(gather(this.context, bufferOnly(buf), out, this.context.checkRoot(root)), buf);
  }

  /** Collective. The persistent `allgather`. */
  allgatherInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: OutOption<O>,
  ): PersistentRequest<NoInfer<O>> {
    const { out } = checkOptions(options, 'out');
    return this.prepare(gather(this.context, bufferOnly(buf), out), buf);
  }

  /** Collective. The persistent `scatter`. */
  scatterInit<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B,
    options?: RootOption,
  ): PersistentRequest<B> {
    const { root } = checkOptions(options, 'root');
    return this.prepare(scatter(this.context, buf, out, this.context.checkRoot(root)), buf);
  }

  /** Collective. The persistent `alltoall`. */
  alltoallInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: OutOption<O>,
  ): PersistentRequest<NoInfer<O>> {
    const { out } = checkOptions(options, 'out');
    return this.prepare(alltoall(this.context, buf, out), buf);
  }

  /** Collective. The persistent `gatherv`. Every rank gives `counts`. */
  gathervInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options: RootOption & FixedBlocks & OutOption<O>,
  ): PersistentRequest<Gathered<NoInfer<O>> | undefined> {
    const { root, ...given } = checkOptions(options, 'root', 'counts', 'displacements', 'out');
    return this.prepare(gatherv(this.context, buf, given, this.context.checkRoot(root)), buf);
  }

  /** Collective. The persistent `allgatherv`. Every rank gives `counts`. */
  allgathervInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options: FixedBlocks & OutOption<O>,
  ): PersistentRequest<Gathered<NoInfer<O>>> {
    const given = { ...checkOptions(options, 'counts', 'displacements', 'out') };
    return this.prepare(gatherv(this.context, buf, given), buf);
  }

  /** Collective. The persistent `scatterv`. */
  scattervInit<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B,
    options?: RootOption & BlockOptions,
  ): PersistentRequest<B> {
    const { root, counts, displacements } = checkOptions(options, 'root', 'counts', 'displacements');
    return this.prepare(
      scatterv(this.context, buf, { counts, displacements, out }, this.context.checkRoot(root)),
      buf,
    );
  }

  /** Collective. The persistent `alltoallv`. Every rank gives `recvCounts`. */
  alltoallvInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    sendCounts: ArrayLike<number>,
    options: FixedAlltoallvOptions<O>,
  ): PersistentRequest<Gathered<NoInfer<O>>> {
    const sides = bothSides(sendCounts, options);
    return this.prepare(alltoallv(this.context, buf, sides), buf);
  }

  /** Collective. The persistent `alltoallw`. */
  alltoallwInit<L extends BufferList>(sendBufs: BufferList, recvBufs: L): PersistentRequest<L> {
    return this.prepare(new BlockwisePlan(this.context, sendBufs, recvBufs));
  }
}
