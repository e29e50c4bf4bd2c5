import { Collective } from '../../binding/collectives.js';
import type { BuiltInOp, ReduceOp } from '../../datatype/op.js';
import type { MpiBuffer } from '../../datatype/region.js';
import type { Scalar } from '../../datatype/scalar.js';
import { checkOptions } from '../../runtime/options.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Work } from '../../runtime/steps.js';
import { exchange } from './exchange.js';
import type { BlockOptions, ElementOf, Gathered, OutFor, OutOption, Reduced } from './options.js';
import { plainAllreduce } from './plain-allreduce.js';
import { ONE_GROUP, type Planners } from './planners.js';
import { reduceScatter } from './reduce-scatter.js';
import { reduction } from './reductions.js';
import { VaryingCalls } from './varying-calls.js';

/** The collectives that only a communicator of one group has. */
export abstract class Collectives extends VaryingCalls<never> {
  /** @internal */
  protected get planners(): Planners {
    return ONE_GROUP;
  }

  /** Collective. Combines every rank's `x`, element by element, for every rank. */
  override allreduce<X extends Scalar | MpiBuffer, O extends OutFor<Reduced<X>> = Reduced<X>>(
    x: X,
    op: ReduceOp<ElementOf<X>>,
    options?: OutOption<O>,
  ): NoInfer<O> {
    const { out } = checkOptions(options, 'out');
    const { context } = this;
    const result = plainAllreduce(context, x, op, out) as O | undefined;
    return result ?? this.perform(reduction(context, Collective.allreduce, x, op, out));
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
    return this.launch(this.#scan(x, op, options, 'signal'), options);
  }

  #scan(x: unknown, op: unknown, options?: OutOption<unknown>, also?: 'signal'): Work<unknown> {
    const { out } = checkOptions(options, 'out', also);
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
    return this.launch(this.#exscan(x, op, options, 'signal'), options);
  }

  #exscan<X extends Scalar | MpiBuffer, O extends ReduceOp<ElementOf<X>>>(
    x: X,
    op: O & ReduceOp<ElementOf<X>>,
    options?: OutOption<X>,
    also?: 'signal',
  ): Work<unknown> {
    const { out } = checkOptions(options, 'out', also);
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
    return this.launch(this.#reduceScatter(buf, op, options, 'signal'), options);
  }

  #reduceScatter(
    buf: unknown,
    op: unknown,
    options?: Pick<BlockOptions, 'counts'> & OutOption<unknown>,
    also?: 'signal',
  ): Work<unknown> {
    const { counts, out } = checkOptions(options, 'counts', 'out', also);
    return reduceScatter(this.context, buf, op, counts, out);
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
    return this.launch(exchange(this.context, buf, destinations), checkOptions(options, 'signal'));
  }
}
