import { memory } from '../binding/memory.js';
import { Sync } from '../binding/one-sided.js';
import type { Communicator } from '../comm/communicator.js';
import { basicTypes } from '../datatype/basic.js';
import { NoSharedRoom } from '../window/allocation.js';
import type { Community } from '../window/community.js';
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
    this.space = new FreeList(capacity);
  }

  /** The address of `bytes` zeros at `offset` on this rank. */
  claim(offset: number, bytes: number): bigint {
    const address = this.windows[0].base + BigInt(offset);
    const dirty = Math.min(bytes, this.untouched - offset);
    if (dirty > 0) memory.zeroMemory(address, dirty);
    this.untouched = Math.max(this.untouched, offset + bytes);
    return address;
  }

  /** The memory of `rank`, if this rank can address it. */
  bytesOf(rank: number): Uint8Array | undefined {
    const neighbor = this.host?.ranks.get(rank);
    if (this.shared !== undefined && neighbor !== undefined) return this.shared.sharedQuery(neighbor);
    return rank === this.remote?.rank ? this.remote.local : undefined;
  }

  /** Every rank's memory as one buffer, if all share a host and it is not too large. Alike on all ranks. */
  joined(): Joined | undefined {
    const { shared } = this;
    if (this.joinedMemory !== undefined || shared === undefined || this.remote !== undefined)
      return this.joinedMemory;
    // MPI lays the ranks' parts of a shared window end to end.
    const parts = Array.from({ length: shared.comm.size }, (_, rank) => shared.sharedQuery(rank));
    const base = memory.pointerTo(parts[0]);
    const starts = parts.map((part) => Number(memory.pointerTo(part) - base));
    const bytes = starts[parts.length - 1] + parts[parts.length - 1].length;
    if (bytes < MAX_JOINED_BYTES)
      this.joinedMemory = { buffer: shared.exposure.loans.lend(base, bytes), starts };
    return this.joinedMemory;
  }

  /** Orders direct access against one-sided access. */
  sync(): void {
    this.windows[0].exposure.synchronize(Sync.sync);
  }

  /** Collective. */
  release(): void {
    for (const window of this.windows) window.exposure.release();
  }
}
