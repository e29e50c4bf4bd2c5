import { performance } from 'node:perf_hooks';
import { memory } from '../binding/memory.js';
import { ASSERTIONS, Sync } from '../binding/one-sided.js';
import { progress } from '../binding/requests.js';
import { windows } from '../binding/windows.js';
import type { Region } from '../datatype/region.js';
import type { Community } from './community.js';
import { Exposure, PATIENCE_MS } from './exposure.js';
import { isOpenMpi5WithoutRdma } from './open-mpi.js';
import type { Registry } from './registry.js';

/** A dynamic window. Detached memory is held for as long as an operation that began earlier may reach it. */
export class DynamicExposure extends Exposure {
  private readonly byBuffer = new WeakMap<ArrayBufferLike, Set<Region>>();
  /** The ids of detached regions that were still in use when last looked at, oldest look first. */
  private readonly lingering = new Set<number>();
  private readonly addresses = new Map<number, bigint>();
  private hasEverything = false;

  constructor(
    id: number,
    community: Community,
    private readonly registry: Registry,
  ) {
    super(id, community);
  }

  /** Exposes `region`, and returns its id. */
  attach(region: Region): number {
    const siblings = this.byBuffer.get(region.buffer) ?? new Set();
    for (const other of siblings) {
      if (other.overlaps(region)) throw new RangeError('Expected memory that is not yet attached for array');
    }
    this.sweep(this.registry.isFull ? this.lingering.size : 2);
    const address = memory.pointerTo(region.view);
    const byteLength = region.count * region.type.extent;
    const id = this.guard(() => this.registry.enter(Number(address), byteLength));
    try {
      if (!this.attachEverything()) windows.winAttach(this.id, address, byteLength);
    } catch (error) {
      this.forget(id);
      throw this.handle(error);
    }
    this.byBuffer.set(region.buffer, siblings.add(region));
    this.attached.set(id, region);
    this.addresses.set(id, address);
    return id;
  }

  /**
   * Open MPI 5 loses track of attachments that share a page, and deadlocks past 64. Without an RDMA device it
   * registers nothing, so one attachment can stand for all memory; origins check each range against its region.
   */
  private attachEverything(): boolean {
    if (!this.hasEverything && isOpenMpi5WithoutRdma()) {
      windows.winAttach(this.id, 1n << 16n, 2 ** 52);
      this.hasEverything = true;
    }
    return this.hasEverything;
  }

  /** Undoes `attach`. Waits for no other rank. */
  detach(id: number): void {
    const region = this.attached.get(id) as Region;
    if (!this.hasEverything) this.guard(() => windows.winDetach(this.id, this.addresses.get(id) as bigint));
    this.addresses.delete(id);
    this.byBuffer.get(region.buffer)?.delete(region);
    this.sweep(2);
    this.forget(id);
  }

  private forget(id: number): void {
    this.registry.revoke(id);
    this.dropUnlessInUse(id);
  }

  private dropUnlessInUse(id: number): boolean {
    this.lingering.delete(id);
    if (this.registry.recycle(id)) {
      this.attached.delete(id);
      return true;
    }
    this.lingering.add(id);
    return false;
  }

  /** Looks at `count` lingering regions again. */
  private sweep(count: number): void {
    for (let left = Math.min(count, this.lingering.size); left > 0; left--)
      this.dropUnlessInUse(this.lingering.values().next().value as number);
  }

  /** The address of the region `id` of `rank`, for an operation in the open epoch. */
  claim(rank: number, id: number, byteLength: number): number {
    this.epochs.admit(rank);
    if (byteLength === 0) return 0;
    // A program that only reads need never flush, and would keep the target's detached arrays for ever.
    if (this.epochs.isPassive && this.guard(() => this.registry.holdsDetached(rank, id)))
      this.synchronize(Sync.flush, rank);
    return this.guard(() => this.registry.claim(rank, id, byteLength));
  }

  override synchronize(kind: Sync, peer = 0, assertions = 0): void {
    if (kind === Sync.fence) {
      // Giving up a claim needs its target inside MPI, where the second fence keeps it.
      super.synchronize(kind, peer, assertions & ASSERTIONS.noPrecede);
      this.guard(() => this.registry.releaseAll());
      super.synchronize(kind, peer, assertions & ~ASSERTIONS.noPrecede);
      return;
    }
    super.synchronize(kind, peer, assertions);
    if (kind === Sync.flush || kind === Sync.unlock) this.guard(() => this.registry.release(peer));
    else if (kind === Sync.flushAll || kind === Sync.unlockAll || kind === Sync.complete)
      this.guard(() => this.registry.releaseAll());
  }

  override checkMemory(): void {
    // An origin gives up its claim a moment after its operations have arrived.
    const end = performance.now() + PATIENCE_MS;
    for (const id of [...this.lingering]) {
      if (!this.origins.isLost(this.attached.get(id) as Region)) continue;
      while (!this.dropUnlessInUse(id) && performance.now() < end) progress();
    }
    super.checkMemory();
  }

  protected override freeInMpi(): void {
    super.freeInMpi();
    this.registry.free();
  }
}
