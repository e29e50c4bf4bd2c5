// Calls of several steps, written once as generators and run blocking or nonblocking.
import { Mode } from '../binding/constants.js';
import { handled } from './error-scope.js';
import { assertIntact, type Operation, startOperation, startStep } from './native-request.js';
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

const NO_STEP = MpiRequest.of(undefined);

/** A request that takes its next step whenever the last has ended. @internal */
export class SteppedRequest<T> extends MpiRequest<T> implements Driver {
  /** Whether the last step has ended. A wait that a signal ended leaves this unset. */
  declare finished: boolean;
  /** The call that follows in its queue. */
  declare successor: SteppedRequest<unknown> | undefined;
  declare private readonly steps: Steps<T>;
  declare private current: MpiRequest<unknown>;
  declare private running: boolean;

  constructor(steps: Steps<T>) {
    super();
    this.finished = false;
    this.successor = undefined;
    this.steps = steps;
    this.current = NO_STEP;
    this.running = false;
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
        this.current = startStep(next.value);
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
  private first: SteppedRequest<unknown> | undefined = undefined;
  private last: SteppedRequest<unknown> | undefined = undefined;
  private readonly onIdle: () => void;
  private driving = false;
  private isClosed = false;

  /** `onIdle` is called whenever the last call has ended. */
  constructor(onIdle: () => void) {
    this.onIdle = onIdle;
  }

  /** Whether no call is under way or waiting. */
  get idle(): boolean {
    return this.first === undefined;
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
    return this.enqueue(new SteppedRequest(isOperation(work) ? step(work) : work));
  }

  private enqueue<T>(request: SteppedRequest<T>): MpiRequest<T> {
    if (this.last === undefined) this.first = request;
    else this.last.successor = request;
    this.last = request;
    this.drive();
    // Many calls are over by now, and never need polling.
    if (!this.idle) {
      addDriver(this);
      keepTurning();
    }
    return request;
  }

  /** Runs `work` in its blocking form, after all earlier calls. */
  run<T>(work: Work<T>): T {
    if (this.first !== undefined || this.isClosed) this.drain();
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
    for (let request = this.first; request !== undefined; request = this.first) {
      request.drive();
      if (!request.finished) break;
      this.first = request.successor;
      request.successor = undefined;
    }
    this.driving = false;
    if (this.idle) {
      this.last = undefined;
      removeDriver(this);
      this.onIdle();
    }
  }

  abandon(): void {}
}
