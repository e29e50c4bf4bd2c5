// Tells when a rank that awaits requests has nothing else that could wake it. Node knows most of that: with the
// scheduler's timer no longer holding the process, it emits 'beforeExit' once nothing else does. What does not hold
// the process can still wake it while a request is awaited, and is tracked here.
import { createHook } from 'node:async_hooks';
import { setTimeout } from 'node:timers';
import type { Worker } from 'node:worker_threads';
import { wrap } from '../calls.js';
import { awaiting } from '../internals.js';
import { abortable } from './holdings.js';
import { Roster } from './roster.js';

const LOOK_EVERY_MS = 20;
/** Servers, sockets, child processes and file watchers. Plain pipes are left out, as stdout may be one. */
const HANDLES = /^((TCP|TCPSERVER|PIPESERVER|UDP|PROCESS|FSEVENT)WRAP|STATWATCHER)$/;
/** Those that programs use to be told something. The others end a job. */
const USER_SIGNALS = ['SIGUSR1', 'SIGUSR2'];

interface Timer {
  _destroyed: boolean;
  _onTimeout: unknown;
}

interface Handle {
  hasRef(): boolean | undefined;
  ref(): void;
  unref(): void;
}

/** Only an open handle can be made to hold the process. */
function isClosed(handle: Handle | undefined): boolean {
  if (handle === undefined) return true;
  if (handle.hasRef()) return false;
  handle.ref();
  const isOpen = handle.hasRef();
  handle.unref();
  return !isOpen;
}

const keepAlive = (): void => {};

/** Keeps, for each thing that could wake this rank, a function that says whether it is over. */
function trackWakers(): Roster<() => boolean, undefined> {
  const roster = new Roster<() => boolean, undefined>((isOver) => isOver());
  const add = (isOver: () => boolean): void => roster.add(isOver, undefined);
  createHook({
    init(_, type, __, resource) {
      if (type === 'Timeout') {
        const timer = resource as Timer;
        if (timer._onTimeout !== awaiting.wake && timer._onTimeout !== keepAlive) add(() => timer._destroyed);
      } else if (HANDLES.test(type)) {
        // A handle cannot be asked while it is being made, which is when the roster may be thinned.
        const handle = new WeakRef(resource as Handle);
        queueMicrotask(() => add(() => isClosed(handle.deref())));
      }
    },
  }).enable();
  process.on('worker', (worker: Worker) => add(() => worker.threadId === -1));
  if (Object.isFrozen(Atomics) || !('waitAsync' in Atomics)) return roster;
  wrap(Atomics, 'waitAsync', (inner) => (...args) => {
    const result = inner(...args) as { value: string | Promise<string> };
    let isOver = false;
    Promise.resolve(result.value).then(() => {
      isOver = true;
    });
    add(() => isOver);
    return result;
  });
  return roster;
}

// Bun does not emit its events through process.emit.
const canWatch = !process.versions.bun;
// A program may start its timers and servers before it calls init().
const wakers = canWatch && process.env.MPI4NODE_CHECK === '1' ? trackWakers() : undefined;

/** Calls `onIdle` again and again while only the arrival of a message could make this rank go on. */
export function watchEventLoop(onIdle: () => void): void {
  if (!canWatch) return;
  const roster = wakers ?? trackWakers();
  const mayWake = (): boolean =>
    roster.current().size + abortable.current().size > 0 ||
    USER_SIGNALS.some((signal) => process.listenerCount(signal) > 0);
  awaiting.holdsProcess = false;
  const emit = process.emit as (...args: unknown[]) => boolean;
  process.emit = function (this: unknown, ...args: unknown[]): boolean {
    if (args[0] !== 'beforeExit' || !awaiting.isUnderWay()) return emit.apply(this, args);
    setTimeout(keepAlive, LOOK_EVERY_MS);
    if (!mayWake()) onIdle();
    return false;
  } as typeof process.emit;
}
