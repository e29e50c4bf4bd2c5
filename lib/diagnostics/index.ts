// Starts the modes that the environment asks for. With neither, nothing else in this folder runs.
import { writeSync } from 'node:fs';
import { sideChannel } from '../binding/side-channel.js';
import { endJob } from '../runtime/failure.js';
import { moments } from '../runtime/hook.js';
import { state } from '../runtime/state.js';
import { BOARD_WORDS } from './check/epochs.js';
import { startCheck } from './check/index.js';
import { callRoll } from './roll-call.js';
import { trackScopes } from './scopes.js';
import { drain, meet } from './side.js';
import { startTrace } from './trace/index.js';

function refuse(variable: string, expected: string): never {
  const problem = `Expected ${expected} for ${variable} but received '${process.env[variable]}'`;
  return endJob(1, 'cannot start', problem);
}

/** Called once MPI has started. Collective, if a mode is on. */
export function startDiagnostics(): void {
  const { MPI4NODE_CHECK: check = '', MPI4NODE_TRACE: path = '' } = process.env;
  if (!['', '0', '1'].includes(check)) refuse('MPI4NODE_CHECK', '0 or 1');
  // The file is overwritten, so a slip must not name a program or its data.
  if (path !== '' && !/\.json$/i.test(path)) refuse('MPI4NODE_TRACE', 'a path that ends in .json');
  const modes = [check === '1' && 'CHECK', path !== '' && 'TRACE'].filter((mode) => mode !== false);
  if (modes.length === 0) return;

  const attendance = callRoll(modes.join('-'));
  if (!attendance.isComplete) {
    if (attendance.absent === undefined) return;
    const variables = modes.map((mode) => `MPI4NODE_${mode}`);
    writeSync(
      2,
      `mpi4node: rank ${state.rank} of ${state.size} runs on without ${variables.join(' and ')}, as do all ranks\n` +
        `Rank ${attendance.absent} is not an mpi4node program with the same setting. ` +
        `Open MPI passes it to other hosts with: mpiexec -x ${variables.join(' -x ')}\n`,
    );
    return;
  }

  sideChannel.sideOpen(check === '1' ? BOARD_WORDS : 0);
  trackScopes();
  // Check mode's layer is added last, so that it is the outermost.
  const trace = path === '' ? undefined : startTrace(path);
  const checking = check === '1' ? startCheck() : undefined;
  moments.exiting.push(() => {
    trace?.exiting();
    checking?.exiting();
  });
  moments.closing.push(() => {
    meet();
    checking?.stop();
    drain();
    checking?.finish();
    trace?.finish();
    sideChannel.sideClose();
  });
}
