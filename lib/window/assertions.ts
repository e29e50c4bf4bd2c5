import { ASSERTIONS } from '../binding/one-sided.js';
import { outOfRange } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';

/** A promise to MPI, which may then skip some synchronization. Each stands for the `MPI_MODE_` of its name. */
export type Assertion = keyof typeof ASSERTIONS;

/** Taken by the calls that open an epoch. */
export interface AssertOption {
  assert?: Assertion | readonly Assertion[];
}

/** Checks the options of a call that opens an epoch, and returns the bits of its assertions. @internal */
export function checkAssertions(options: AssertOption | undefined, ...allowed: Assertion[]): number {
  const { assert } = checkOptions(options, 'assert');
  if (assert === undefined) return 0;
  let bits = 0;
  for (const name of Array.isArray(assert) ? assert : [assert]) {
    if (!allowed.includes(name)) throw outOfRange('assert', `any of ${allowed.join(', ')}`, name);
    bits |= ASSERTIONS[name as Assertion];
  }
  return bits;
}
