import type { MpiBuffer } from '../../datatype/region.js';
import { checkOptions } from '../../runtime/options.js';
import type { MpiRequest, SignalOption } from '../../runtime/request.js';
import type { Work } from '../../runtime/steps.js';
import { BlockwisePlan, type BufferList } from './alltoallw.js';
import { bothSides } from './block-call.js';
import type { AlltoallvOptions, BlockOptions, Gathered, OutFor, OutOption, RootOption } from './options.js';
import { RegularCalls } from './regular-calls.js';
import { alltoallv } from './varying.js';

/** The collectives whose blocks differ in length. On an intercommunicator, each list has an entry for each remote rank. */
export abstract class VaryingCalls<Absent> extends RegularCalls<Absent> {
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
    return this.launch(this.#gatherv(buf, options, 'signal'), options);
  }

  #gatherv(
    buf: unknown,
    options?: RootOption & BlockOptions & OutOption<unknown>,
    also?: 'signal',
  ): Work<unknown> {
    const { root, counts, displacements, out } = checkOptions(
      options,
      'root',
      'counts',
      'displacements',
      'out',
      also,
    );
    return this.planners.gatherv(
      this.context,
      buf,
      { counts, displacements, out },
      this.planners.checkRoot(this.context, root),
    );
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
    return this.launch(this.#allgatherv(buf, options, 'signal'), options);
  }

  #allgatherv(buf: unknown, options?: BlockOptions & OutOption<unknown>, also?: 'signal'): Work<unknown> {
    const { counts, displacements, out } = checkOptions(options, 'counts', 'displacements', 'out', also);
    return this.planners.gatherv(this.context, buf, { counts, displacements, out });
  }

  /** Collective. A `scatter` of any lengths. The root gives `counts`. */
  scatterv<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B | Absent,
    options?: RootOption & BlockOptions,
  ): B | Exclude<Absent, null> {
    return this.perform(this.#scatterv(buf, out, options));
  }

  /** Collective. The nonblocking `scatterv`. */
  iscatterv<B extends MpiBuffer>(
    buf: OutFor<NoInfer<B>> | null | undefined,
    out: B | Absent,
    options?: RootOption & BlockOptions & SignalOption,
  ): MpiRequest<B | Exclude<Absent, null>> {
    return this.launch(this.#scatterv(buf, out, options, 'signal'), options);
  }

  #scatterv(buf: unknown, out: unknown, options?: RootOption & BlockOptions, also?: 'signal'): Work<unknown> {
    const { root, counts, displacements } = checkOptions(options, 'root', 'counts', 'displacements', also);
    return this.planners.scatterv(
      this.context,
      buf,
      { counts, displacements, out },
      this.planners.checkRoot(this.context, root),
    );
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
    return this.launch(this.#alltoallv(buf, sendCounts, options, 'signal'), options);
  }

  #alltoallv(
    buf: unknown,
    sendCounts: ArrayLike<number>,
    options?: AlltoallvOptions<unknown>,
    also?: 'signal',
  ): Work<unknown> {
    const sides = bothSides(sendCounts, options, also);
    return alltoallv(this.context, buf, sides);
  }

  /** Collective. Sends `sendBufs[i]` to rank `i`, and fills `recvBufs[i]` from it. Each has its own type. Returns `recvBufs`. */
  alltoallw<L extends BufferList>(sendBufs: BufferList, recvBufs: L): L {
    return this.perform(new BlockwisePlan(this.context, sendBufs, recvBufs));
  }

  /** Collective. The nonblocking `alltoallw`. */
  ialltoallw<L extends BufferList>(sendBufs: BufferList, recvBufs: L, options?: SignalOption): MpiRequest<L> {
    return this.launch(new BlockwisePlan(this.context, sendBufs, recvBufs), checkOptions(options, 'signal'));
  }
}
