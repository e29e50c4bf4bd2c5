// The one place that knows how to start a job under Open MPI 4 or 5, or MPICH 4 or 5.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './process.js';

export { run, succeeded } from './process.js';

const TWO_HOSTS = fileURLToPath(new URL('../two-hosts', import.meta.url));
const LEFT_AT_EXIT = /^mpi4node: left at exit\n( {2}.*\n)*/gm;
const launchers = new Map();

/** The Node binary that ranks run on. */
export const nodePath = () => process.env.MPI4NODE_TEST_NODE || process.execPath;

/** Identifies a launcher: `{path, vendor: 'Open MPI' | 'MPICH', version, major}`. */
export function launcher(path = process.env.MPI4NODE_TEST_MPIEXEC || 'mpiexec') {
  if (!launchers.has(path)) {
    const { stdout, stderr, error } = spawnSync(path, ['--version'], { encoding: 'utf8', timeout: 20_000 });
    if (error) throw new Error(`Cannot run the MPI launcher ${path}: ${error.code}`);
    const [, name, version] = /(OpenRTE|Open MPI|HYDRA)\D+([\d.]+)/.exec(stdout + stderr) ?? [];
    if (!name) throw new Error(`Expected Open MPI's or MPICH's mpiexec but ${path} says: ${stdout}${stderr}`);
    const vendor = name === 'HYDRA' ? 'MPICH' : 'Open MPI';
    launchers.set(path, { path, vendor, version, major: Number.parseInt(version, 10) });
  }
  return launchers.get(path);
}

/** The compiler wrapper that is installed with a launcher. */
export const mpiccOf = (mpiexec) =>
  join(dirname(mpiexec), basename(mpiexec).replace(/mpiexec|mpirun/, 'mpicc'));

/** The rank counts to test on. */
export const rankCounts = () => (process.env.MPI4NODE_TEST_RANKS || '1,2,3,5').split(',').map(Number);

/** Why `twoHosts` cannot work on this machine, or undefined if it can. */
export function twoHostsObstacle() {
  const { status } = spawnSync('unshare', ['-n', '-m', 'ip', 'link', 'add', 'br0', 'type', 'bridge']);
  return status === 0 ? undefined : 'two hosts need root, network namespaces and iproute2';
}

/**
 * The command line and extra environment of a job made of `programs`, each `{ranks, command}`.
 * Open MPI's ranks yield their cores when idle, unless `dedicated` binds each to a core, as measurements need.
 */
export function jobCommand(programs, { mpiexec, twoHosts = false, dedicated = false } = {}) {
  const { path, vendor } = launcher(mpiexec);
  const env = { OMPI_ALLOW_RUN_AS_ROOT: '1', OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1' };
  if (!dedicated) env.OMPI_MCA_mpi_yield_when_idle = '1';
  if (twoHosts) {
    if (dedicated) env.HOSTS_DEDICATED = '1';
    else {
      // Each host believes that it owns every core, so the library would not make MPICH yield.
      env.MPIR_CVAR_CH4_PROGRESS_THROTTLE = '1';
      env.MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT = '1';
    }
    const ranks = dedicated ? 2 : 4;
    if (programs.length !== 1 || programs[0].ranks !== ranks) {
      throw new RangeError(`Expected one program on ${ranks} ranks for a job on two hosts`);
    }
    return { command: [TWO_HOSTS, path, ...programs[0].command], env };
  }
  const binding = dedicated ? 'core' : 'none';
  // MPICH binds nothing by default, and cannot spawn once it has been given the option.
  const options = vendor !== 'MPICH' ? ['--bind-to', binding] : dedicated ? ['-bind-to', binding] : [];
  if (vendor === 'Open MPI' && !dedicated) options.push('--oversubscribe');
  const parts = programs.flatMap(({ ranks, command }) => [':', '-n', String(ranks), ...command]);
  return { command: [path, ...options, ...parts.slice(1)], env };
}

/** Runs one job made of `programs`. Takes the options of `jobCommand` and `run`, and resolves as `run` does. */
export async function launchPrograms(programs, options = {}) {
  const { command, env } = jobCommand(programs, options);
  // Open MPI jobs that start and end together race for one session folder, unless each has its own.
  const session = mkdtempSync(join(tmpdir(), 'mpi-'));
  Object.assign(env, { OMPI_MCA_orte_tmpdir_base: session, PRTE_MCA_prte_tmpdir_base: session });
  if (!options.twoHosts) env.OMPI_MCA_btl_tcp_if_include = '127.0.0.0/8';
  // Open MPI gives ranks a terminal, on which Node would colour its output.
  Object.assign(env, { NO_COLOR: '1', FORCE_COLOR: undefined }, options.env);
  try {
    const result = await run(command, { ...options, env });
    // A program that did not ask for check mode may leave its handles to the exit, and expects no list of them.
    if (process.env.MPI4NODE_CHECK === '1' && !('MPI4NODE_CHECK' in env))
      for (const text of ['stderr', 'output']) result[text] = result[text].replace(LEFT_AT_EXIT, '');
    return result;
  } finally {
    rmSync(session, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Runs `node ...args` on `ranks` ranks (2, or 4 with `twoHosts`). An argument may be a file URL. */
export function launch(args, options = {}) {
  const { ranks = options.twoHosts ? 4 : 2, node = nodePath() } = options;
  const paths = args.map((arg) => (arg instanceof URL ? fileURLToPath(arg) : arg));
  return launchPrograms([{ ranks, command: [node, ...paths] }], options);
}

/** Runs the text of an ES module on each rank. It can import 'mpi4node'. */
export function launchSource(source, options = {}) {
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  return launch(['--input-type=module', '--eval', source], { cwd, ...options });
}
