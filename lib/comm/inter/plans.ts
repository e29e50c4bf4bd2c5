// Plans the collectives between two groups, which have no form in place.
import { Collective } from '../../binding/collectives.js';
import { INT_MAX, PROC_NULL, ROOT } from '../../binding/constants.js';
import { reducerFor, scalarReducerFor } from '../../datatype/op.js';
import { copyAs, operandTypeOf, roomFor, viewAs } from '../../datatype/operands.js';
import { NO_REGION, type Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { isScalar, openCell } from '../../datatype/scalar.js';
import { badNumber, invalid, outOfRange } from '../../runtime/arguments.js';
import { isMpich4 } from '../../runtime/library.js';
import { type Steps, step, type Work } from '../../runtime/steps.js';
import { BlockLayout } from '../collectives/blocks.js';
import { apartFrom, inputOf, outputOf, separateOutput } from '../collectives/buffers.js';
import { inParts, withBlocks } from '../collectives/large.js';
import { nothing, Plan, received } from '../collectives/plan.js';
import { scalarResult } from '../collectives/reductions.js';
import type { Context } from '../context.js';

/** Checks a root, which has no default. */
export function checkRoot(context: Context, root: unknown): number {
  if (root === ROOT || root === PROC_NULL || context.isPeer(root)) return root as number;
  throw badNumber('root', `ROOT, PROC_NULL or a remote rank from 0 to ${context.peers - 1}`, root);
}

function remoteShare({ peers }: Context, region: Region, name: string): number {
  if (region.count % peers === 0) return region.count / peers;
  throw outOfRange(`the length of ${name}`, `a multiple of the ${peers} remote ranks`, region.count);
}

/** Plans a bcast. */
export function bcast(context: Context, buf: unknown, root: number): Plan<unknown> {
  const data = (root < 0 ? regionOf : writableRegionOf)(buf, 'buf');
  return new Plan(context, Collective.bcast, data, data, root, received);
}

/** Plans a nonblocking bcast. MPICH 4.0 crashes in one whose sides differ in size, so there it is a scatter of one block. */
export function ibcast(context: Context, buf: unknown, root: number): Work<unknown> {
  const whole = bcast(context, buf, root);
  if (!isMpich4()) return whole;
  const data = whole.recv;
  if (root >= 0) return new Plan(context, Collective.scatterv, NO_REGION, data, root, received);
  const toEach = (value: number): number[] => new Array(context.peers).fill(value);
  const layout = new BlockLayout(toEach(data.count), toEach(0));
  return withBlocks(
    new Plan<unknown>(context, Collective.scatterv, data, NO_REGION, root, () => data.source),
    layout,
    undefined,
  );
}

function* largeReduction(whole: Plan<unknown>): Steps<unknown> {
  yield* step(
    inParts(whole.send, whole.recv, (send, recv) =>
      whole.part({ send, recv, sendCount: send.count, recvCount: recv.count }),
    ),
  );
  return whole.result();
}

/** Plans a reduce, or without a root an allreduce. */
export function reduction(
  context: Context,
  kind: Collective,
  x: unknown,
  op: unknown,
  out: unknown,
  root?: number,
): Work<unknown> {
  const given = inputOf(x);
  const operand = isScalar(x) ? given.type : operandTypeOf(op, given.type);
  const reducer = isScalar(x) ? scalarReducerFor(op, x, operand) : reducerFor(op, operand);
  const input = viewAs(given, operand) ?? copyAs(given, operand);
  const planFor = (room: Region, finish: (plan: Plan<unknown>) => unknown): Work<unknown> => {
    const whole = new Plan(context, kind, apartFrom(room, input), room, root ?? 0, finish).reducing(reducer);
    return input.count <= INT_MAX ? whole : largeReduction(whole);
  };
  if (root !== undefined && root !== ROOT) return planFor(NO_REGION, nothing);
  if (isScalar(x)) {
    if (out !== undefined) throw invalid('out', 'nothing, as x is a scalar,', out);
    return planFor(openCell(x, 'x'), scalarResult);
  }
  const output = outputOf(given, out, given.count);
  const direct = viewAs(output, operand);
  return planFor(direct ?? roomFor(output, operand), (plan) => {
    if (direct === undefined) plan.recv.copyTo(output);
    return output.result();
  });
}

/** Plans a call that sends `share` elements to each remote rank, and receives a block from each. */
function blockwise(
  context: Context,
  kind: Collective,
  input: Region,
  share: number,
  out: unknown,
  root = 0,
): Plan<unknown> {
  const output = separateOutput(input, out) ?? input.allocate(share * context.peers);
  return new Plan(context, kind, apartFrom(output, input), output, root, received).perRank(
    share,
    remoteShare(context, output, 'out'),
  );
}

/** Plans a gather, or without a root an allgather. */
export function gather(context: Context, x: unknown, out: unknown, root?: number): Plan<unknown> {
  const kind = root === undefined ? Collective.allgather : Collective.gather;
  const input = inputOf(x);
  if (root !== undefined && root !== ROOT)
    return new Plan<unknown>(context, kind, input, NO_REGION, root, nothing);
  return blockwise(context, kind, input, input.count, out, root);
}

/** Plans an alltoall. */
export function alltoall(context: Context, buf: unknown, out: unknown): Plan<unknown> {
  const input = regionOf(buf, 'buf');
  return blockwise(context, Collective.alltoall, input, remoteShare(context, input, 'buf'), out);
}

/** Plans a scatter. */
export function scatter(context: Context, buf: unknown, out: unknown, root: number): Plan<unknown> {
  if (root >= 0)
    return new Plan(context, Collective.scatter, NO_REGION, writableRegionOf(out, 'out'), root, received);
  const input = regionOf(root === ROOT ? buf : new Uint8Array(0), 'buf');
  return new Plan<unknown>(context, Collective.scatter, input, NO_REGION, root, nothing).perRank(
    remoteShare(context, input, 'buf'),
  );
}
