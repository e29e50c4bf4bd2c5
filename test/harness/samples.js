// Property tests for ranks that must stay in step: the same samples everywhere, and no shrinking.
import fc from 'fast-check';

const SEED = Number(process.env.MPI4NODE_TEST_SEED ?? 1);

/** `runs` values of a fast-check arbitrary, the same on every rank. */
export const samples = (arbitrary, { runs = 50, seed = SEED } = {}) =>
  fc.sample(arbitrary, { numRuns: runs, seed });

/** Calls `check(value, index)` for each sample, and names the one that fails. Await it if `check` is async. */
export function forAll(arbitrary, check, options = {}) {
  const values = samples(arbitrary, options);
  const blame = (index, cause) => {
    const sample = fc.stringify(values[index]).slice(0, 2000);
    throw new Error(`Sample ${index} of seed ${options.seed ?? SEED} failed: ${sample}`, { cause });
  };
  const checkFrom = (first) => {
    for (let index = first; index < values.length; index++) {
      try {
        const result = check(values[index], index);
        if (result === false) throw new Error('The check returned false');
        if (typeof result?.then === 'function') return resume(result, index);
      } catch (error) {
        blame(index, error);
      }
    }
  };
  const resume = async (pending, index) => {
    try {
      if ((await pending) === false) throw new Error('The check returned false');
    } catch (error) {
      blame(index, error);
    }
    return checkFrom(index + 1);
  };
  return checkFrom(0);
}
