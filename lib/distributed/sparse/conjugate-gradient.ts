import { sparseKernels } from '../../binding/sparse.js';
import { badNumber, checkFunction, checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import type { AnyElements } from '../elements.js';
import { checkView } from '../lazy-view.js';
import type { Team } from '../team.js';
import type { DistributedVector } from '../vector.js';
import type { View } from '../view.js';
import { SparseMatrix } from './matrix.js';
import { checkOperand, Scratch } from './operands.js';
import { type LinearOperator, type Product, productOfFunction, productOfRows } from './operator.js';

export interface SolverOptions {
  /** The relative residual to reach. The default is 1e-8. */
  tolerance?: number;
  /** The default is ten times the number of unknowns. */
  maxIterations?: number;
  /** The default is `'jacobi'` for a matrix. A function has no diagonal, and so takes only `'none'`. */
  preconditioner?: 'jacobi' | 'none';
  /** The first guess, which stays as it is. The default is zero. */
  initial?: View<AnyElements>;
  /** Called after each iteration, counted from 1, on the ranks that pass it. It may make no collective call. */
  onIteration?: (iteration: number, residual: number) => void;
}

export interface Solution {
  /** A new vector. After a breakdown it holds the last step before it. */
  x: DistributedVector;
  iterations: number;
  /** ‖b − A·x‖ / ‖b‖, computed from `x`. */
  residual: number;
  /** Whether `residual` is within the tolerance. */
  converged: boolean;
  /** `'breakdown'`: A is not definite, or a number is not finite. `'stagnation'`: rounding allows no better. */
  reason: 'converged' | 'maxIterations' | 'breakdown' | 'stagnation';
}

/** Far below any residual that rounding allows, and far above those whose squares vanish. */
const LEAST_ESTIMATE = 1e-50;

type Settings = ReturnType<typeof checkSettings>;

function checkSettings(team: Team, A: unknown, b: View<AnyElements>, options: SolverOptions | undefined) {
  const isMatrix = A instanceof SparseMatrix;
  if (!isMatrix && typeof A !== 'function') throw invalid('A', 'a SparseMatrix or a function', A);
  const rows = isMatrix ? A.claimSquare('A') : undefined;
  checkOperand(team, b, 'b', isMatrix ? A.shape[0] : undefined);
  const {
    tolerance = 1e-8,
    maxIterations = 10 * b.length,
    preconditioner = isMatrix ? 'jacobi' : 'none',
    initial,
    onIteration,
  } = checkOptions(options, 'tolerance', 'maxIterations', 'preconditioner', 'initial', 'onIteration');
  if (!(Number.isFinite(tolerance) && tolerance >= 0))
    throw badNumber('tolerance', 'a number of at least 0', tolerance);
  checkInteger(maxIterations, 'maxIterations');
  if (preconditioner !== 'none' && !(preconditioner === 'jacobi' && isMatrix)) {
    const expected = isMatrix ? "'jacobi' or 'none'" : "'none', since A is a function,";
    throw outOfRange('preconditioner', expected, preconditioner);
  }
  if (initial !== undefined) checkOperand(team, initial, 'initial', b.length);
  if (onIteration !== undefined) checkFunction(onIteration, 'onIteration');
  team.expectAlike(`${tolerance} ${maxIterations} ${preconditioner}`);
  return { rows, tolerance, maxIterations, isJacobi: preconditioner === 'jacobi', initial, onIteration };
}

/** A power of two by which no square of an element of `b` overflows or vanishes; 0 if all are 0. Collective. */
function scaleOf(b: DistributedVector): number {
  const largest = b.length === 0 ? 0 : Math.max(b.max(), -b.min());
  if (largest === 0) return 0;
  const exponent = Math.round(Math.log2(largest));
  return Math.abs(exponent) < Infinity && Math.abs(exponent) > 64
    ? 2 ** Math.max(Math.min(-exponent, 1000), -1000)
    : 1;
}

function multiplyBy(factor: number, elements: Float64Array): void {
  if (factor !== 1) for (let i = 0; i < elements.length; i++) elements[i] *= factor;
}

/** A zero on the diagonal is left unscaled. */
function invert(diagonal: Float64Array): Float64Array {
  for (let i = 0; i < diagonal.length; i++) diagonal[i] = diagonal[i] === 0 ? 1 : 1 / diagonal[i];
  return diagonal;
}

function solve(
  team: Team,
  scratch: Scratch,
  product: Product,
  b: View<AnyElements>,
  settings: Settings,
): Solution {
  const { rows, tolerance, maxIterations, isJacobi, initial, onIteration } = settings;
  // A function gets vectors that lie as b does, with its halos.
  const vector = () => scratch.vector(b.length, rows ? undefined : b);
  const [x, r, p, q] = [vector(), vector().assign(b), vector(), vector()];
  const scale = scaleOf(r);
  if (scale === 0)
    return { x: scratch.keep(x), iterations: 0, residual: 0, converged: true, reason: 'converged' };
  multiplyBy(scale, r.local);
  const norm = Math.sqrt(r.dot(r) as number);
  if (initial) multiplyBy(scale, x.assign(initial).local);
  const scaling = isJacobi && rows ? invert(rows.diagonal(vector().local)) : undefined;

  const [mine, sums] = [new Float64Array(2), new Float64Array(2)];
  const intoSums = { out: sums };
  /** Returns the relative residual, and leaves r·z in `sums[1]`. */
  const updateResidual = (alpha: number) => {
    sparseKernels.stepResidual(alpha, r.local, q.local, mine, scaling);
    return Math.sqrt(team.comm.allreduce(mine, 'sum', intoSums)[0]) / norm;
  };
  const stepDirection = (alpha: number, beta: number) =>
    sparseKernels.stepDirection(alpha, beta, x.local, p.local, r.local, scaling);
  const recomputeResidual = () => {
    multiplyBy(scale, r.assign(b).local);
    product(x, q);
    return updateResidual(1);
  };

  let iterations = 0;
  /** Iterates from the residual in r until its running estimate is within the tolerance. False at a breakdown. */
  const iterate = (): boolean => {
    stepDirection(0, 0);
    for (let rz = sums[1], sign = 0; iterations < maxIterations; rz = sums[1]) {
      const curvature = product(p, q);
      const alpha = rz / curvature;
      sign ||= Math.sign(curvature);
      if (!Number.isFinite(alpha) || alpha === 0 || Math.sign(curvature) !== sign) return false;
      const estimate = updateResidual(alpha);
      if (!Number.isFinite(estimate)) return false;
      stepDirection(alpha, sums[1] / rz);
      iterations++;
      if (onIteration) team.attempt(() => onIteration(iterations, estimate));
      if (estimate <= Math.max(tolerance, LEAST_ESTIMATE)) break;
    }
    return true;
  };

  // Rounding makes the estimate drift from the true residual, so each run is checked and, if need be, restarted.
  let residual = initial ? recomputeResidual() : updateResidual(0);
  let reason: Solution['reason'] | undefined = Number.isFinite(residual) ? undefined : 'breakdown';
  while (!reason && residual > tolerance && iterations < maxIterations) {
    const before = residual;
    const isSound = iterate();
    // Spreads an error of the last callback.
    team.meet();
    residual = recomputeResidual();
    if (!isSound || !Number.isFinite(residual)) reason = 'breakdown';
    else if (iterations < maxIterations && residual > before / 2) reason = 'stagnation';
  }
  // Undoing the scale can overflow.
  if (scale !== 1 && !Number.isFinite(x.assign(x.div(scale)).abs().max()))
    [residual, reason] = [NaN, 'breakdown'];
  x.sync();
  const converged = residual <= tolerance;
  return {
    x: scratch.keep(x),
    iterations,
    residual,
    converged,
    reason: converged ? 'converged' : (reason ?? 'maxIterations'),
  };
}

/** Solves A·x = b for a symmetric, definite `A` by the conjugate gradient method. Collective. */
export function conjugateGradient(
  A: SparseMatrix | LinearOperator,
  b: View<AnyElements>,
  options?: SolverOptions,
): Solution {
  const { team } = A instanceof SparseMatrix ? A : checkView(b, 'b');
  const settings = team.enter('conjugateGradient', () => checkSettings(team, A, b, options));
  const product = settings.rows
    ? productOfRows(team, settings.rows)
    : productOfFunction(team, A as LinearOperator);
  return Scratch.during(team, (scratch) => solve(team, scratch, product, b, settings));
}
