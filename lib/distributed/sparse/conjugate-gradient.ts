import { badNumber, checkFunction, checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import type { AnyElements } from '../elements.js';
import { checkView } from '../lazy-view.js';
import type { Team } from '../team.js';
import type { DistributedVector } from '../vector.js';
import type { View } from '../view.js';
import { SparseMatrix } from './matrix.js';
import { checkOperand, liesOn, Scratch } from './operands.js';
import { type LinearOperator, workspaceOfFunction, workspaceOfRows } from './operator.js';
import { updatesOf } from './updates.js';

/** The options of `conjugateGradient`. */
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

/** What `conjugateGradient` returns. */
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
  const isJacobi = preconditioner === 'jacobi';
  team.expectAlike(`${tolerance} ${maxIterations} ${+isJacobi}`);
  const work = rows && workspaceOfRows(team, rows, (A as SparseMatrix).rowRegion.count, isJacobi);
  return { work, tolerance, maxIterations, initial, onIteration };
}

/** A power of two by which no square of an element of `b` overflows or vanishes. Collective. */
function scaleOf(b: DistributedVector): number {
  const largest = b.length === 0 ? 0 : Math.max(b.max(), -b.min());
  const exponent = Math.round(Math.log2(largest));
  return Math.abs(exponent) < Infinity && Math.abs(exponent) > 64
    ? 2 ** Math.max(Math.min(-exponent, 1000), -1000)
    : 1;
}

function multiplyBy(factor: number, elements: Float64Array): void {
  if (factor !== 1) for (let i = 0; i < elements.length; i++) elements[i] *= factor;
}

/** Within these, the square of a norm has lost nothing to overflow or underflow, nor will those of residuals. */
const LEAST_NORM = 2 ** -64;
const MOST_NORM = 2 ** 64;

const ownSums = new Float64Array(2);

function solve(
  team: Team,
  scratch: Scratch,
  A: unknown,
  given: View<AnyElements>,
  settings: Settings,
): Solution {
  const { tolerance, maxIterations, initial, onIteration } = settings;
  // A function gets vectors that lie as b does, with its halos.
  const vector = () => scratch.vector(given.length, settings.work ? undefined : given);
  const x = vector();
  const b = liesOn(given, x.store.region()) ? (given as DistributedVector) : vector().assign(given);
  const work = settings.work ?? workspaceOfFunction(team, A as LinearOperator, vector);
  const { r, p, scaling, multiply } = work;
  const solution = x.local;
  const { stepResidual, stepDirection } = updatesOf(work, solution);

  const sums = new Float64Array(2);
  const intoSums = { out: sums };
  let [scale, norm] = [1, 1];
  let hasFailed = false;
  /** Returns the relative residual, and leaves r·z in `sums[1]`. */
  const updateResidual = (alpha: number) => {
    stepResidual(alpha, ownSums);
    // A NaN makes every rank break down, and so meet and learn of the callback's error.
    if (hasFailed) ownSums[0] = NaN;
    if (scaling) team.comm.allreduce(ownSums, 'sum', intoSums);
    else sums[0] = sums[1] = team.comm.allreduce(ownSums[0], 'sum');
    return Math.sqrt(sums[0]) / norm;
  };
  const residualFrom = (alpha: number) => {
    r.set(b.local);
    multiplyBy(scale, r);
    return updateResidual(alpha);
  };
  const recomputeResidual = () => {
    p.set(solution);
    multiply();
    return residualFrom(1);
  };

  let length = residualFrom(0);
  if (!(length > LEAST_NORM && length < MOST_NORM)) {
    scale = scaleOf(b);
    length = residualFrom(0);
  }
  if (initial) multiplyBy(scale, x.assign(initial).local);
  if (length === 0) {
    // Zero solves it, unless the matrix or the guess holds a number that is not finite.
    multiplyBy(0, solution);
    const converged = recomputeResidual() === 0;
    const reason = converged ? 'converged' : 'breakdown';
    return { x: scratch.keep(x.fill(0)), iterations: 0, residual: converged ? 0 : NaN, converged, reason };
  }
  norm = length;

  let iterations = 0;
  const report = (callback: NonNullable<typeof onIteration>, estimate: number) =>
    team.attempt(() => {
      callback(iterations, estimate);
      return true;
    });
  /** Iterates from the residual in r until its running estimate is within the tolerance. False at a breakdown. */
  const iterate = (): boolean => {
    stepDirection(0, 0);
    for (let rz = sums[1], sign = 0; iterations < maxIterations; rz = sums[1]) {
      const curvature = multiply();
      const alpha = rz / curvature;
      sign ||= Math.sign(curvature);
      if (!Number.isFinite(alpha) || alpha === 0 || Math.sign(curvature) !== sign) return false;
      const estimate = updateResidual(alpha);
      if (!Number.isFinite(estimate)) return false;
      stepDirection(alpha, sums[1] / rz);
      iterations++;
      if (onIteration) hasFailed = !report(onIteration, estimate);
      if (estimate <= Math.max(tolerance, LEAST_ESTIMATE)) break;
    }
    return true;
  };

  // Rounding makes the estimate drift from the true residual, so each run is checked and, if need be, restarted.
  let residual = initial ? recomputeResidual() : length / norm;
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
  return Scratch.during(team, (scratch) => solve(team, scratch, A, b, settings));
}
