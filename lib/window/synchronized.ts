import { performance } from 'node:perf_hooks';
import { ASSERTIONS, Sync, testExposure } from '../binding/one-sided.js';
import { barrier } from '../comm/collectives/regular.js';
import type { Communicator } from '../comm/communicator.js';
import type { Context } from '../comm/context.js';
import { checkGroup, type Group } from '../comm/group.js';
import { checkBoolean, checkFunction, checkRank, outOfRange } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { checkOptions } from '../runtime/options.js';
import { load, poll } from '../runtime/progress.js';
import type { MpiRequest } from '../runtime/request.js';
import { holdDuring } from '../runtime/scope.js';
import { keepMovingDuring } from '../runtime/stall.js';
import { Phase, state } from '../runtime/state.js';
import type { Steps } from '../runtime/steps.js';
import { Epoch } from './epochs.js';
import type { Exposure } from './exposure.js';
import { memoryFence } from './memory-fence.js';

/** A promise to MPI, which may then skip some synchronization. Each stands for the `MPI_MODE_` of its name. */
export type Assertion = keyof typeof ASSERTIONS;

/** Taken by the calls that open an epoch. */
export interface AssertOption {
  assert?: Assertion | readonly Assertion[];
}

/** The kind of a lock. */
export interface LockOptions extends AssertOption {
  /** Whether other ranks may hold shared locks at the same time. By default, false. */
  shared?: boolean;
}

/** How long a failed `withFence` waits for the other ranks before it lets its error go on. */
const FAILED_FENCE_MS = 500;

function checkAssertions(options: AssertOption | undefined, ...allowed: Assertion[]): number {
  const { assert = [] } = checkOptions(options, 'assert');
  let bits = 0;
  for (const name of Array.isArray(assert) ? assert : [assert]) {
    if (!allowed.includes(name)) throw outOfRange('assert', `any of ${allowed.join(', ')}`, name);
    bits |= ASSERTIONS[name as Assertion];
  }
  return bits;
}

/** The calls that open and close a window's epochs. Only the fences are collective. */
export abstract class Synchronized extends Handle {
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

  /** The window, for a call that opens an epoch. */
  #opening(call: string, ...compatible: Epoch[]): Exposure {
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
    const { epochs } = this.#opening('fence', Epoch.fence);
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
      const closing = this.#context.queue.start(this.#closeFence(context));
      const end = performance.now() + FAILED_FENCE_MS;
      while (failed && !closing.done && performance.now() < end) poll();
      if (failed) this.#owedFence = closing;
      else closing.wait();
    });
  }

  *#closeFence(context: Context): Steps<void> {
    // A fence blocks, so it is entered only once every rank is known to be coming.
    yield barrier(context);
    this.#fence(ASSERTIONS.noSucceed);
  }

  /** Lets the ranks of `group` access this rank's window, until `wait()` or a `test()` that succeeds. */
  post(group: Group, options?: AssertOption): void {
    const assertions = checkAssertions(options, 'noCheck', 'noStore', 'noPut');
    const exposure = this.#opening('post', Epoch.start);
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
    const exposure = this.#opening('start');
    const { id, ranks } = exposure.partners.of(checkGroup(group), exposure.community.comm.context);
    exposure.synchronize(Sync.start, id, assertions);
    exposure.epochs.become(Epoch.start);
    for (const rank of ranks) exposure.epochs.targets.add(rank);
  }

  /** Closes the epoch that `start` opened. Its buffers may then be reused. */
  complete(): void {
    this.#close('complete', Epoch.start, Sync.complete);
  }

  #close(call: string, epoch: Epoch, kind: Sync): void {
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

  /** Opens an epoch on `rank`, in which no other rank's exclusive epoch on it takes place. */
  lock(rank: number, options?: LockOptions): void {
    const { shared = false, assert } = checkOptions(options, 'shared', 'assert');
    const assertions = checkAssertions(assert === undefined ? undefined : { assert }, 'noCheck');
    const exposure = this.#opening('lock', Epoch.locks);
    const { epochs } = exposure;
    if (epochs.targets.has(this.checkRank(rank)))
      throw epochs.refusal(`This rank already holds a lock on rank ${rank}`);
    epochs.requireExposure('lock', false);
    exposure.synchronize(checkBoolean(shared, 'shared') ? Sync.lockShared : Sync.lock, rank, assertions);
    if (epochs.access !== Epoch.locks) epochs.become(Epoch.locks);
    epochs.targets.add(rank);
  }

  /** Completes the operations on `rank`, at origin and target, and releases its lock. */
  unlock(rank: number): void {
    const { exposure } = this;
    const { epochs } = exposure;
    epochs.requireOpen('unlock', Epoch.locks);
    epochs.requireLock('unlock', this.checkRank(rank));
    exposure.synchronize(Sync.unlock, rank);
    epochs.targets.delete(rank);
    if (epochs.targets.size === 0) epochs.access = Epoch.none;
    exposure.origins.release(rank);
  }

  /** Holds a lock on `rank` until `fn` returns, throws or its promise settles. */
  withLock<T>(rank: number, fn: () => T, options?: LockOptions): T {
    checkFunction(fn, 'fn');
    this.lock(rank, options);
    return holdDuring(fn, () => this.freed || this.unlock(rank));
  }

  /** Takes a shared lock on every rank. */
  lockAll(options?: AssertOption): void {
    const assertions = checkAssertions(options, 'noCheck');
    const exposure = this.#opening('lockAll');
    exposure.epochs.requireExposure('lockAll', false);
    exposure.synchronize(Sync.lockAll, 0, assertions);
    exposure.epochs.become(Epoch.lockAll);
  }

  /** Completes all operations, at origin and target, and releases the locks of `lockAll`. */
  unlockAll(): void {
    this.#close('unlockAll', Epoch.lockAll, Sync.unlockAll);
  }

  /** Holds `lockAll` until `fn` returns, throws or its promise settles. */
  withLockAll<T>(fn: () => T, options?: AssertOption): T {
    checkFunction(fn, 'fn');
    this.lockAll(options);
    return holdDuring(fn, () => this.freed || this.unlockAll());
  }

  /** Under a lock, completes the operations on `rank`, at origin and target. */
  flush(rank: number): void {
    this.#flush('flush', Sync.flush, rank);
  }

  /** Under a lock, completes the operations on `rank` here: their buffers may be read and reused. */
  flushLocal(rank: number): void {
    this.#flush('flushLocal', Sync.flushLocal, rank);
  }

  #flush(call: string, kind: Sync, rank: number): void {
    const { exposure } = this;
    exposure.epochs.requireLock(call, this.checkRank(rank));
    exposure.synchronize(kind, rank);
    exposure.origins.release(rank);
  }

  /** A `flush` of every locked rank. */
  flushAll(): void {
    this.#flushAll('flushAll', true);
  }

  /** A `flushLocal` of every locked rank. */
  flushLocalAll(): void {
    this.#flushAll('flushLocalAll', false);
  }

  #flushAll(call: string, remote: boolean): void {
    const { exposure } = this;
    exposure.epochs.requireLock(call);
    exposure.flushAll(remote);
  }

  /** Serves other ranks' operations, and orders this rank's own reads and writes of `local` against them. */
  sync(): void {
    const { exposure } = this;
    poll();
    // MPICH allows MPI_Win_sync only under a lock.
    if (exposure.epochs.isPassive) exposure.synchronize(Sync.sync);
    else memoryFence();
  }
}
