// The two sides of a v-collective, on any kind of communicator.
import { Collective } from '../../binding/collectives.js';
import { basicTypes } from '../../datatype/basic.js';
import { arrayRegion, type MpiBuffer, type Region, regionOf } from '../../datatype/region.js';
import { checkIntegers } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import { isOperation, type Steps, step, type Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { BlockLayout, optionalList, receiveLayout } from './blocks.js';
import { apartFrom, separateOutput } from './buffers.js';
import { countsIn, mayOutgrowCall } from './counts.js';
import { withBlocks } from './large.js';
import type { AlltoallvOptions, Gathered } from './options.js';
import { Plan } from './plan.js';

/** The unchecked arguments that describe one side of a v-collective. */
export interface BlockArguments {
  counts?: unknown;
  displacements?: unknown;
  out?: unknown;
}

/** The same for a call with blocks on both sides. */
export interface Sides {
  readonly send: BlockArguments;
  readonly recv: BlockArguments;
}

/** What a call names its lists. */
type ListNames = { readonly counts: string; readonly displacements: string };
export const NAMES: ListNames = { counts: 'counts', displacements: 'displacements' };
export const SEND_NAMES: ListNames = { counts: 'sendCounts', displacements: 'sendDisplacements' };
export const RECV_NAMES: ListNames = { counts: 'recvCounts', displacements: 'recvDisplacements' };

/** Reads the arguments of an alltoallv of any kind. `also` is one more option that it takes. */
export function bothSides(
  sendCounts: unknown,
  options: AlltoallvOptions<unknown> | undefined,
  also?: 'signal',
): Sides {
  const given = checkOptions(options, 'recvCounts', 'sendDisplacements', 'recvDisplacements', 'out', also);
  return {
    send: { counts: sendCounts, displacements: given.sendDisplacements, out: undefined },
    recv: { counts: given.recvCounts, displacements: given.recvDisplacements, out: given.out },
  };
}

/** Checks the lists of a side that sends `blocks` blocks. */
export function sendLayout(given: BlockArguments, names: ListNames, blocks: number): BlockLayout {
  return new BlockLayout(
    checkIntegers(given.counts, names.counts, blocks),
    optionalList(given.displacements, names.displacements, blocks),
  );
}

/** Checks a buffer from which the blocks of `layout` are sent. */
export function inputFor(layout: BlockLayout, buf: unknown): Region {
  const input = regionOf(buf, 'buf');
  layout.assertFits(input.count, 'buf');
  return input;
}

const gathered = (plan: Plan<unknown>): Gathered<MpiBuffer> => ({
  data: plan.recv.result(),
  counts: plan.counts as number[],
});

/** A v-collective on a rank that receives blocks, whose counts it may have yet to learn. */
export class BlockCall {
  declare readonly counts: number[] | undefined;
  declare readonly displacements: number[] | undefined;
  /** The user's memory for the blocks. `input` itself makes the call in place. */
  declare output: Region | undefined;
  /** The blocks of `input`, unless it is sent whole. */
  declare sending: BlockLayout | undefined;
  /** The order in which MPI is given the receive blocks, unless it is their own. */
  declare order: readonly number[] | undefined;
  declare root: number;
  declare private readonly context: Context;
  declare private readonly kind: Collective;
  declare private readonly input: Region;
  declare private isInPlace: boolean;

  /** Checks the arguments for `blocks` blocks. */
  constructor(
    context: Context,
    kind: Collective,
    input: Region,
    given: BlockArguments,
    names: ListNames,
    blocks: number,
  ) {
    this.counts = optionalList(given.counts, names.counts, blocks);
    this.displacements = optionalList(given.displacements, names.displacements, blocks);
    this.output = separateOutput(input, given.out);
    this.sending = undefined;
    this.order = undefined;
    this.root = 0;
    this.context = context;
    this.kind = kind;
    this.input = input;
    this.isInPlace = false;
  }

  /** Has the blocks arrive in the input, which holds this rank's own. */
  inPlace(): void {
    this.output = this.input;
    this.isInPlace = true;
  }

  /** Plans the call with the counts that were given. `sent` may be a rearranged copy of the input. */
  withCounts(counts: number[], isOutgrown = false, sent = this.input): Work<unknown> {
    const layout = receiveLayout(counts, this.displacements);
    if (this.output !== undefined) layout.assertFits(this.output.count, 'out');
    return this.plan(sent, layout, this.output ?? this.input.allocateResult(layout.end), isOutgrown);
  }

  /** Learns the counts from `counting`, then moves the data. */
  *afterCounting(counting: Plan<unknown>, sent = this.input): Steps<unknown> {
    yield counting;
    const heard = counting.recv;
    let work: Work<unknown>;
    try {
      work = this.withCounts(countsIn(heard, this.output ?? this.input), this.isOutgrown(heard), sent);
    } catch (error) {
      // The other ranks are past the point of no return. Taking part keeps the communicator in step.
      yield* step(this.intoNothing(heard, sent));
      throw error;
    }
    const result = isOperation(work) ? yield work : yield* work;
    if (sent !== this.input) sent.discard();
    return result;
  }

  /** Between two groups and among neighbours a rank hears only some others, so all keep to the v-call. */
  private isOutgrown(heard: Region): boolean {
    return !this.context.isInter && this.kind < Collective.neighborAllgather && mayOutgrowCall(heard);
  }

  private intoNothing(heard: Region, sent: Region): Work<unknown> {
    const bytes = arrayRegion(basicTypes.byte, 0);
    const like = countsIn(heard, bytes).every((size) => size % this.input.type.size === 0)
      ? this.input
      : bytes;
    const layout = new BlockLayout(countsIn(heard, like));
    return this.plan(sent, layout, like.allocateResult(layout.end), this.isOutgrown(heard));
  }

  private plan(sent: Region, layout: BlockLayout, into: Region, isOutgrown: boolean): Work<unknown> {
    const send = this.isInPlace ? sent : apartFrom(into, sent);
    const plan = new Plan<unknown>(this.context, this.kind, send, into, this.root, gathered);
    plan.counts = layout.counts;
    return withBlocks(plan, this.sending, layout.reordered(this.order), isOutgrown);
  }
}
