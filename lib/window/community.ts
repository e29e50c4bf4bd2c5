import { statfsSync } from 'node:fs';
import { communicators } from '../binding/communicators.js';
import { groups } from '../binding/groups.js';
import { agree } from '../comm/agree.js';
import { Communicator, checkCommunicator } from '../comm/communicator.js';
import type { Context } from '../comm/context.js';
import { Retirements } from './retirements.js';

/** What MPI may need in /dev/shm beside a window's data. */
const SHARED_MEMORY_MARGIN = 4 * 2 ** 20;

/** What a rank asks of a collective allocation. */
export interface Wish {
  /** How many elements this rank wants. */
  readonly length: number;
  /** Whatever must be alike on every rank. */
  readonly signature: string;
}

function hash(text: string): number {
  let value = 0;
  for (let i = 0; i < text.length; i++) value = (Math.imul(value, 0x01000193) ^ text.charCodeAt(i)) | 0;
  return value;
}

function freeSharedBytes(): number {
  try {
    const { bavail, bsize } = statfsSync('/dev/shm');
    return bavail * bsize;
  } catch {
    // Systems without it keep shared memory elsewhere.
    return Number.POSITIVE_INFINITY;
  }
}

/** What each rank tells the others at an allocation. */
enum Told {
  length,
  signature,
  retiredCount,
  soleRetired,
  count,
}

const byMembers = new Map<string, Community>();
const byContext = new WeakMap<Context, Community>();

/**
 * The ranks that allocate memory together. Communicators with the same ranks in the same order have one
 * community, so the windows of a communicator that has been freed are still released.
 */
export class Community {
  /** Private, and for blocking collectives only. */
  readonly comm: Communicator;
  /** For the barriers that close `withFence`, which a failed rank leaves pending. */
  readonly fences: Communicator;
  /** The ranks on this host, in order. */
  readonly neighbors: readonly number[];
  /** Whether all ranks are on one host. */
  readonly isOneHost: boolean;
  readonly windows = new Retirements();
  private readonly ownRow = new Float64Array(Told.count);
  private readonly rows: Float64Array;

  private constructor(context: Context) {
    this.comm = new Communicator(context.derive((id) => communicators.commDup(id)) as Context);
    this.rows = new Float64Array(Told.count * this.comm.size);
    this.fences = this.comm.dup();
    const host = this.comm.splitShared();
    // One rank held as a float would make V8 check all ranks as floats.
    this.neighbors = Array.from(host.allgather(this.comm.rank), (rank) => rank | 0);
    this.isOneHost = host.size === this.comm.size;
    host.free();
  }

  /** Collective. The community of `comm`, once its earlier collectives have been issued. */
  static of(comm: unknown): Community {
    const { context } = checkCommunicator(comm);
    context.queue.drain();
    let community = byContext.get(context);
    if (community === undefined) {
      const members = groups.commMembers(context.id, false).join();
      community = byMembers.get(members) ?? new Community(context);
      byMembers.set(members, community);
      byContext.set(context, community);
    }
    return community;
  }

  /**
   * Collective. Opens an allocation: runs `check` and returns its wish with every rank's length, after
   * releasing what all have retired. Throws on every rank if a check throws or the signatures differ.
   */
  convene<W extends Wish>(retirements: Retirements, check: () => W): { wish: W; lengths: Float64Array } {
    const { comm, ownRow, rows } = this;
    let wish: W | undefined;
    let failure: unknown;
    try {
      wish = check();
    } catch (error) {
      failure = error;
    }
    ownRow[Told.length] = wish?.length ?? -1;
    ownRow[Told.signature] = hash(wish?.signature ?? '');
    ownRow[Told.retiredCount] = retirements.count;
    ownRow[Told.soleRetired] = retirements.sole;
    comm.allgather(ownRow, { out: rows });
    const lengths = this.column(Told.length);
    if (wish === undefined || lengths.includes(-1)) {
      agree(comm, () => {
        if (wish === undefined) throw failure;
      });
    }
    const odd = this.column(Told.signature).findIndex((signature) => signature !== rows[Told.signature]);
    if (odd >= 0) {
      const [first, other] = [0, odd].map((root) => comm.objects.bcast(wish?.signature, { root }));
      throw new RangeError(
        `Expected every rank to ask for the same, but rank 0 asks for ${first} and rank ${odd} for ${other}`,
      );
    }
    retirements.settle(comm, this.column(Told.retiredCount), this.column(Told.soleRetired));
    return { wish: wish as W, lengths: new Float64Array(lengths) };
  }

  private column(told: Told): number[] {
    const { rows } = this;
    const column: number[] = [];
    for (let at: number = told; at < rows.length; at += Told.count) column.push(rows[at]);
    return column;
  }

  /** Collective. Whether every host has the shared memory for `lengths[rank]` elements of `extent` bytes. */
  hasSharedRoom(lengths: Float64Array, extent: number): boolean {
    const needed = this.neighbors.reduce((sum, rank) => sum + lengths[rank] * extent, SHARED_MEMORY_MARGIN);
    // MPI maps the memory without reserving it, and the first write past the end is a SIGBUS.
    return this.comm.allreduce(needed <= freeSharedBytes(), 'land');
  }
}
