// The fused vector updates of the conjugate gradient method. Below, z is `scaling` times r, or else r.
import { ArrayLoop } from '../../codegen/array-loop.js';
import { unrolledLoop } from '../../codegen/unrolled-loop.js';
import type { Workspace } from './operator.js';

/** Short calls have V8 optimize a loop as a whole, and early. They also keep the error of a sum small. */
const PIECE = 4096;
const LANES = 8;

type Loop = (arrays: unknown[], begin: number, end: number, factors: Float64Array, out: Float64Array) => void;

/** Each step's loop over `array0` … `array2`, which are r, p and q, and the scaling in `array3`. */
const STEPS = {
  residual: (isScaled: boolean) => ({
    before: 'let rr0 = 0, rr1 = 0, rz0 = 0, rz1 = 0;',
    each: (lane: number) => `const r = array0[at] - alpha * array2[at], square = r * r;
      array0[at] = r;
      rr${lane % 2} += square;
      ${isScaled ? `rz${lane % 2} += square * array3[at];` : ''}`,
    after: `out[0] += rr0 + rr1; out[1] += ${isScaled ? 'rz0 + rz1' : 'rr0 + rr1'};`,
  }),
  direction: (isScaled: boolean) => ({
    before: 'const beta = factors[1];',
    each: () => `const p = array1[at];
      array1[at] = array0[at] ${isScaled ? '* array3[at]' : ''} + beta * p;
      out[at] += alpha * p;`,
    after: '',
  }),
};

/** Passed in an array, alpha and beta have one representation, whole or not. */
const factors = new Float64Array(2);

function stepOf(name: keyof typeof STEPS, { r, p, q, scaling }: Workspace) {
  const arrays = [r, p, q, scaling];
  const { length } = r;
  const [isScaled, isSmall] = [scaling !== undefined, length < 2 ** 30];
  const loop = ArrayLoop.of<Loop>(`step ${name} ${isScaled} ${isSmall}`, () => {
    const { before, each, after } = STEPS[name](isScaled);
    const body = `const alpha = factors[0]; ${before} ${unrolledLoop(LANES, each, isSmall)} ${after}`;
    return { arrayCount: arrays.length, parameters: 'begin, end, factors, out', body, isLight: true };
  });
  return (out: Float64Array) => {
    const run = loop.over(arrays, length, r);
    for (let at = 0; at < length; at += PIECE) run(arrays, at, Math.min(at + PIECE, length), factors, out);
  };
}

/** The steps on a workspace and this rank's part `x` of the solution. Local. */
export function updatesOf(work: Workspace, x: Float64Array) {
  const residual = stepOf('residual', work);
  const direction = stepOf('direction', work);
  return {
    /** r -= alpha·q. Leaves r·r and r·z in `sums`. */
    stepResidual(alpha: number, sums: Float64Array): void {
      factors[0] = alpha;
      sums[0] = sums[1] = 0;
      residual(sums);
    },
    /** x += alpha·p, and then p = z + beta·p. */
    stepDirection(alpha: number, beta: number): void {
      factors[0] = alpha;
      factors[1] = beta;
      direction(x);
    },
  };
}
