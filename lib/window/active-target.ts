import { performance } from 'node:perf_hooks';
import { ASSERTIONS, Sync, testExposure } from '../binding/one-sided.js';
import { barrier } from '../comm/collectives/regular.js';
import type { Communicator } from '../comm/communicator.js';
import type { Context } from '../comm/context.js';
import { checkGroup, type Group } from '../comm/group.js';
import { checkFunction, checkRank } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { load, poll } from '../runtime/progress.js';
import type { MpiRequest } from '../runtime/request.js';
import { holdDuring } from '../runtime/scope.js';
import { keepMovingDuring } from '../runtime/stall.js';
import { Phase, state } from '../runtime/state.js';
import type { Steps } from '../runtime/steps.js';
import { type AssertOption, checkAssertions } from './assertions.js';
import { Epoch } from './epochs.js';
import type { Exposure } from './exposure.js';

/** How long a failed `withFence` waits for the other ranks before it lets its error go on. */
const FAILED_FENCE_MS = 500;

/** The calls for a window's epochs in which the target takes part. Only the fences are collective. */
export abstract class ActiveTarget extends Handle {
  /** The communicator that the window was made on. */
  readonly comm: Communicator;
  /** This process's rank in it. */
  readonly rank: number;
  /** How many ranks it has. */
  readonly size: number;
  readonly #exposure: Exposure;
  readonly #context: Context;
  /** The closing fence of a `withFence` that failed, while other ranks have yet to reach theirs. */
  #owedFence: MpiRequest<void> | undefined;

  /** @internal */
  constructor(comm: Communicator, exposure: Exposure) {
    super();
    this.comm = comm;
    this.rank = comm.rank;
    this.size = comm.size;
    this.#context = comm.context;
    this.#exposure = exposure;
  }

  /** Read this after the options, whose getters could free the window. @internal */
  get exposure(): Exposure {
    if (this.isFreed || state.phase !== Phase.running) this.assertLive();
    return this.#exposure;
  }

  /** @internal */
  protected release(): void {
    this.#exposure.retire();
  }

  /** @internal */
  checkRank(rank: unknown, name = 'rank'): number {
    return checkRank(rank, name, this.size);
  }

  /** The window, for a call that opens an epoch. @internal */
  protected opening(call: string, ...compatible: Epoch[]): Exposure {
    const { exposure } = this;
    this.#owedFence?.wait();
    this.#owedFence = undefined;
    // A dynamic window's many arrays are left to the progress loop.
    if (exposure.attached.size === 1) exposure.checkMemory();
    exposure.epochs.requireFree(call, ...compatible);
    return exposure;
  }

  /** Collective. Completes all operations since the last fence, at origin and target, and opens a new epoch. */
  fence(options?: AssertOption): void {
    const assertions = checkAssertions(options, 'noStore', 'noPut', 'noPrecede', 'noSucceed');
    const { epochs } = this.opening('fence', Epoch.fence);
    epochs.requireExposure('fence', false);
    if (epochs.issued && assertions & ASSERTIONS.noPrecede) {
      throw epochs.refusal(
        "fence cannot assert 'noPrecede': operations have been issued since the last fence",
      );
    }
    this.#context.queue.drain();
    keepMovingDuring(() => this.#fence(assertions));
  }

  #fence(assertions: number): void {
    const exposure = this.#exposure;
    exposure.synchronize(Sync.fence, 0, assertions);
    exposure.fenced = (assertions & ASSERTIONS.noSucceed) === 0;
    exposure.epochs.become(exposure.fenced ? Epoch.fence : Epoch.none);
    exposure.origins.releaseAll();
  }

  /** Collective. Runs `fn` between two fences. The second comes when it returns, throws or its promise settles. */
  withFence<T>(fn: () => T, options?: AssertOption): T {
    checkFunction(fn, 'fn');
    const { context } = this.exposure.community.fences;
    this.fence(options);
    return holdDuring(fn, (failed) => {
      const { queue } = this.#context;
      if (!failed) return queue.run(this.#closeFence(context));
      const closing = queue.start(this.#closeFence(context));
      const end = performance.now() + FAILED_FENCE_MS;
      while (!closing.done && performance.now() < end) poll();
      this.#owedFence = closing;
    });
  }

  *#closeFence(context: Context): Steps<void> {
    // A fence blocks, so it is entered only once every rank is known to be coming. A failed rank cannot block
    // in the barrier either, so it is the nonblocking one on all.
    yield context.queue.start(barrier(context));
    this.#fence(ASSERTIONS.noSucceed);
  }

  /** Lets the ranks of `group` access this rank's window, until `wait()` or a `test()` that succeeds. */
  post(group: Group, options?: AssertOption): void {
    const assertions = checkAssertions(options, 'noCheck', 'noStore', 'noPut');
    const exposure = this.opening('post', Epoch.start);
    const { epochs, community } = exposure;
    epochs.requireExposure('post', false);
    exposure.synchronize(
      Sync.post,
      exposure.partners.of(checkGroup(group), community.comm.context).id,
      assertions,
    );
    if (epochs.access === Epoch.fence) epochs.become(Epoch.none);
    epochs.exposed = true;
  }

  /** Opens an epoch on the ranks of `group`, each of which must `post`. May block until they have. */
  start(group: Group, options?: AssertOption): void {
    const assertions = checkAssertions(options, 'noCheck');
    const exposure = this.opening('start');
    const { id, ranks } = exposure.partners.of(checkGroup(group), exposure.community.comm.context);
    exposure.synchronize(Sync.start, id, assertions);
    exposure.epochs.become(Epoch.start);
    for (const rank of ranks) exposure.epochs.targets.add(rank);
  }

  /** Closes the epoch that `start` opened. Its buffers may then be reused. */
  complete(): void {
    this.closeAccess('complete', Epoch.start, Sync.complete);
  }

  /** Closes an access epoch on all its targets. @internal */
  protected closeAccess(call: string, epoch: Epoch, kind: Sync): void {
    const { exposure } = this;
    exposure.epochs.requireOpen(call, epoch);
    exposure.synchronize(kind);
    exposure.epochs.become(Epoch.none);
    exposure.origins.releaseAll();
  }

  /** Blocks until every rank named in `post` has called `complete`. Their writes are then visible here. */
  wait(): void {
    const { exposure } = this;
    exposure.epochs.requireExposure('wait', true);
    for (; load.drivers > 0; poll()) if (this.test()) return;
    exposure.synchronize(Sync.wait);
    exposure.epochs.exposed = false;
  }

  /** A `wait` that does not block. Returns whether the exposure has ended. */
  test(): boolean {
    const { exposure } = this;
    exposure.epochs.requireExposure('test', true);
    exposure.epochs.exposed = !exposure.guard(() => testExposure(exposure.id));
    return !exposure.epochs.exposed;
  }
}
