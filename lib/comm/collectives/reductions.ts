// reduce, allreduce, scan and exscan.
import { Collective } from '../../binding/collectives.js';
import { INT_MAX } from '../../binding/constants.js';
import type { Datatype } from '../../datatype/datatype.js';
import { checkScalarResult, type Reducer, reducerFor, scalarReducerFor } from '../../datatype/op.js';
import { copyAs, fillIdentity, operandTypeOf, roomFor, viewAs } from '../../datatype/operands.js';
import { NO_REGION, type Region, regionOf } from '../../datatype/region.js';
import { closeCell, isScalar, openCell, type Scalar } from '../../datatype/scalar.js';
import { invalid } from '../../runtime/arguments.js';
import { isOperation, type Steps, type Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { outputOf } from './buffers.js';
import { inParts } from './large.js';
import { nothing, Plan, received, sentScalar } from './plan.js';

type Finish = (plan: Plan<unknown>) => unknown;

/** The result of a reduction of scalars. */
export const scalarResult: Finish = (plan) => checkScalarResult(closeCell(plan.recv), plan.reducer);

/** MPI leaves the first rank's exscan undefined. A function has no known identity. */
function withIdentity(finish: Finish): Finish {
  return (plan) => {
    const { name } = plan.reducer;
    if (name === undefined) return undefined;
    fillIdentity(plan.recv, name);
    return finish(plan);
  };
}

const scalarIdentity = withIdentity(scalarResult);
const bufferIdentity = withIdentity(received);

function scalarReduction(
  context: Context,
  kind: Collective,
  x: Scalar,
  op: unknown,
  root: number,
): Plan<unknown> {
  const cell = openCell(x, 'x');
  const reducer = scalarReducerFor(op, x, cell.type);
  if (kind === Collective.reduce && context.rank !== root) {
    return new Plan(context, kind, cell, NO_REGION, root, sentScalar).reducing(reducer);
  }
  const finish = kind === Collective.exscan && context.rank === 0 ? scalarIdentity : scalarResult;
  return new Plan(context, kind, cell, cell, root, finish).reducing(reducer);
}

/** One call on arrays of operands. Off the root of a reduce, `output` is NO_REGION. */
export function arrayReduction(
  context: Context,
  kind: Collective,
  input: Region,
  output: Region,
  reducer: Reducer,
  root: number,
): Plan<unknown> {
  const first = kind === Collective.exscan && context.rank === 0;
  const finish = output === NO_REGION ? nothing : first ? bufferIdentity : received;
  // MPICH 4.0 crashes when it reduces in place to a root other than 0.
  const operand = output === input && root !== 0 ? input.clone() : input;
  return new Plan(context, kind, operand, output, root, finish).reducing(reducer);
}

/** Runs `reduce` on the two as arrays of `operand`, through copies where they are laid out otherwise. */
export function* asOperands(
  operand: Datatype,
  input: Region,
  output: Region,
  reduce: (from: Region, to: Region) => Work<unknown>,
): Steps<unknown> {
  const direct = output === NO_REGION ? output : viewAs(output, operand);
  const usable = output === input ? direct : input.overlaps(output) ? undefined : viewAs(input, operand);
  const from = usable ?? copyAs(input, operand);
  // A copy of the input can take the result, in place.
  const isReused = usable === undefined && direct === undefined && output.size === input.size;
  const to = output === input || isReused ? from : (direct ?? roomFor(output, operand));
  const work = reduce(from, to);
  if ((isOperation(work) ? yield work : yield* work) === undefined) return undefined;
  if (direct === undefined) to.copyTo(output);
  if (usable === undefined) from.discard();
  if (direct === undefined && to !== from) to.discard();
  return output.result();
}

/** Whether MPI can take `region` as it is, in one call. */
export const isPlain = (region: Region, operand: Datatype): boolean =>
  region === NO_REGION ||
  (region.type === operand &&
    region.count <= INT_MAX &&
    (region.source === region.view || viewAs(region, operand) === region));

/** Plans a reduce, allreduce, scan or exscan of a scalar or a buffer. */
export function reduction(
  context: Context,
  kind: Collective,
  x: unknown,
  op: unknown,
  out: unknown,
  root = 0,
): Work<unknown> {
  if (!isScalar(x)) return bufferReduction(context, kind, regionOf(x, 'x'), op, out, root);
  if (out !== undefined) throw invalid('out', 'nothing, as x is a scalar,', out);
  return scalarReduction(context, kind, x, op, root);
}

function bufferReduction(
  context: Context,
  kind: Collective,
  input: Region,
  op: unknown,
  out: unknown,
  root: number,
): Work<unknown> {
  const { operand, reducer } = checkedOp(op, input.type);
  const output =
    kind === Collective.reduce && context.rank !== root ? NO_REGION : outputOf(input, out, input.count);
  const reduce = isPlain(input, operand) && isPlain(output, operand) ? arrayReduction : rearrangedReduction;
  return reduce(context, kind, input, output, reducer, root, operand);
}

/** Apart from its caller, which would otherwise allocate for this closure on every call. */
function rearrangedReduction(
  context: Context,
  kind: Collective,
  input: Region,
  output: Region,
  reducer: Reducer,
  root: number,
  operand: Datatype,
): Steps<unknown> {
  return asOperands(operand, input, output, (input, output) =>
    inParts(input, output, (from, to) => arrayReduction(context, kind, from, to, reducer, root)),
  );
}

let lastOp: { op: unknown; type: Datatype; operand: Datatype; reducer: Reducer } | undefined;

/** Checks `op` for buffers of `type`. A built-in op on numbers is kept, as the next call is likely to repeat it. */
export function checkedOp(op: unknown, type: Datatype): { operand: Datatype; reducer: Reducer } {
  if (lastOp !== undefined && lastOp.op === op && lastOp.type === type) return lastOp;
  const operand = operandTypeOf(op, type);
  const checked = { op, type, operand, reducer: reducerFor(op, operand) };
  if (typeof op === 'string' && type.isPredefined) lastOp = checked;
  return checked;
}
