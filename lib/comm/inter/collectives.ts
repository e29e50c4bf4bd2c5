import type { ReduceOp } from '../../datatype/op.js';
import type { MpiBuffer } from '../../datatype/region.js';
import type { Scalar } from '../../datatype/scalar.js';
import { checkOptions } from '../../runtime/arguments.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Work } from '../../runtime/steps.js';
import { BaseCommunicator } from '../base-communicator.js';
import type { Collected, ElementOf, OutFor, OutOption, Reduced } from '../collectives/options.js';
import * as plan from './plans.js';

/** The root of a collective between two groups. */
export interface RemoteRoot {
  /** `ROOT` on the root, `PROC_NULL` on the other ranks of its side, and its rank on the other side. */
  root: number;
}

type Options = { root?: unknown; out?: unknown } | undefined;

/** The collectives of an intercommunicator. Both sides make each call, and data only ever crosses between them. */
export abstract class InterCollectives extends BaseCommunicator {
  /** Collective. Copies the root's `buf` into that of every rank on the other side. */
  bcast<B extends MpiBuffer>(buf: B, options: RemoteRoot): B {
    return this.perform(this.#bcast(plan.bcast, buf, options));
  }

  /** Collective. The nonblocking `bcast`. */
  ibcast<B extends MpiBuffer>(buf: B, options: RemoteRoot & SignalOption): MpiRequest<B> {
    return this.launch(this.#bcast(plan.ibcast, buf, options), options);
  }

  #bcast(planner: typeof plan.ibcast, buf: unknown, options: Options): Work<unknown> {
    const { root } = checkOptions(options);
    return planner(this.context, buf, plan.checkRoot(this.context, root));
  }

  /** Collective. Combines the other side's `x` for the root. On its side, `x` gives only the type and length. */
  reduce<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options: RemoteRoot & OutOption<O>,
  ): NoInfer<O> | undefined {
    return this.perform(this.#reduce(x, op, options));
  }

  /** Collective. The nonblocking `reduce`. */
  ireduce<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options: RemoteRoot & OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O> | undefined> {
    return this.launch(this.#reduce(x, op, options), options);
  }

  #reduce(x: unknown, op: unknown, options: Options): Work<unknown> {
    const { root, out } = checkOptions(options);
    return plan.reduction(this.context, x, op, out, plan.checkRoot(this.context, root));
  }

  /** Collective. Gives each side the combination of the other side's `x`. */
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

  #allreduce(x: unknown, op: unknown, options: Options): Work<unknown> {
    const { out } = checkOptions(options);
    return plan.reduction(this.context, x, op, out);
  }

  /** Collective. Joins the other side's `x` for the root. On its side, `x` gives only the type and length. */
  gather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options: RemoteRoot & OutOption<O>,
  ): NoInfer<O> | undefined {
    return this.perform(this.#gather(x, options));
  }

  /** Collective. The nonblocking `gather`. */
  igather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options: RemoteRoot & OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O> | undefined> {
    return this.launch(this.#gather(x, options), options);
  }

  #gather(x: unknown, options: Options): Work<unknown> {
    const { root, out } = checkOptions(options);
    return plan.gather(this.context, x, out, plan.checkRoot(this.context, root));
  }

  /** Collective. Gives each side the other side's `x`, joined. They have the length of this side's, unless `out` says otherwise. */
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

  #allgather(x: unknown, options: Options): Work<unknown> {
    const { out } = checkOptions(options);
    return plan.gather(this.context, x, out);
  }

  /** Collective. Cuts the root's `buf` into equal blocks, and fills each `out` on the other side with its own. */
  scatter<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B | null | undefined,
    options: RemoteRoot,
  ): B | undefined {
    return this.perform(this.#scatter(buf, out, options));
  }

  /** Collective. The nonblocking `scatter`. */
  iscatter<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B | null | undefined,
    options: RemoteRoot & SignalOption,
  ): MpiRequest<B | undefined> {
    return this.launch(this.#scatter(buf, out, options), options);
  }

  #scatter(buf: unknown, out: unknown, options: Options): Work<unknown> {
    const { root } = checkOptions(options);
    return plan.scatter(this.context, buf, out, plan.checkRoot(this.context, root));
  }

  /** Collective. Cuts `buf` into a block for each remote rank, and returns theirs: of the same length, unless `out` says otherwise. */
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

  #alltoall(buf: unknown, options: Options): Work<unknown> {
    const { out } = checkOptions(options);
    return plan.alltoall(this.context, buf, out);
  }
}
