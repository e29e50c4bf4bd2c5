// Plans the neighbour collectives.
import { Collective } from '../../binding/collectives.js';
import type { Mode } from '../../binding/constants.js';
import type { TopologyKind } from '../../binding/topologies.js';
import { type Region, regionOf } from '../../datatype/region.js';
import { outOfRange } from '../../runtime/arguments.js';
import type { Work } from '../../runtime/steps.js';
import { BlockwisePlan } from '../collectives/alltoallw.js';
import {
  type BlockArguments,
  BlockCall,
  inputFor,
  NAMES,
  RECV_NAMES,
  SEND_NAMES,
  type Sides,
  sendLayout,
} from '../collectives/block-call.js';
import { BlockLayout } from '../collectives/blocks.js';
import { apartFrom, assertLength, countIn, inputOf, separateOutput } from '../collectives/buffers.js';
import { announcement, countingBy, PER_BLOCK, roomToListen } from '../collectives/counts.js';
import { withBlocks } from '../collectives/large.js';
import { Plan, received } from '../collectives/plan.js';
import type { Context } from '../context.js';
import { arrivalOf, type Exchange, receiveOrder } from './arrival.js';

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

  private plan(kind: Collective, input: Region, output: Region): Plan<unknown> {
    return new Plan(this.context, kind, apartFrom(output, input), output, 0, received);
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
    return this.plan(Collective.neighborAllgather, input, output).perRank(
      input.count,
      countIn(output, input, input.count, 'out'),
    );
  }

  alltoall(mode: Mode, buf: unknown, out: unknown): Work<unknown> {
    const input = regionOf(buf, 'buf');
    const given = separateOutput(input, out);
    const share = this.shareOf(input, given);
    const output = this.room(input, given, share);
    return this.inEqualBlocks(mode, input, share, output, countIn(output, input, share, 'out'));
  }

  private inEqualBlocks(
    mode: Mode,
    input: Region,
    share: number,
    output: Region,
    arriving: number,
  ): Work<unknown> {
    if (!this.alltoallNeedsBlocks(mode))
      return this.plan(Collective.neighborAlltoall, input, output).perRank(share, arriving);
    return withBlocks(
      this.plan(Collective.neighborAlltoallv, input, output),
      equalBlocks(this.outgoing, share),
      equalBlocks(this.incoming, arriving).reordered(this.order('alltoallv', mode)),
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
    const { context, incoming } = this;
    const call = new BlockCall(context, Collective.neighborAllgatherv, input, given, NAMES, incoming);
    if (call.counts !== undefined) return call.withCounts(call.counts);
    return call.afterCounting(
      countingBy(context, Collective.neighborAllgather, announcement(input, [input.count]), incoming),
    );
  }

  alltoallv(mode: Mode, buf: unknown, { send, recv }: Sides): Work<unknown> {
    const { context, incoming } = this;
    const order = this.order('alltoallv', mode);
    const sending = sendLayout(send, SEND_NAMES, this.outgoing);
    const input = inputFor(sending, buf);
    const call = new BlockCall(context, Collective.neighborAlltoallv, input, recv, RECV_NAMES, incoming);
    call.sending = sending;
    call.order = order;
    if (call.counts !== undefined) return call.withCounts(call.counts);
    const told = announcement(input, sending.counts);
    // Two numbers for each neighbour never need more than one call.
    return call.afterCounting(
      this.inEqualBlocks(mode, told, PER_BLOCK, roomToListen(incoming), PER_BLOCK) as Plan<unknown>,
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
