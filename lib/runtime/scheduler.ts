// Decides when to poll: spinning briefly, then between event-loop turns, then on a timer.
import { performance } from 'node:perf_hooks';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { BURST, burst } from './burst.js';
import { checkPendingMemory, load, mayBeSending, poll } from './progress.js';
import { Phase, state } from './state.js';

/** How long an await spins before it yields to the event loop. */
const SPIN_MS = 0.03;
/** How long it spins before it even sets up a promise to wait on. */
const SPIN_BEFORE_AWAIT_MS = 0.004;
/** How long requests may resolve one another before timers and sockets get a turn. */
const SLICE_MS = 1;
/** The longest pause between polls. It grows to this as a tenth of the idle time. */
const LONGEST_PAUSE_MS = 5;
/** How long after a sign of life polling continues on every event-loop turn: past a sleeping peer's next poll. */
const EAGER_MS = LONGEST_PAUSE_MS + 2;
/** Polling stays eager while working polls take one part in this many of the time. */
const CREDIT = 12;

/** After a sleep, polling lasts until a peer that is awake can have answered. */
const LINGER_MS = 0.02;
/** The longest time between two vigils. */
const VIGIL_PERIOD_MS = 250;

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
/** Until when polling stays eager for a transfer that is under way. */
let workingUntil = 0;
let vigilEnd = 0;

/** Check mode keeps the process alive itself, which tells it when nothing else does. */
export const awaiting = { holdsProcess: true, isUnderWay: (): boolean => awaited > 0, wake };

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

/** Whether a request may poll for itself before it is awaited: briefly, and not at all while others are. */
export function mayPollBeforeAwait(polls: number): boolean {
  if (polls === 0) return awaited === 0 && load.limit <= BURST && state.phase === Phase.running;
  // The clock is read after the first poll too, as on crowded cores one poll can last a whole time slice.
  return polls % BURST !== 1 || performance.now() < lastActivity + SPIN_BEFORE_AWAIT_MS;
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
  if (awaited === 0 || !awaiting.holdsProcess) timer.unref();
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
    while (ready.length === 0 && awaited > 0 && performance.now() < end) poll();
    deliverReady();
  } finally {
    spinQueued = false;
  }
}

const underWay = (): boolean => load.active + load.drivers + load.exposed > 0;

const wantsPoll = (): boolean => ready.length === 0 && underWay();

function wake(): void {
  timer = undefined;
  checkPendingMemory();
  // The first poll after a sleep is slow whether or not it finds work.
  if (underWay()) poll();
  turn(performance.now() + LINGER_MS);
}

/**
 * Two sleeping ranks move a few fragments of a large message at each wake, and neither can tell. So a rank that may
 * be sending stays awake now and then, past its peer's next poll.
 */
function keepsVigil(now: number, idle: number): boolean {
  const isDue = idle >= EAGER_MS && now - vigilEnd > Math.min(idle / 4, VIGIL_PERIOD_MS);
  if (isDue && mayBeSending()) vigilEnd = now + EAGER_MS;
  return now < vigilEnd;
}

function turn(lingerUntil = 0): void {
  turnQueued = false;
  sliceEnd = 0;
  let working: number;
  let now: number;
  do {
    working = burst(wantsPoll);
    now = performance.now();
  } while (now < lingerUntil && working === 0 && wantsPoll());
  if (working > 0) workingUntil = Math.min(Math.max(workingUntil, now) + CREDIT * working, now + EAGER_MS);
  if (ready.length > 0 || workingUntil > now + 1) lastActivity = now;
  deliverReady();
  const idle = now - lastActivity;
  if (!underWay() && awaited === 0) return;
  if (now < workingUntil || (awaited > 0 && idle < EAGER_MS) || keepsVigil(now, idle)) queueTurn();
  else if (timer === undefined) sleep(Math.min(Math.ceil(idle / 10), LONGEST_PAUSE_MS));
}
