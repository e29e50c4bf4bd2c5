import { bind } from '../binding/addon.js';
import { communicators } from '../binding/communicators.js';
import { WORLD } from '../binding/constants.js';
import { environment } from '../binding/environment.js';
import { confirmLaunch } from '../binding/loader/index.js';
import { checkInteger } from './arguments.js';
import { calibrate } from './burst.js';
import { errorForCode } from './errors.js';
import { currentStack, describeError, endJob, failJob, makeOutputBlocking } from './failure.js';
import { drainSends, refuseUnreadMessages } from './farewell.js';
import { reach } from './hook.js';
import { announcePresence, enterFinalizeTogether } from './last-barrier.js';
import { guardExit, guardLastTurn } from './last-turn.js';
import { unlinkSharedMemory } from './leftovers.js';
import { announceProgram } from './programs.js';
import { cancelReceives, finishPending } from './progress.js';
import { takeUnseenFailures } from './request.js';
import { assertRunning, Phase, state } from './state.js';

const openers: (() => void)[] = [];
const farewells: (() => void)[] = [];
const closers: (() => void)[] = [];
let ending = false;
let uncaught: { error: unknown } | undefined;
let refusedLaunch: unknown;

/** Runs `close` at a clean exit, while MPI still works. The last one added runs first. */
export function atExit(close: () => void): void {
  closers.push(close);
}

/** As `atExit`, but before this rank waits for its sends to be received. */
export function beforeLastSends(run: () => void): void {
  farewells.push(run);
}

/** As `atExit`, but before this rank waits for anything. For what other ranks may be waiting for. */
export function beforeLastWaits(run: () => void): void {
  openers.push(run);
}

/** Starts MPI, and from then on ends the job when this process fails. Communicates nothing. */
export function start(): void {
  if (refusedLaunch) throw refusedLaunch;
  bind();
  environment.onError((code) => {
    throw errorForCode(code);
  });
  announcePresence();
  environment.init();
  unlinkSharedMemory();
  state.rank = communicators.commRank(WORLD);
  state.size = communicators.commSize(WORLD);
  state.maxTag = environment.maxTag();
  try {
    confirmLaunch(state.size);
  } catch (error) {
    refusedLaunch = error;
    environment.finalize();
    throw error;
  }
  state.phase = Phase.running;
  announceProgram();
  calibrate();
  makeOutputBlocking();
  watchExit();
  guardLastTurn();
}

function watchExit(): void {
  process.on('uncaughtExceptionMonitor', (error) => {
    const handled =
      process.listenerCount('uncaughtException') > 0 || process.hasUncaughtExceptionCaptureCallback();
    if (!handled) uncaught = { error };
  });
  // Bun calls exit listeners without going through process.emit.
  if (process.versions.bun) process.on('exit', (code) => end(Number(process.exitCode ?? code)));
  // A listener could not be kept last, and the program's own exit listeners may print, fail or call MPI.
  const emit = process.emit as (...args: unknown[]) => boolean;
  process.emit = function (this: unknown, ...args: unknown[]): boolean {
    if (args[0] !== 'exit') return emit.apply(this, args);
    // After a failure, those listeners must not wait for other ranks.
    if (uncaught || Number(args[1]) !== 0) state.phase = Phase.finalized;
    try {
      const heard = emit.apply(this, args);
      end(Number(process.exitCode ?? args[1]));
      guardExit(false);
      return heard;
    } catch (error) {
      return failJob('failed while exiting', uncaught ? uncaught.error : error);
    }
  } as typeof process.emit;
  // process.exit() inside an exit listener comes straight here.
  const { reallyExit } = process as { reallyExit?: (code: number) => never };
  if (reallyExit === undefined) return;
  Reflect.set(process, 'reallyExit', (code: number) => {
    try {
      if (!ending) end(Number(code ?? 0));
      guardExit(true);
    } catch (error) {
      failJob('failed while exiting', error);
    }
    return reallyExit.call(process, code);
  });
}

/** Node's exit code for a top-level await that nothing is left to settle. */
const UNSETTLED_AWAIT = 13;

function end(code: number): void {
  ending = true;
  if (uncaught) endJob(code || 1, 'failed', describeError(uncaught.error));
  if (code === UNSETTLED_AWAIT)
    endJob(code, `exited with code ${code}`, 'A top-level await may never have settled.');
  if (code !== 0) {
    const stack = currentStack();
    endJob(
      code,
      `exited with code ${code}`,
      stack.includes('process.exit ') ? stack : 'process.exitCode was set.',
    );
  }
  state.phase = Phase.running;
  reach('exiting');
  for (const run of openers) run();
  finishPending();
  const failures = takeUnseenFailures();
  if (failures.length > 0) {
    endJob(1, 'had a request fail that nothing waited for', failures.map(describeError).join('\n'));
  }
  for (const run of farewells.reverse()) run();
  drainSends();
  for (const close of closers.reverse()) close();
  reach('closing');
  refuseUnreadMessages();
  enterFinalizeTogether();
  state.phase = Phase.finalized;
  environment.finalize();
}

/**
 * Ends this rank's use of MPI: receives are cancelled and later calls throw. Optional, and not collective.
 * MPI itself shuts down at exit, so a `finalize()` in a `finally` block cannot hide an error by waiting.
 */
export function finalize(): void {
  if (state.phase === Phase.finalized || state.phase === Phase.notStarted) return;
  assertRunning();
  cancelReceives();
  state.phase = Phase.finalized;
}

/** Ends every rank of the job at once, with `code` as the launcher's exit code. Not collective. */
export function abort(code = 1): never {
  checkInteger(code, 'code', 0, 255);
  if (state.phase === Phase.notStarted) process.exit(code);
  return endJob(code, `called abort(${code})`, currentStack());
}
