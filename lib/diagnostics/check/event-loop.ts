// Tells when a rank that awaits requests has nothing else that could wake it. Node knows that best: with the
// scheduler's timer no longer holding the process, it emits 'beforeExit' exactly then.
import { createHook } from 'node:async_hooks';
import { setTimeout } from 'node:timers';
import { awaiting } from '../../runtime/scheduler.js';
import { abortable, Roster } from './holdings.js';

/** No timer of the library's is longer. */
const LOOK_EVERY_MS = 20;

interface Timer {
  _destroyed: boolean;
  _repeat: number | null;
  _idleTimeout: number;
}

/** Calls `onIdle` again and again while only the arrival of a message could make this rank go on. */
export function watchEventLoop(onIdle: () => void): void {
  // Bun does not emit its events through process.emit.
  if (process.versions.bun) return;
  // A timer that does not hold the process still fires while a request is awaited.
  const timers = new Roster<Timer, undefined>((timer) => timer._destroyed);
  createHook({
    init(_, type, __, resource) {
      const timer = resource as Timer;
      if (type === 'Timeout' && (timer._repeat !== null || timer._idleTimeout > LOOK_EVERY_MS))
        timers.add(timer, undefined);
    },
  }).enable();
  awaiting.holdsProcess = false;
  const emit = process.emit as (...args: unknown[]) => boolean;
  process.emit = function (this: unknown, ...args: unknown[]): boolean {
    if (args[0] !== 'beforeExit' || !awaiting.isUnderWay()) return emit.apply(this, args);
    setTimeout(() => {}, LOOK_EVERY_MS);
    if (timers.current().size + abortable.current().size === 0) onIdle();
    return false;
  } as typeof process.emit;
}
