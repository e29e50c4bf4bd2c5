// Plans the neighbour collectives.
import { Collective } from '../../binding/collectives.js';
import type { Mode } from '../../binding/constants.js';
import type { TopologyKind } from '../../binding/topologies.js';
import { type Region, regionOf } from '../../datatype/region.js';
import { outOfRange } from '../../runtime/arguments.js';
import type { Work } from '../../runtime/steps.js';
import { BlockwisePlan } from '../collectives/alltoallw.js';
import { BlockLayout } from '../collectives/blocks.js';
import {
  announcement,
  type BlockArguments,
  checkBlocks,
  gathered,
  NAMES,
  RECV_NAMES,
  SEND_NAMES,
  separateOutput,
  withAnyCounts,
} from '../collectives/counts.js';
import { withBlocks } from '../collectives/large.js';
import { apartFrom, assertLength, countIn, inputOf, Plan, received } from '../collectives/plan.js';
import type { Context } from '../context.js';
import { arrivalOf, type Exchange, receiveOrder } from './arrival.js';

function reordered(layout: BlockLayout, order: readonly number[] | undefined): BlockLayout {
  if (order === undefined) return layout;
  return new BlockLayout(
    order.map((place) => layout.list[place]),
    order.map((place) => layout.starts[place]),
  );
}

const equalBlocks = (blocks: number, share: number): BlockLayout =>
  new BlockLayout(new Array(blocks).fill(share));

/** One rank's neighbours in a topology. */
export class Neighborhood {
  private readonly context: Context;
  private readonly topology: TopologyKind;
  private readonly sources: readonly number[];
  private readonly incoming: number;
  private readonly outgoing: number;
  private readonly orders: Record<Exchange, ({ order: number[] | undefined } | undefined)[]> = {
    alltoall: [],
    alltoallv: [],
    alltoallw: [],
  };
  private readonly needsBlocks: (boolean | undefined)[] = [];

  constructor(context: Context, topology: TopologyKind, sources: readonly number[], outgoing: number) {
    this.context = context;
    this.topology = topology;
    this.sources = sources;
    this.incoming = sources.length;
    this.outgoing = outgoing;
    context.degree = Math.max(this.incoming, outgoing);
  }

  private order(exchange: Exchange, mode: Mode): number[] | undefined {
    const known = this.orders[exchange];
    known[mode] ??= { order: receiveOrder(this.topology, this.sources, exchange, mode) };
    return known[mode].order;
  }

  /** Whether an alltoall must run as an alltoallv, whose blocks can be reordered. The same on every rank. */
  private alltoallNeedsBlocks(mode: Mode): boolean {
    // Every rank of a grid has the same repeats. In a graph, a rank cannot know whether another has any.
    this.needsBlocks[mode] ??=
      this.topology === 'cartesian'
        ? this.order('alltoall', mode) !== undefined
        : arrivalOf('graph', 'alltoall', mode) !== 'standard';
    return this.needsBlocks[mode];
  }

  private plan(
    kind: Collective,
    input: Region,
    output: Region,
    finish: (plan: Plan<unknown>) => unknown,
  ): Plan<unknown> {
    return new Plan(this.context, kind, apartFrom(output, input), output, 0, finish);
  }

  /** The memory for `share` elements from each source. */
  private room(input: Region, output: Region | undefined, share: number): Region {
    if (output === undefined) return input.allocateResult(share * this.incoming);
    assertLength(output, countIn(output, input, share, 'out') * this.incoming, 'out');
    return output;
  }

  allgather(x: unknown, out: unknown): Plan<unknown> {
    const input = inputOf(x);
    const output = this.room(input, separateOutput(input, out), input.count);
    return this.plan(Collective.neighborAllgather, input, output, received).perRank(
      input.count,
      countIn(output, input, input.count, 'out'),
    );
  }

  alltoall(mode: Mode, buf: unknown, out: unknown): Work<unknown> {
    const { incoming, outgoing } = this;
    const input = regionOf(buf, 'buf');
    const given = separateOutput(input, out);
    const share = this.shareOf(input, given);
    const output = this.room(input, given, share);
    const arriving = countIn(output, input, share, 'out');
    if (!this.alltoallNeedsBlocks(mode))
      return this.plan(Collective.neighborAlltoall, input, output, received).perRank(share, arriving);
    return withBlocks(
      this.plan(Collective.neighborAlltoallv, input, output, received),
      equalBlocks(outgoing, share),
      reordered(equalBlocks(incoming, arriving), this.order('alltoallv', mode)),
    );
  }

  private shareOf(input: Region, output: Region | undefined): number {
    const { incoming, outgoing } = this;
    if (outgoing > 0) {
      if (input.count % outgoing === 0) return input.count / outgoing;
      throw outOfRange('the length of buf', `a multiple of the ${outgoing} destinations`, input.count);
    }
    if (incoming === 0) return 0;
    if (output === undefined)
      throw new TypeError(
        'Expected a buffer for out, whose length gives that of a block on a rank without destinations, but received none',
      );
    if (output.count % incoming === 0) return countIn(input, output, output.count / incoming, 'buf');
    throw outOfRange('the length of out', `a multiple of the ${incoming} sources`, output.count);
  }

  allgatherv(buf: unknown, given: BlockArguments): Work<unknown> {
    const input = regionOf(buf, 'buf');
    return withAnyCounts(
      this.incoming,
      input,
      given,
      NAMES,
      () => this.allgather(announcement(input, [input.count]), undefined),
      (layout, into) =>
        withBlocks(
          this.plan(Collective.neighborAllgatherv, input, into, gathered(layout)),
          undefined,
          layout,
        ),
    );
  }

  alltoallv(mode: Mode, buf: unknown, send: BlockArguments, recv: BlockArguments): Work<unknown> {
    const order = this.order('alltoallv', mode);
    const [input, sending] = checkBlocks(buf, send, SEND_NAMES, this.outgoing);
    // Two numbers for each neighbour never need more than one call.
    const counting = () =>
      this.alltoall(
        mode,
        announcement(input, sending.list),
        new Float64Array(2 * this.incoming),
      ) as Plan<unknown>;
    return withAnyCounts(this.incoming, input, recv, RECV_NAMES, counting, (layout, into) =>
      withBlocks(
        this.plan(Collective.neighborAlltoallv, input, into, gathered(layout)),
        sending,
        reordered(layout, order),
      ),
    );
  }

  alltoallw(mode: Mode, sendBufs: unknown, recvBufs: unknown): BlockwisePlan {
    const shape = {
      sources: this.incoming,
      destinations: this.outgoing,
      order: this.order('alltoallw', mode),
    };
    return new BlockwisePlan(this.context, sendBufs, recvBufs, shape);
  }
}
