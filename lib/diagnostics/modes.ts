// The entry of dist/diagnostics.cjs, which is loaded only when a mode is on.
import { writeSync } from 'node:fs';
import { BOARD_WORDS } from './check/epochs.js';
import { startCheck } from './check/index.js';
import { moments, sideChannel, state } from './internals.js';
import { callRoll } from './roll-call.js';
import { trackScopes } from './scopes.js';
import { drain, meet } from './side.js';
import { startTrace } from './trace/index.js';

/** Collective. Starts check mode if `check`, and a trace unless `path` is empty. */
export function startModes(check: boolean, path: string): void {
  const modes = [check && 'CHECK', path !== '' && 'TRACE'].filter((mode) => mode !== false);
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

  sideChannel.sideOpen(check ? BOARD_WORDS : 0);
  trackScopes();
  // Check mode's layer is added last, so that it is the outermost.
  const trace = path === '' ? undefined : startTrace(path);
  const checking = check ? startCheck() : undefined;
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
