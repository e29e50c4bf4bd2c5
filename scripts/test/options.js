// Command-line options that the scripts which start jobs have in common.

/** The value of `--name`. */
export function integerOption(name, text, least = 1) {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new RangeError(`Expected an integer of at least ${least} for --${name} but received ${text}`);
}

/** For `parseArgs`. */
export const LAUNCH_OPTIONS = { mpiexec: { type: 'string' }, node: { type: 'string' } };

/** Has every later job use the launcher and the Node that were given, also the jobs of child processes. */
export function useLaunchOptions({ mpiexec, node }) {
  if (mpiexec) process.env.MPI4NODE_TEST_MPIEXEC = mpiexec;
  if (node) process.env.MPI4NODE_TEST_NODE = node;
}
