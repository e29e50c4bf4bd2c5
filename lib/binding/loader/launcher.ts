import { basename } from 'node:path';
import { type Ancestor, ancestors } from './system.js';

/** The two lines of MPI libraries. A launcher starts only the libraries of its own line. */
export type Family = 'openmpi' | 'mpich';

/** The program that started this process as a rank. */
export interface Launcher {
  name: string;
  /** Missing where either line may fit, as under Slurm. */
  family?: Family;
  /** How many ranks it started. Where it does not say, how many it started on this host. */
  size: number;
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
  return familyOf(executable) !== undefined || /^(mpiexec|mpirun|slurmstepd)$/.test(basename(executable));
}

/** What the environment says. Launchers nest (mpiexec inside srun), so the likeliest innermost is first. */
function claimedLaunchers(): Launcher[] {
  const { OMPI_COMM_WORLD_SIZE, MPI_LOCALNRANKS, PMI_SIZE, SLURM_STEP_NUM_TASKS } = process.env;
  const claims: [string, Family | undefined, string | undefined][] = [
    ["Open MPI's mpiexec", 'openmpi', OMPI_COMM_WORLD_SIZE],
    ["MPICH's mpiexec (Hydra)", 'mpich', MPI_LOCALNRANKS && (PMI_SIZE ?? MPI_LOCALNRANKS)],
    ["Slurm's srun", undefined, SLURM_STEP_NUM_TASKS],
    ['a PMI launcher', undefined, PMI_SIZE],
  ];
  return claims.flatMap(([name, family, size]) => (size ? [{ name, family, size: Number(size) }] : []));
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
