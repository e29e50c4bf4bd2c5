import { basename } from 'node:path';
import { type Ancestor, ancestors } from './system.js';

/** The two lines of MPI libraries. A launcher starts only the libraries of its own line. */
export type Family = 'openmpi' | 'mpich';

/** The program that started this process as a rank. */
export interface Launcher {
  name: string;
  /** Missing where either line may fit, as under Slurm. */
  family?: Family;
  /** Whether it is known to have started more than one rank. */
  several: boolean;
  process?: Ancestor;
}

/** The line that a launcher or its daemon belongs to, by the name of its file. */
export function familyOf(executable: string): Family | undefined {
  const name = basename(executable);
  if (/^(orterun|orted|prte|prted|prterun)$/.test(name)) return 'openmpi';
  return /^(hydra_pmi_proxy|mpiexec\.(hydra|gforker))$/.test(name) ? 'mpich' : undefined;
}

/** Whether this is a program that starts ranks. */
export function isLauncher({ executable }: Ancestor): boolean {
  return (
    familyOf(executable) !== undefined || /^(mpiexec|mpirun|slurmstepd(-wlm)?)$/.test(basename(executable))
  );
}

/** What the environment says. Launchers nest (mpiexec inside srun), so the likeliest innermost is first. */
function claimedLaunchers(): Launcher[] {
  const { env } = process;
  const rank = env.PMIX_RANK ?? env.PMI_RANK ?? env.PMI_ID;
  // Where a launcher does not tell the size, this rank's number shows that there are others.
  const leastSize = rank && String(Number(rank) + 1);
  const claims: [string, Family | undefined, string | undefined][] = [
    ["Open MPI's mpiexec", 'openmpi', env.OMPI_COMM_WORLD_SIZE],
    ["MPICH's mpiexec", 'mpich', env.MPI_LOCALNRANKS && (env.PMI_SIZE ?? leastSize)],
    ["Slurm's srun", undefined, env.SLURM_STEP_NUM_TASKS],
    ['a PMI launcher', undefined, env.PMI_SIZE ?? leastSize],
  ];
  return claims.flatMap(([name, family, size]) =>
    size ? [{ name, family, several: Number(size) > 1 }] : [],
  );
}

/** The launcher of this process, or undefined for a plain `node app.js`. */
export function detectLauncher(): Launcher | undefined {
  const claims = claimedLaunchers();
  if (claims.length === 0) return undefined;
  for (const ancestor of ancestors()) {
    if (!isLauncher(ancestor)) continue;
    const family = familyOf(ancestor.executable);
    return { ...(claims.find((claim) => family && claim.family === family) ?? claims[0]), process: ancestor };
  }
  return claims[0];
}

/** A launcher's name and file, for messages. */
export function describeLauncher({ name, process }: Launcher): string {
  return process ? `${name} (${process.executable})` : name;
}
