// Decides when to poll: spinning briefly, then between event-loop turns, then on a timer.
import { performance } from 'node:perf_hooks';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { checkPendingMemory, load, poll } from './progress.js';
import { Phase, state } from './state.js';

/** How long an await spins before it yields to the event loop. */
const SPIN_MS = 0.03;
/** How long requests may resolve one another before timers and sockets get a turn. */
const SLICE_MS = 1;
/** How long after the last sign of life polling continues on every event-loop turn. */
const EAGER_MS = 3;
/** The longest pause between polls. It grows to this as a tenth of the idle time. */
const LONGEST_PAUSE_MS = 5;
/** Polls in a row on an event-loop turn: Open MPI looks at its sockets only on some of them. */
const BURST = 16;
/** A burst that takes more processor time than this has moved data. */
const IDLE_BURST_MICROSECONDS = 60;

const resolved = Promise.resolve();
let ready: Awaiter[] = [];
/** Unfinished requests that are awaited. Only these keep the process alive. */
let awaited = 0;
let spinQueued = false;
let turnQueued = false;
let timer: NodeJS.Timeout | undefined;
/** When the current run of microtasks must yield; 0 before it has begun. */
let sliceEnd = 0;
let lastActivity = 0;

/** The promise of a request that somebody awaits. */
export class Awaiter {
  readonly promise: Promise<unknown>;
  private finish!: (result: unknown) => void;
  private reject!: (error: unknown) => void;
  private result: unknown = undefined;

  constructor() {
    this.promise = new Promise((resolve, reject) => {
      this.finish = resolve;
      this.reject = reject;
    });
    awaited++;
    hurry();
  }

  /** Has the promise settled at once, or after an event-loop turn if one is due. */
  settleSoon(failed: boolean, result: unknown): void {
    if (failed) this.finish = this.reject;
    this.result = result;
    awaited--;
    ready.push(this);
    hurry();
  }

  deliver(): void {
    this.finish(this.result);
  }
}

/** Whether requests may still resolve without an event-loop turn. Makes sure that one follows. */
export function sliceHasTime(): boolean {
  lastActivity = performance.now();
  if (sliceEnd !== 0) return lastActivity < sliceEnd;
  sliceEnd = lastActivity + SLICE_MS;
  queueTurn();
  return true;
}

/** How often a request may poll for itself before it is awaited: not at all while others are. */
export function pollsBeforeAwait(): number {
  return awaited === 0 && load.limit <= BURST && state.phase === Phase.running ? 2 * BURST : 0;
}

/** Keeps polling in the background while anything is under way, without keeping the process alive. */
export function keepTurning(): void {
  if (timer === undefined && !turnQueued) sleep(1);
}

function hurry(): void {
  if (!spinQueued) {
    spinQueued = true;
    resolved.then(spin);
  }
}

function queueTurn(): void {
  if (turnQueued) return;
  turnQueued = true;
  clearTimeout(timer);
  timer = undefined;
  setImmediate(turn);
}

function sleep(milliseconds: number): void {
  timer = setTimeout(wake, milliseconds);
  if (awaited === 0) timer.unref();
}

function deliverReady(): void {
  if (ready.length === 1) {
    (ready.pop() as Awaiter).deliver();
  } else if (ready.length > 0) {
    const requests = ready;
    ready = [];
    for (const request of requests) request.deliver();
  }
}

function spin(): void {
  try {
    if (!sliceHasTime()) return;
    const end = lastActivity + SPIN_MS;
    for (let polls = 1; ready.length === 0 && awaited > 0; polls++) {
      poll();
      if ((polls % BURST === 0 || load.limit > BURST) && performance.now() > end) break;
    }
    deliverReady();
  } finally {
    spinQueued = false;
  }
}

const underWay = (): boolean => load.active + load.drivers + load.exposed > 0;

function burst(): void {
  for (let polls = 0; polls < BURST && ready.length === 0 && underWay(); polls++) poll();
}

function processorTime(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** A large transfer completes nothing for a long time, yet stalls between polls. Its copying gives it away. */
function burstMovesData(): boolean {
  const before = processorTime();
  burst();
  return processorTime() - before > IDLE_BURST_MICROSECONDS + load.limit;
}

function wake(): void {
  timer = undefined;
  checkPendingMemory();
  if (underWay()) poll();
  turn();
}

function turn(): void {
  turnQueued = false;
  sliceEnd = 0;
  const movedData = burstMovesData();
  const now = performance.now();
  if (movedData || ready.length > 0) lastActivity = now;
  deliverReady();
  const idle = now - lastActivity;
  if (!underWay() && awaited === 0) return;
  if (movedData || (awaited > 0 && idle < EAGER_MS)) queueTurn();
  else if (timer === undefined) sleep(Math.min(Math.ceil(idle / 10), LONGEST_PAUSE_MS));
}
