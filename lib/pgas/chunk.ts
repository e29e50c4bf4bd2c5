import { memory } from '../binding/memory.js';
import { Sync } from '../binding/one-sided.js';
import type { Communicator } from '../comm/communicator.js';
import { basicTypes } from '../datatype/basic.js';
import { NoSharedRoom } from '../window/allocation.js';
import type { Community } from '../window/community.js';
import { type Alias, alignedAlias } from '../window/huge-pages.js';
import { memoryFence } from '../window/memory-fence.js';
import { Window } from '../window/window.js';
import { FreeList } from './free-list.js';

/** The ranks of a heap that may use each other's memory directly. */
export interface Host {
  readonly comm: Communicator;
  /** Each one's rank in `comm`, by its rank in the heap. */
  readonly ranks: ReadonlyMap<number, number>;
}

/** The memory of several ranks, and the byte at which each one's starts. */
export interface Joined {
  readonly buffer: ArrayBuffer;
  readonly starts: readonly number[];
}

/** The most that every supported Node can view. */
const MAX_JOINED_BYTES = 2 ** 32;

function allocateShared(community: Community, host: Host, bytes: number): Window<Uint8Array> | undefined {
  let window: Window<Uint8Array> | undefined;
  try {
    window = Window.allocateShared(host.comm, basicTypes.byte, bytes);
  } catch (error) {
    if (!(error instanceof NoSharedRoom)) throw error;
  }
  if (community.comm.allreduce(window !== undefined, 'land')) return window;
  window?.exposure.release();
  return undefined;
}

/** All the memory of a shared window, whose parts MPI lays end to end. */
function extentOf(shared: Window<Uint8Array>): { base: bigint; bytes: number } {
  const base = memory.pointerTo(shared.sharedQuery(0));
  const last = shared.sharedQuery(shared.comm.size - 1);
  return { base, bytes: Number(memory.pointerTo(last) - base) + last.length };
}

/** One block of the heap on every rank: shared with the ranks of its host, and exposed to the others. */
export class Chunk {
  /** Where arrays can still go. The same on every rank. */
  readonly space: FreeList;
  /** How many allocations have passed it by while it was empty. */
  idleAllocations = 0;
  /** The window for ranks that cannot address it; undefined if all can. */
  readonly remote: Window<Uint8Array> | undefined;
  private readonly shared: Window<Uint8Array> | undefined;
  private readonly windows: Window<Uint8Array>[];
  private readonly host: Host | undefined;
  /** Through which this rank addresses `shared`, if that is faster. */
  private readonly alias: Alias | undefined;
  private readonly neighbors: Uint8Array[] = [];
  /** The bytes from here on have not been handed out, and are still zero. */
  private untouched = 0;
  private joinedMemory: Joined | undefined;

  /** Collective. Takes `bytes` on this rank, of which `capacity` are there on every rank. */
  constructor(community: Community, host: Host | undefined, bytes: number, capacity: number) {
    const { comm } = community;
    this.host = host;
    this.shared = host && allocateShared(community, host, bytes);
    if (this.shared === undefined) this.remote = Window.allocate(comm, basicTypes.byte, bytes);
    else if (!community.isOneHost) this.remote = Window.create(comm, this.shared.local);
    this.windows = [this.remote, this.shared].filter((window) => window !== undefined);
    for (const window of this.windows) window.lockAll({ assert: 'noCheck' });
    if (this.shared !== undefined) {
      const { base, bytes } = extentOf(this.shared);
      this.alias = alignedAlias(base, bytes);
    }
    this.space = new FreeList(capacity);
  }

  private get shift(): bigint {
    return this.alias?.shift ?? 0n;
  }

  /** The address of `bytes` bytes at `offset` on this rank, which are zeros if `isZeroed`. */
  claim(offset: number, bytes: number, isZeroed: boolean): bigint {
    const address = (this.shared ?? this.windows[0]).base + this.shift + BigInt(offset);
    const dirty = Math.min(bytes, this.untouched - offset);
    if (isZeroed && dirty > 0) memory.zeroMemory(address, dirty);
    this.untouched = Math.max(this.untouched, offset + bytes);
    return address;
  }

  /** The memory of `rank`, if this rank can address it. */
  bytesOf(rank: number): Uint8Array | undefined {
    const neighbor = this.host?.ranks.get(rank);
    if (this.shared === undefined || neighbor === undefined)
      return rank === this.remote?.rank ? this.remote.local : undefined;
    const part = this.shared.sharedQuery(neighbor);
    const { loans } = this.shared.exposure;
    this.neighbors[neighbor] ??= new Uint8Array(loans.lend(memory.pointerTo(part) + this.shift, part.length));
    return this.neighbors[neighbor];
  }

  /** Every rank's memory as one buffer, if all share a host and it is not too large. Alike on all ranks. */
  joined(): Joined | undefined {
    const { shared } = this;
    if (this.joinedMemory !== undefined || shared === undefined || this.remote !== undefined)
      return this.joinedMemory;
    const { base, bytes } = extentOf(shared);
    if (bytes >= MAX_JOINED_BYTES) return undefined;
    const starts = Array.from({ length: shared.comm.size }, (_, rank) =>
      Number(memory.pointerTo(shared.sharedQuery(rank)) - base),
    );
    this.joinedMemory = { buffer: shared.exposure.loans.lend(base + this.shift, bytes), starts };
    return this.joinedMemory;
  }

  /** Orders direct access against one-sided access. */
  sync(): void {
    if (this.remote === undefined) memoryFence();
    else this.remote.exposure.synchronize(Sync.sync);
  }

  /** Collective. */
  release(): void {
    for (const window of this.windows) window.exposure.release();
    this.alias?.unmap();
  }
}
