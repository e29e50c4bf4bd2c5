import { Mode } from '../../binding/constants.js';
import type { TopologyKind } from '../../binding/topologies.js';
import type { MpiBuffer } from '../../datatype/region.js';
import type { Scalar } from '../../datatype/scalar.js';
import { checkOptions } from '../../runtime/options.js';
import type { PersistentRequest } from '../../runtime/persistent-request.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Work } from '../../runtime/steps.js';
import type { BufferList } from '../collectives/alltoallw.js';
import { type BlockArguments, bothSides } from '../collectives/block-call.js';
import type {
  AlltoallvOptions,
  BlockOptions,
  Collected,
  Gathered,
  OutFor,
  OutOption,
} from '../collectives/options.js';
import {
  bufferOnly,
  type FixedAlltoallvOptions,
  type FixedBlocks,
  persistentMode,
} from '../collectives/persistent.js';
import { Communicator } from '../communicator.js';
import type { Context } from '../context.js';
import { Neighborhood } from './neighborhood.js';

/** A communicator whose ranks have neighbours. A block for PROC_NULL is not sent, and one from it is left as it is. */
export abstract class TopologyCommunicator extends Communicator {
  /** The ranks that this one receives from, in the order of their blocks. */
  readonly sources: readonly number[];
  /** The ranks that this one sends to, in the order of their blocks. */
  readonly destinations: readonly number[];
  readonly #topology: TopologyKind;
  #neighborhood: Neighborhood | undefined;

  /** @internal */
  constructor(context: Context, topology: TopologyKind, sources: number[], destinations: number[]) {
    super(context);
    this.sources = Object.freeze(sources);
    this.destinations = Object.freeze(destinations);
    this.#topology = topology;
    context.degree = Math.max(sources.length, destinations.length);
  }

  get #neighbors(): Neighborhood {
    const { context } = this;
    this.#neighborhood ??= new Neighborhood(context, this.#topology, this.sources, this.destinations.length);
    return this.#neighborhood;
  }

  /** Collective. Sends `x` to every destination, and returns what the sources sent, all of its length, in their order. */
  neighborAllgather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options?: OutOption<O>,
  ): NoInfer<O> {
    return this.perform(this.#allgather(x, options));
  }

  /** Collective. The nonblocking `neighborAllgather`. */
  ineighborAllgather<X extends Scalar | MpiBuffer, O extends OutFor<Collected<X>> = Collected<X>>(
    x: X,
    options?: OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O>> {
    return this.launch(this.#allgather(x, options, 'signal'), options);
  }

  /** Collective. The persistent `neighborAllgather`. */
  neighborAllgatherInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: OutOption<O>,
  ): PersistentRequest<NoInfer<O>> {
    return this.prepare(this.#allgather(bufferOnly(buf), options), buf);
  }

  #allgather(x: unknown, options: { out?: unknown } | undefined, also?: 'signal'): Work<unknown> {
    const { out } = checkOptions(options, 'out', also);
    return this.#neighbors.allgather(x, out);
  }

  /** Collective. A `neighborAllgather` of any lengths. Give `counts` on every rank or on none; if left out, they are exchanged. */
  neighborAllgatherv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: BlockOptions & OutOption<O>,
  ): Gathered<NoInfer<O>> {
    return this.perform(this.#allgatherv(buf, options));
  }

  /** Collective. The nonblocking `neighborAllgatherv`. */
  ineighborAllgatherv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: BlockOptions & OutOption<O> & SignalOption,
  ): MpiRequest<Gathered<NoInfer<O>>> {
    return this.launch(this.#allgatherv(buf, options, 'signal'), options);
  }

  /** Collective. The persistent `neighborAllgatherv`. */
  neighborAllgathervInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options: FixedBlocks & OutOption<O>,
  ): PersistentRequest<Gathered<NoInfer<O>>> {
    return this.prepare(this.#allgatherv(buf, options), buf);
  }

  #allgatherv(buf: unknown, options: BlockArguments | undefined, also?: 'signal'): Work<unknown> {
    const { counts, displacements, out } = checkOptions(options, 'counts', 'displacements', 'out', also);
    return this.#neighbors.allgatherv(buf, { counts, displacements, out });
  }

  /** Collective. Cuts `buf` into equal blocks, one for each destination, and returns the sources' blocks in their order. */
  neighborAlltoall<B extends MpiBuffer, O extends OutFor<B> = B>(buf: B, options?: OutOption<O>): NoInfer<O> {
    return this.perform(this.#alltoall(Mode.blocking, buf, options));
  }

  /** Collective. The nonblocking `neighborAlltoall`. */
  ineighborAlltoall<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: OutOption<O> & SignalOption,
  ): MpiRequest<NoInfer<O>> {
    return this.launch(this.#alltoall(Mode.nonblocking, buf, options, 'signal'), options);
  }

  /** Collective. The persistent `neighborAlltoall`. */
  neighborAlltoallInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    options?: OutOption<O>,
  ): PersistentRequest<NoInfer<O>> {
    return this.prepare(this.#alltoall(persistentMode(), buf, options), buf);
  }

  #alltoall(
    mode: Mode,
    buf: unknown,
    options: { out?: unknown } | undefined,
    also?: 'signal',
  ): Work<unknown> {
    const { out } = checkOptions(options, 'out', also);
    return this.#neighbors.alltoall(mode, buf, out);
  }

  /** Collective. A `neighborAlltoall` that sends `sendCounts[i]` elements to `destinations[i]`. */
  neighborAlltoallv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    sendCounts: ArrayLike<number>,
    options?: AlltoallvOptions<O>,
  ): Gathered<NoInfer<O>> {
    return this.perform(this.#alltoallv(Mode.blocking, buf, sendCounts, options));
  }

  /** Collective. The nonblocking `neighborAlltoallv`. */
  ineighborAlltoallv<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    sendCounts: ArrayLike<number>,
    options?: AlltoallvOptions<O> & SignalOption,
  ): MpiRequest<Gathered<NoInfer<O>>> {
    return this.launch(this.#alltoallv(Mode.nonblocking, buf, sendCounts, options, 'signal'), options);
  }

  /** Collective. The persistent `neighborAlltoallv`. */
  neighborAlltoallvInit<B extends MpiBuffer, O extends OutFor<B> = B>(
    buf: B,
    sendCounts: ArrayLike<number>,
    options: FixedAlltoallvOptions<O>,
  ): PersistentRequest<Gathered<NoInfer<O>>> {
    return this.prepare(this.#alltoallv(persistentMode(), buf, sendCounts, options), buf);
  }

  #alltoallv(
    mode: Mode,
    buf: unknown,
    sendCounts: unknown,
    options: AlltoallvOptions<unknown> | undefined,
    also?: 'signal',
  ): Work<unknown> {
    const sides = bothSides(sendCounts, options, also);
    return this.#neighbors.alltoallv(mode, buf, sides);
  }

  /** Collective. Sends `sendBufs[i]` to `destinations[i]`, and fills `recvBufs[i]` from `sources[i]`. Returns `recvBufs`. */
  neighborAlltoallw<L extends BufferList>(sendBufs: BufferList, recvBufs: L): L {
    return this.perform(this.#neighbors.alltoallw(Mode.blocking, sendBufs, recvBufs));
  }

  /** Collective. The nonblocking `neighborAlltoallw`. */
  ineighborAlltoallw<L extends BufferList>(
    sendBufs: BufferList,
    recvBufs: L,
    options?: SignalOption,
  ): MpiRequest<L> {
    return this.launch(
      this.#neighbors.alltoallw(Mode.nonblocking, sendBufs, recvBufs),
      checkOptions(options, 'signal'),
    );
  }

  /** Collective. The persistent `neighborAlltoallw`. */
  neighborAlltoallwInit<L extends BufferList>(sendBufs: BufferList, recvBufs: L): PersistentRequest<L> {
    return this.prepare(this.#neighbors.alltoallw(persistentMode(), sendBufs, recvBufs));
  }
}
