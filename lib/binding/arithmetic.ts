import { addon } from './addon.js';

/** The steps of native/kernels/arithmetic.cc, in its order. */
export const STEP_NAMES = [
  // register, array, offset. `stream` is a `store` that passes the cache by. Either comes last.
  ...(['load', 'store', 'stream'] as const),
  // register
  'sum',
  // register, unused, value. No other step may write a constant's register. `index` counts up from its value.
  ...(['constant', 'index'] as const),
  // register, and those of the operands
  ...([
    'add',
    'sub',
    'mul',
    'div',
    'minimum',
    'maximum',
    'neg',
    'abs',
    'sqrt',
    'floor',
    'ceil',
    'fround',
  ] as const),
  // Stops the run unless the first operand lies from the second up to 2^53, where integers are exact.
  'exact',
] as const;

export type StepName = (typeof STEP_NAMES)[number];
export type Step = [name: StepName, register: number, first: number, second: number];

export const MAX_REGISTERS = 32;
export const MAX_STEPS = 128;

const HEADER = 2;
const FIELDS = 4;

const native = addon as { runArithmetic(code: Float64Array, ...arrays: unknown[]): void };

/** Float64 operations that run over whole arrays with vector instructions. */
export class ArithmeticCode {
  readonly #code: Float64Array;

  constructor(steps: readonly Step[]) {
    this.#code = new Float64Array(new ArrayBuffer(8 * (HEADER + FIELDS * steps.length)));
    this.#code.set(
      steps.flatMap(([name, ...fields]) => [STEP_NAMES.indexOf(name), ...fields]),
      HEADER,
    );
  }

  /** Sets the offset or value of a step. */
  set(step: number, value: number): void {
    this.#code[HEADER + FIELDS * step + 3] = value;
  }

  /** Runs over `count` elements. Returns how many were done before results that do not fit their array. */
  run(count: number, arrays: readonly unknown[]): number {
    this.#code[0] = count;
    native.runArithmetic(this.#code, ...arrays);
    return this.#code[0] | 0;
  }

  /** What the `sum` step of the last run came to. */
  get sum(): number {
    return this.#code[1];
  }
}
