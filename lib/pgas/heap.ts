import type { Communicator } from '../comm/communicator.js';
import { Community } from '../window/community.js';
import {
  checkElementType,
  checkLength,
  type Elements,
  type ElementType,
  signatureOf,
} from '../window/elements.js';
import { Retirements } from '../window/retirements.js';
import { Chunk, type Host } from './chunk.js';
import { Segment } from './segment.js';

/** A cache line, so that ranks writing to different arrays do not slow each other. */
const ALIGNMENT = 64;
const LEAST_CHUNK_BYTES = 2 ** 20;
/** A new chunk is this share of the heap: few windows for many arrays, and at most 3% unused. */
const GROWTH = 1 / 32;
/** An empty chunk is kept for this many allocations, as a loop is likely to ask for its size again. */
const IDLE_ALLOCATIONS = 3;

const aligned = (bytes: number): number => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

const heaps = new WeakMap<Community, Heap>();

/** Carves arrays from a few large windows. Every rank keeps the same books, so an array has one offset. */
export class Heap {
  private readonly community: Community;
  private readonly host: Host | undefined;
  private readonly segments = new Retirements();
  private chunks: Chunk[] = [];

  private constructor(community: Community) {
    this.community = community;
    const { comm, neighbors, isOneHost } = community;
    if (comm.allreduce(process.env.MPI4NODE_SHARED_MEMORY !== '0', 'land')) {
      this.host = {
        comm: isOneHost ? comm : comm.splitShared(),
        ranks: new Map(neighbors.map((rank, i) => [rank, i])),
      };
    }
  }

  /** Collective. The heap of the ranks of `comm`. */
  static of(comm: Communicator): Heap {
    const community = Community.of(comm);
    const heap = heaps.get(community) ?? new Heap(community);
    heaps.set(community, heap);
    return heap;
  }

  /** Whether every rank may use every other's memory directly, as long as /dev/shm lasts. */
  get isDirect(): boolean {
    return this.host !== undefined && this.community.isOneHost;
  }

  /** Orders direct access against one-sided access, for every array. */
  sync(): void {
    for (const chunk of this.chunks) if (chunk.remote !== undefined || chunk === this.chunks[0]) chunk.sync();
  }

  /** Collective. An array on every rank, zeroed unless its owner is about to fill it. If `isSymmetric`, the lengths must agree. */
  allocate<A extends Elements>(
    type: ElementType<A>,
    length: number,
    isSymmetric: boolean,
    isZeroed = true,
  ): Segment<A> {
    const { comm } = this.community;
    const { lengths } = this.community.convene(this.segments, () => {
      checkLength(length, checkElementType(type));
      return { length, signature: `${isSymmetric ? `${length} ` : ''}elements of ${signatureOf(type)}` };
    });
    const longest = lengths.reduce((a, b) => Math.max(a, b));
    const shortest = lengths.reduce((a, b) => Math.min(a, b));
    const bytes = aligned(longest * type.extent || 1);
    const { chunk, offset, taken } = this.place(
      bytes,
      aligned(shortest * type.extent || 1),
      aligned(length * type.extent || 1),
    );
    const serial = this.segments.enlist();
    const retire = (): void => this.segments.retire(serial, () => chunk.space.give(offset, taken));
    const segment = new Segment(
      chunk,
      offset,
      type,
      comm.rank,
      longest === shortest ? length : lengths,
      retire,
      isZeroed,
    );
    // No rank may write to the array before its owner has zeroed it.
    chunk.sync();
    comm.barrier();
    return segment;
  }

  /** Finds room for an array of `least` to `most` bytes, of which this rank has `own`. */
  private place(most: number, least: number, own: number): { chunk: Chunk; offset: number; taken: number } {
    const total = this.chunks.reduce((sum, { space }) => sum + space.capacity, 0);
    const standard = aligned(Math.max(LEAST_CHUNK_BYTES, total * GROWTH));
    // Reserving the longest share on every rank would waste too much, so such an array gets a chunk of its own.
    const isUneven = most > LEAST_CHUNK_BYTES && least < most * (1 - GROWTH) && most > standard;
    for (const chunk of isUneven ? [] : this.chunks) {
      // A small array must not keep a large chunk alive.
      const { space } = chunk;
      const offset =
        space.isEmpty && space.capacity > 2 * Math.max(most, standard) ? undefined : space.take(most);
      if (offset === undefined) continue;
      chunk.idleAllocations = 0;
      this.releaseEmpty(IDLE_ALLOCATIONS);
      return { chunk, offset, taken: most };
    }
    this.releaseEmpty(0);
    const capacity = isUneven ? least : Math.max(most, standard);
    const chunk = new Chunk(this.community, this.host, isUneven ? own : capacity, capacity);
    this.chunks.push(chunk);
    const taken = isUneven ? least : most;
    return { chunk, offset: chunk.space.take(taken) as number, taken };
  }

  private releaseEmpty(patience: number): void {
    this.chunks = this.chunks.filter((chunk) => {
      const keep = !chunk.space.isEmpty || chunk.idleAllocations++ < patience;
      if (!keep) chunk.release();
      return keep;
    });
  }
}

/** Collective. An array on each rank of `comm` that all can reach. The lengths may differ. */
export function allocateSegment<A extends Elements>(
  comm: Communicator,
  type: ElementType<A>,
  length: number,
  isZeroed = true,
): Segment<A> {
  return Heap.of(comm).allocate(type, length, false, isZeroed);
}
