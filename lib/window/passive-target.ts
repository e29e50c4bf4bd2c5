import { Sync } from '../binding/one-sided.js';
import { checkBoolean, checkFunction } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import { poll } from '../runtime/progress.js';
import { holdDuring } from '../runtime/scope.js';
import { ActiveTarget } from './active-target.js';
import { type AssertOption, checkAssertions } from './assertions.js';
import { Epoch } from './epochs.js';
import { memoryFence } from './memory-fence.js';

/** The kind of a lock. */
export interface LockOptions extends AssertOption {
  /** Whether other ranks may hold shared locks at the same time. By default, false. */
  shared?: boolean;
}

/** A window's locks and flushes, in which the target takes no part. None is collective. */
export abstract class PassiveTarget extends ActiveTarget {
  /** Opens an epoch on `rank`, in which no other rank's exclusive epoch on it takes place. */
  lock(rank: number, options?: LockOptions): void {
    const { shared = false, assert } = checkOptions(options, 'shared', 'assert');
    const assertions = checkAssertions(assert === undefined ? undefined : { assert }, 'noCheck');
    const exposure = this.opening('lock', Epoch.locks);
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
    const exposure = this.opening('lockAll');
    exposure.epochs.requireExposure('lockAll', false);
    exposure.synchronize(Sync.lockAll, 0, assertions);
    exposure.epochs.become(Epoch.lockAll);
  }

  /** Completes all operations, at origin and target, and releases the locks of `lockAll`. */
  unlockAll(): void {
    this.closeAccess('unlockAll', Epoch.lockAll, Sync.unlockAll);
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
