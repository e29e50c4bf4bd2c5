// Calls of several steps, written once as generators and run blocking or nonblocking.
import { Mode } from '../binding/constants.js';
import { handled } from './error-scope.js';
import { assertIntact, type Operation, startOperation } from './native-request.js';
import { addDriver, type Driver, load, poll, removeDriver } from './progress.js';
import { MpiRequest, Outcome } from './request.js';
import { keepTurning } from './scheduler.js';
import { keepMovingDuring } from './stall.js';

/** Yields each operation to issue, or each started request to wait for. */
export type Steps<T> = Generator<Operation<unknown> | MpiRequest<unknown>, T, unknown>;

/** A call whose arguments have been checked, ready to run in either form. */
export type Work<T> = Operation<T> | Steps<T>;

/** Whether `work` is one MPI call. */
export function isOperation<T>(work: Work<T>): work is Operation<T> {
  return (work as Operation<T>).role !== undefined;
}

/** Inside steps, `yield* step(x)` runs or waits for `x` and gives its result. */
export function* step<T>(work: Work<T> | MpiRequest<T>): Steps<T> {
  if (work instanceof MpiRequest || isOperation(work)) return (yield work) as T;
  return yield* work;
}

/** Apart from its caller, which would otherwise allocate for this closure on every call. */
function issueWhileBusy(operation: Operation<unknown>): void {
  keepMovingDuring(() => operation.issue(Mode.blocking, 0));
}

/** Runs one operation in its blocking form. */
export function runOperation<T>(operation: Operation<T>): T {
  assertIntact(operation);
  try {
    if (load.drivers === 0) operation.issue(Mode.blocking, 0);
    else issueWhileBusy(operation);
    return operation.result();
  } catch (error) {
    throw handled(operation.context, error);
  } finally {
    operation.release?.();
  }
}

/** Runs all steps in their blocking form. */
export function runSteps<T>(steps: Steps<T>): T {
  let next = steps.next();
  while (!next.done) {
    let result: unknown;
    try {
      result = next.value instanceof MpiRequest ? next.value.wait() : runOperation(next.value);
    } catch (error) {
      next = steps.throw(error);
      continue;
    }
    next = steps.next(result);
  }
  return next.value;
}

/** A request that takes its next step whenever the last has ended. @internal */
export class SteppedRequest<T> extends MpiRequest<T> implements Driver {
  /** Whether the last step has ended. A wait that a signal ended leaves this unset. */
  finished = false;
  private readonly steps: Steps<T>;
  private current: MpiRequest<unknown> = MpiRequest.of(undefined);
  private running = false;

  constructor(steps: Steps<T>) {
    super();
    this.steps = steps;
  }

  /** Takes the first step, and the others as part of every poll. */
  begin(): this {
    addDriver(this);
    keepTurning();
    this.drive();
    return this;
  }

  drive(): void {
    // A step may run the user's code, which may poll.
    if (this.running || !this.current.done) return;
    this.running = true;
    try {
      while (!this.finished && this.current.done) this.takeStep();
    } catch (error) {
      this.finish(Outcome.failed, error);
    } finally {
      this.running = false;
    }
  }

  abandon(): void {}

  private takeStep(): void {
    let result: unknown;
    try {
      result = this.current.wait();
    } catch (error) {
      this.follow(this.steps.throw(error));
      return;
    }
    this.follow(this.steps.next(result));
  }

  private follow(next: ReturnType<Steps<T>['next']>): void {
    if (next.done) this.finish(Outcome.fulfilled, next.value);
    else if (next.value instanceof MpiRequest) this.current = next.value;
    else {
      try {
        assertIntact(next.value);
        this.current = startOperation(next.value);
      } catch (error) {
        this.follow(this.steps.throw(error));
      }
    }
  }

  private finish(outcome: Outcome, result: unknown): void {
    this.finished = true;
    removeDriver(this);
    this.settle(outcome, result);
  }
}

const closedError = (): Error => new TypeError('This Communicator has been freed');

/** The collective calls of one communicator. They run one at a time, so every rank issues its steps in one order. */
export class StepQueue implements Driver {
  private readonly waiting = new Set<SteppedRequest<unknown>>();
  private readonly onIdle: () => void;
  private driving = false;
  private isClosed = false;

  /** `onIdle` is called whenever the last call has ended. */
  constructor(onIdle: () => void) {
    this.onIdle = onIdle;
  }

  /** Whether no call is under way or waiting. */
  get idle(): boolean {
    return this.waiting.size === 0;
  }

  /** Refuses all further calls: a getter or a callback may free a communicator after a call has checked it. */
  close(): void {
    this.isClosed = true;
  }

  /** Starts `work` once all earlier calls have ended. */
  start<T>(work: Work<T>): MpiRequest<T> {
    if (this.isClosed) throw closedError();
    if (this.idle && isOperation(work)) {
      assertIntact(work);
      return startOperation(work);
    }
    const request = new SteppedRequest(step(work));
    this.waiting.add(request);
    addDriver(this);
    keepTurning();
    this.drive();
    return request;
  }

  /** Runs `work` in its blocking form, after all earlier calls. */
  run<T>(work: Work<T>): T {
    if (this.waiting.size > 0 || this.isClosed) this.drain();
    return isOperation(work) ? runOperation(work) : runSteps(work);
  }

  /** Blocks until the queue is idle. */
  drain(): void {
    if (this.isClosed) throw closedError();
    if (this.driving)
      throw new Error('A reduction function may not call a collective on its own communicator');
    while (!this.idle) poll();
  }

  drive(): void {
    if (this.driving) return;
    this.driving = true;
    for (const request of this.waiting) {
      request.drive();
      if (!request.finished) break;
      this.waiting.delete(request);
    }
    this.driving = false;
    if (this.idle) {
      removeDriver(this);
      this.onIdle();
    }
  }

  abandon(): void {}
}
