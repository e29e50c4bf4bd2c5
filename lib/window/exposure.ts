import { performance } from 'node:perf_hooks';
import { ASSERTIONS, Sync, synchronize, testExposure } from '../binding/one-sided.js';
import { windows } from '../binding/windows.js';
import type { Region } from '../datatype/region.js';
import { releaseContextId } from '../runtime/context-ids.js';
import { ErrorScope } from '../runtime/error-scope.js';
import { failForLostMemory, failJob } from '../runtime/failure.js';
import { isMpich4 } from '../runtime/library.js';
import { atExit, beforeLastSends, beforeLastWaits } from '../runtime/lifecycle.js';
import { addExposed, removeExposed } from '../runtime/progress.js';
import { keepTurning } from '../runtime/scheduler.js';
import { state } from '../runtime/state.js';
import type { Community } from './community.js';
import { Loans } from './elements.js';
import { Epoch, Epochs } from './epochs.js';
import { Origins } from './origins.js';
import { Partners } from './partners.js';

/** How long a window waits for other ranks to end an access that should be over. */
export const PATIENCE_MS = 2000;

/** Every window that MPI still has, in the order of creation. */
const unreleased = new Set<Exposure>();

// A rank may need one of these locks before it joins a pending collective.
beforeLastWaits(() => {
  for (const exposure of unreleased)
    if (exposure.epochs.access !== Epoch.lockAll || !exposure.isUnchecked) exposure.dropLocks();
});

// Or one of the puts that are still under way, before it gets to its receive.
beforeLastSends(() => {
  for (const exposure of unreleased) exposure.dropLocks();
});

// Newest first, because a window may lie in the memory of an older one.
atExit(() => {
  for (const exposure of [...unreleased].reverse()) exposure.release(true);
});

/** One MPI window. It outlives the user's handle until every rank has freed its own. */
export class Exposure extends ErrorScope {
  readonly id: number;
  readonly community: Community;
  readonly epochs: Epochs = new Epochs(this);
  readonly origins = new Origins();
  readonly partners = new Partners();
  readonly loans = new Loans();
  /** JavaScript's memory that other ranks can reach, by the id of its region. */
  readonly attached = new Map<number, Region>();
  /** Whether the last fence opened an epoch. Alike on all ranks. */
  fenced = false;
  /** Whether the last `lockAll` took no lock. The heap's is such, and its pending calls may still need it. */
  isUnchecked = false;
  /** Tell those whose freed memory this window still uses that it is done. */
  private readonly lenders: (() => void)[] = [];
  /** MPICH 4's flushes of all ranks can return while puts still read their buffers. */
  private readonly flushesEach = isMpich4();
  private retired = false;
  private recalling = false;
  private readonly serial: number;

  /** Takes over the window `id`, whose context id has been reserved. */
  constructor(id: number, community: Community) {
    super();
    this.id = id;
    this.community = community;
    this.serial = community.windows.enlist();
    unreleased.add(this);
    addExposed(this);
    keepTurning();
  }

  /** Makes a synchronization call. */
  synchronize(kind: Sync, peer = 0, assertions = 0): void {
    if (kind === Sync.lockAll) this.isUnchecked = (assertions & ASSERTIONS.noCheck) !== 0;
    try {
      synchronize(this.id, kind, peer, assertions);
    } catch (error) {
      throw this.handle(error);
    }
  }

  /** Completes the operations on every locked rank: here, or with `remote` at their targets too. */
  flushAll(remote: boolean): void {
    if (this.flushesEach) {
      const { epochs, community } = this;
      const ranks = epochs.access === Epoch.lockAll ? Array(community.comm.size).keys() : epochs.targets;
      for (const rank of ranks) this.synchronize(remote ? Sync.flush : Sync.flushLocal, rank);
    } else this.synchronize(remote ? Sync.flushAll : Sync.flushLocalAll);
    this.origins.releaseAll();
  }

  /** Ends the job if exposed memory has been taken away. */
  checkMemory(): void {
    // After free(), the array is the program's again.
    if (this.retired) return;
    for (const region of this.attached.values())
      if (this.origins.isLost(region)) failForLostMemory('a window');
  }

  keepDetached(done: () => void): boolean {
    // Its own memory lasts as long as it does.
    if (!this.origins.excuse(this.attached.values()) || this.recalling) return false;
    this.lenders.push(done);
    return true;
  }

  /** Ends this rank's passive epoch, so that no other rank waits for its locks. */
  dropLocks(): void {
    const { epochs } = this;
    if (!epochs.isPassive) return;
    if (epochs.access === Epoch.lockAll) this.synchronize(Sync.unlockAll);
    for (const rank of epochs.targets) this.synchronize(Sync.unlock, rank);
    epochs.become(Epoch.none);
    this.origins.releaseAll();
  }

  /** This rank is done with the window. Waits for no other rank to be. */
  retire(): void {
    this.dropLocks();
    this.retired = true;
    this.recalling = true;
    this.loans.recall(() => this.community.windows.retire(this.serial, () => this.release()));
    this.recalling = false;
  }

  /** Collective. Closes what was left open and frees the window. */
  release(isExit = false): void {
    this.dropLocks();
    if (this.epochs.access === Epoch.start) this.synchronize(Sync.complete);
    // Some MPIs free a window's memory before every rank has stopped using it.
    const { comm } = this.community;
    let isSending = false;
    // A rank outside the community may yet receive a send from this memory. Then MPI_Finalize frees the window.
    if (isExit) isSending = comm.allreduce(state.leftSends && comm.size < state.size, 'lor');
    else comm.barrier();
    if (this.epochs.exposed) this.endExposure();
    if (this.fenced) this.synchronize(Sync.fence, 0, ASSERTIONS.noSucceed);
    this.partners.clear();
    if (isSending) return;
    this.freeInMpi();
    this.attached.clear();
    unreleased.delete(this);
    removeExposed(this);
    this.loans.recall();
    for (const done of this.lenders) done();
  }

  protected freeInMpi(): void {
    windows.winFree(this.id);
    releaseContextId();
  }

  private endExposure(): void {
    const end = performance.now() + PATIENCE_MS;
    while (!testExposure(this.id)) {
      if (performance.now() > end)
        failJob('cannot free a window', new Error('A post() was never answered by start()'));
    }
  }
}
