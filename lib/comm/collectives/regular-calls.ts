import { Collective } from '../../binding/collectives.js';
import type { ReduceOp } from '../../datatype/op.js';
import type { MpiBuffer } from '../../datatype/region.js';
import type { Scalar } from '../../datatype/scalar.js';
import { checkOptions } from '../../runtime/options.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Work } from '../../runtime/steps.js';
import { BaseCommunicator } from '../base-communicator.js';
import type { Collected, ElementOf, OutFor, OutOption, Reduced, RootOption } from './options.js';
import type { Planners } from './planners.js';

/**
 * The collectives of equal blocks. Every rank makes them in the same order and in the same form: a blocking call
 * never matches a nonblocking one. On an intercommunicator, data only ever cross to the other side, and the
 * root's side may pass `Absent` for a buffer that it does not fill.
 */
export abstract class RegularCalls<Absent> extends BaseCommunicator {
  /** @internal */
  protected abstract get planners(): Planners;

  /** Collective. Copies the root's `buf` into every other rank's, and returns it. */
  bcast<B extends MpiBuffer>(buf: B, options?: RootOption): B {
    return this.perform(this.#bcast('bcast', buf, options));
  }

  /** Collective. The nonblocking `bcast`. */
  ibcast<B extends MpiBuffer>(buf: B, options?: RootOption & SignalOption): MpiRequest<B> {
    return this.launch(this.#bcast('ibcast', buf, options, 'signal'), options);
  }

  #bcast(form: 'bcast' | 'ibcast', buf: unknown, options?: RootOption, also?: 'signal'): Work<unknown> {
    const { root } = checkOptions(options, 'root', also);
    return this.planners[form](this.context, buf, this.planners.checkRoot(this.context, root));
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
    return this.launch(this.#reduce(x, op, options, 'signal'), options);
  }

  #reduce(
    x: unknown,
    op: unknown,
    options?: RootOption & OutOption<unknown>,
    also?: 'signal',
  ): Work<unknown> {
    const { root, out } = checkOptions(options, 'root', 'out', also);
    return this.planners.reduction(
      this.context,
      Collective.reduce,
      x,
      op,
      out,
      this.planners.checkRoot(this.context, root),
    );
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
    return this.launch(this.#allreduce(x, op, options, 'signal'), options);
  }

  #allreduce(x: unknown, op: unknown, options?: OutOption<unknown>, also?: 'signal'): Work<unknown> {
    const { out } = checkOptions(options, 'out', also);
    return this.planners.reduction(this.context, Collective.allreduce, x, op, out);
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
    return this.launch(this.#gather(x, options, 'signal'), options);
  }

  #gather(x: unknown, options?: RootOption & OutOption<unknown>, also?: 'signal'): Work<unknown> {
    const { root, out } = checkOptions(options, 'root', 'out', also);
    return this.planners.gather(this.context, x, out, this.planners.checkRoot(this.context, root));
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
    return this.launch(this.#allgather(x, options, 'signal'), options);
  }

  #allgather(x: unknown, options?: OutOption<unknown>, also?: 'signal'): Work<unknown> {
    const { out } = checkOptions(options, 'out', also);
    return this.planners.gather(this.context, x, out);
  }

  /** Collective. Cuts the root's `buf` into equal blocks, and fills each rank's `out` with its own. */
  scatter<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B | Absent,
    options?: RootOption,
  ): B | Exclude<Absent, null> {
    return this.perform(this.#scatter(buf, out, options));
  }

  /** Collective. The nonblocking `scatter`. */
  iscatter<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B | Absent,
    options?: RootOption & SignalOption,
  ): MpiRequest<B | Exclude<Absent, null>> {
    return this.launch(this.#scatter(buf, out, options, 'signal'), options);
  }

  #scatter(buf: unknown, out: unknown, options?: RootOption, also?: 'signal'): Work<unknown> {
    const { root } = checkOptions(options, 'root', also);
    return this.planners.scatter(this.context, buf, out, this.planners.checkRoot(this.context, root));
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
    return this.launch(this.#alltoall(buf, options, 'signal'), options);
  }

  #alltoall(buf: unknown, options?: OutOption<unknown>, also?: 'signal'): Work<unknown> {
    const { out } = checkOptions(options, 'out', also);
    return this.planners.alltoall(this.context, buf, out);
  }
}
