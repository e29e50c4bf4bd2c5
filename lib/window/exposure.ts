import { performance } from 'node:perf_hooks';
import { memory } from '../binding/memory.js';
import { ASSERTIONS, Sync, synchronize, testExposure } from '../binding/one-sided.js';
import { windows } from '../binding/windows.js';
import type { Region } from '../datatype/region.js';
import { releaseContextId } from '../runtime/context-ids.js';
import { ErrorScope } from '../runtime/error-scope.js';
import { failForLostMemory, failJob } from '../runtime/failure.js';
import { library } from '../runtime/library.js';
import { atExit } from '../runtime/lifecycle.js';
import { addExposed, removeExposed } from '../runtime/progress.js';
import { keepTurning } from '../runtime/scheduler.js';
import type { Community } from './community.js';
import { Loans } from './elements.js';
import { Epoch, Epochs } from './epochs.js';
import { Origins } from './origins.js';

/** How long a released window waits for the end of an exposure epoch that was left open. */
const EXPOSURE_PATIENCE_MS = 2000;

/** Every window that MPI still has, in the order of creation. */
const unreleased = new Set<Exposure>();

// Newest first, because a window may lie in the memory of an older one.
atExit(() => {
  for (const exposure of unreleased) exposure.dropLocks();
  for (const exposure of [...unreleased].reverse()) exposure.release();
});

/** One MPI window. It outlives the user's handle until every rank has freed its own. */
export class Exposure extends ErrorScope {
  readonly id: number;
  readonly community: Community;
  readonly epochs: Epochs = new Epochs(this);
  readonly origins = new Origins();
  readonly loans = new Loans();
  /** JavaScript's memory that other ranks can reach, by its address. */
  readonly attached = new Map<bigint, Region>();
  /** Whether the last fence opened an epoch. Alike on all ranks. */
  fenced = false;
  private readonly byBuffer = new WeakMap<ArrayBufferLike, Set<Region>>();
  /** Tell those whose freed memory this window still uses that it is done. */
  private readonly lenders: (() => void)[] = [];
  private retired = false;
  private recalling = false;
  private hasEverything = false;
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
    try {
      synchronize(this.id, kind, peer, assertions);
    } catch (error) {
      throw this.handle(error);
    }
  }

  /** Exposes `region` in a dynamic window, and returns its address. */
  attach(region: Region): bigint {
    const siblings = this.byBuffer.get(region.buffer) ?? new Set();
    for (const other of siblings) {
      if (other.overlaps(region)) throw new RangeError('Expected memory that is not yet attached for array');
    }
    const address = memory.pointerTo(region.view);
    if (!this.attachEverything())
      this.guard(() => windows.winAttach(this.id, address, region.count * region.type.extent));
    this.byBuffer.set(region.buffer, siblings.add(region));
    this.attached.set(address, region);
    return address;
  }

  /**
   * Open MPI 5 loses track of attachments that share a page, and deadlocks past 64. Without an RDMA device it
   * registers nothing, so one attachment can stand for all memory; origins check each range against its region.
   */
  private attachEverything(): boolean {
    if (!this.hasEverything && library().vendor === 'Open MPI' && process.env.OMPI_MCA_osc === '^ucx') {
      this.guard(() => windows.winAttach(this.id, 1n << 16n, 2 ** 52));
      this.hasEverything = true;
    }
    return this.hasEverything;
  }

  /** Undoes `attach`. */
  detach(address: bigint): void {
    const region = this.attached.get(address) as Region;
    if (!this.hasEverything) this.guard(() => windows.winDetach(this.id, address));
    this.byBuffer.get(region.buffer)?.delete(region);
    this.attached.delete(address);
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
  release(): void {
    this.dropLocks();
    if (this.epochs.access === Epoch.start) this.synchronize(Sync.complete);
    // Some MPIs free a window's memory before every rank has stopped using it.
    this.community.comm.barrier();
    if (this.epochs.exposed) this.endExposure();
    if (this.fenced) this.synchronize(Sync.fence, 0, ASSERTIONS.noSucceed);
    windows.winFree(this.id);
    releaseContextId();
    this.attached.clear();
    unreleased.delete(this);
    removeExposed(this);
    this.loans.recall();
    for (const done of this.lenders) done();
  }

  private endExposure(): void {
    const end = performance.now() + EXPOSURE_PATIENCE_MS;
    while (!testExposure(this.id)) {
      if (performance.now() > end)
        failJob('cannot free a window', new Error('A post() was never answered by start()'));
    }
  }
}
