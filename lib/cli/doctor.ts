import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { ABIS, addonRoot, packageRoot } from '../binding/loader/addons.js';
import { attempt, onPath } from '../binding/loader/system.js';
import { manifest } from './manifest.js';

const TIME_LIMIT_MS = 30_000;

/** Runs on each rank, from the package's own folder. Prints the library on rank 0. */
const TRIAL = `
import { init, library } from 'mpi4node';
try {
  const world = init();
  const { rank, size } = world;
  if (size !== Number(process.argv[1])) throw new Error('The job has ' + size + ' ranks.');
  if (world.allreduce(rank + 1, 'sum') !== (size * (size + 1)) / 2) throw new Error('An allreduce went wrong.');
  const { vendor, version, abi, path } = library();
  if (rank === 0) console.log('passed: ' + vendor + ' ' + version + ', ' + abi + ' ABI, ' + path);
} catch (error) {
  console.error(error.message);
  process.exit(1);
}`;

/** Open MPI refuses root, and more ranks than cores. Neither is a fault of the installation. */
const PERMISSIVE = {
  OMPI_ALLOW_RUN_AS_ROOT: '1',
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
  OMPI_MCA_rmaps_base_oversubscribe: '1',
  PRTE_MCA_rmaps_default_mapping_policy: ':oversubscribe',
};

function row(label: string, text: string): void {
  console.log(label.padEnd(10) + text.trim().replaceAll('\n', `\n${' '.repeat(10)}`));
}

function describeAddons(): string {
  const gypBuild = createRequire(import.meta.url)('node-gyp-build');
  const describe = (target: (typeof ABIS)[number]) => {
    const path: string | undefined = attempt(() => gypBuild.resolve(addonRoot(target)));
    if (!path) return `${target} (missing)`;
    return `${target} (${path.startsWith(join(addonRoot(target), 'build')) ? 'built here' : 'prebuilt'})`;
  };
  return ABIS.map(describe).join(', ');
}

function tryJob(label: string, launch: string[], ranks: number): boolean {
  const [command, ...args] = [
    ...launch,
    process.execPath,
    '--input-type=module',
    '--eval',
    TRIAL,
    `${ranks}`,
  ];
  const { status, error, stdout, stderr } = spawnSync(command, args, {
    cwd: packageRoot(),
    env: { ...PERMISSIVE, ...process.env },
    encoding: 'utf8',
    timeout: TIME_LIMIT_MS,
  });
  const passed = status === 0 && stdout.includes('passed: ');
  const timedOut = (error as NodeJS.ErrnoException | undefined)?.code === 'ETIMEDOUT';
  const reason = timedOut ? `no result within ${TIME_LIMIT_MS / 1000} s` : (error?.message ?? '');
  row(label, passed ? stdout + stderr : `FAILED ${reason}\n${stdout ?? ''}${stderr ?? ''}`);
  return passed;
}

/** Reports the installation and tries a job without a launcher and one with. Fails if either does. */
export function doctor(options: { mpiexec?: string }): void {
  row(
    'mpi4node',
    `${manifest().version} on Node ${process.versions.node}, ${process.platform}-${process.arch}`,
  );
  row('addons', describeAddons());
  if (process.env.MPI4NODE_LIBMPI) row('override', `MPI4NODE_LIBMPI=${process.env.MPI4NODE_LIBMPI}`);
  const alone = tryJob('1 rank', [], 1);

  const name = options.mpiexec ?? 'mpiexec';
  const [mpiexec] = name.includes('/') ? [resolve(name)] : onPath(name);
  const real = mpiexec && attempt(() => realpathSync(mpiexec));
  if (!real) {
    row('launcher', `FAILED\n${name} was not found. Install an MPI or load its module, or pass --mpiexec.`);
  } else row('launcher', real === mpiexec ? real : `${mpiexec} -> ${real}`);
  const together = real && tryJob('2 ranks', [mpiexec, '-n', '2'], 2);
  if (!alone || !together) process.exitCode = 1;
}
