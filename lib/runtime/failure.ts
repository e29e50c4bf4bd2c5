import { writeSync } from 'node:fs';
import { inspect } from 'node:util';
import { environment } from '../binding/environment.js';
import { familyOf } from '../binding/loader/launcher.js';
import { ancestors, attempt } from '../binding/loader/system.js';
import { state } from './state.js';

/** MPICH's launcher drops output that it has not yet forwarded when a rank aborts. */
const OUTPUT_GRACE_MS = 100;

/** Blocks this thread, and MPI with it. */
export function pause(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Makes stdout and stderr synchronous, so that nothing written is still queued when the job ends. */
export function makeOutputBlocking(): void {
  for (const stream of [process.stdout, process.stderr]) {
    (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
  }
}

/** An error with its stack, its cause, and the errors that a `using` block folded into it. */
export function describeError(error: unknown): string {
  const { error: latest, suppressed } = Object(error) as { error?: unknown; suppressed?: unknown };
  if (suppressed === undefined) return inspect(error);
  return `${describeError(suppressed)}\nThen, while cleaning up: ${describeError(latest)}`;
}

/** Has Open MPI's daemon end all its jobs. It is looked for now, so that no other process can have got its id. */
function endLauncher(): void {
  const daemon = [...ancestors()].find(({ executable }) => familyOf(executable) === 'openmpi');
  if (daemon) attempt(() => process.kill(daemon.pid, 'SIGTERM'));
}

/** Prints which rank ends the job and why, then ends every rank. */
export function endJob(code: number, reason: string, detail: string): never {
  try {
    writeSync(2, `mpi4node: rank ${state.rank} of ${state.size} ${reason}\n${detail}\n`);
  } catch {
    // With stderr closed, the job must still end.
  }
  pause(OUTPUT_GRACE_MS);
  // A shell sees only the low byte, and 256 must not read as success.
  const status = code !== 0 && code % 256 === 0 ? 1 : code;
  if (state.endsLauncher) endLauncher();
  const { PMI_FD, PMI_SPAWNED } = process.env;
  // MPICH lets a world of one rank just exit, and its launcher ignores the exit code of a spawned one.
  if (PMI_FD && PMI_SPAWNED && state.size === 1)
    attempt(() => writeSync(Number(PMI_FD), `cmd=abort exitcode=${status}\n`));
  attempt(() => environment.abort(status));
  // MPI_Abort can fail, or return while the launcher's signal is on its way. No more user code may run.
  process.kill(process.pid, 'SIGKILL');
  throw new Error('The job has been aborted');
}

/** Ends the job because of an error that cannot be thrown to anyone. */
export function failJob(reason: string, error: unknown): never {
  return endJob(1, reason, describeError(error));
}

/** Ends the job because a buffer was taken from under `user`. MPI may already have written to freed memory. */
export function failForLostMemory(user: string): never {
  const error = new TypeError(`A buffer was detached or transferred while ${user} was using it`);
  return failJob('lost memory that MPI was using', error);
}

/** The frames of the current call, for a report that has no error to show. */
export function currentStack(): string {
  return (new Error().stack ?? '').split('\n').slice(2).join('\n');
}
