import { communicators, startDuplicate } from '../binding/communicators.js';
import { ANY_SOURCE, ANY_TAG, PROC_NULL, SELF } from '../binding/constants.js';
import { intercommunicators } from '../binding/intercommunicators.js';
import { badRank, checkInteger, checkRank, isRank } from '../runtime/arguments.js';
import { releaseContextId, reserveContextId } from '../runtime/context-ids.js';
import { ErrorScope } from '../runtime/error-scope.js';
import { Role, startOperation } from '../runtime/native-request.js';
import { isInUse } from '../runtime/progress.js';
import { keepMovingDuring } from '../runtime/stall.js';
import { state } from '../runtime/state.js';
import { StepQueue, type Steps } from '../runtime/steps.js';
import type { ReceiveLine } from './transfers.js';

/** Those that were freed with requests under way. A later `free()`, or the exit, ends them. */
const lingering = new Set<Context>();

/** One MPI communicator. It outlives the user's handle for as long as work on it is under way. */
export class Context extends ErrorScope {
  /** Those that have not ended, apart from the predefined ones. */
  static readonly made = new Set<Context>();
  readonly id: number;
  readonly rank: number;
  readonly size: number;
  /** How many ranks can be a source or destination. */
  readonly peers: number;
  /** Whether those ranks are another group's. */
  readonly isInter: boolean;
  /** Whether this comes from a `spawn` with mpi4node on both sides. Alike on all ranks. */
  isAllOurs = false;
  /** The most neighbours that this rank has in either direction. */
  degree = 0;
  readonly queue = new StepQueue(() => this.freeIfUnused());
  /** How many holds there are on the communicator. */
  users = 1;
  /** The object receives, once there has been one. */
  line: ReceiveLine | undefined = undefined;
  /** What `privateDuplicate` gives, once it has been made. */
  duplicate: Context | undefined = undefined;
  private freed = false;
  private isBorrowed = false;

  /** Takes over the communicator `id`. */
  constructor(id: number) {
    super();
    this.id = id;
    this.rank = communicators.commRank(id);
    this.size = communicators.commSize(id);
    const remoteSize = intercommunicators.remoteSize(id);
    this.peers = remoteSize || this.size;
    this.isInter = remoteSize > 0;
    if (id > SELF) Context.made.add(this);
  }

  /** Uses the communicator `id`, which other code owns. */
  static borrowing(id: number): Context {
    reserveContextId();
    const context = new Context(id);
    context.isBorrowed = true;
    return context;
  }

  /** Makes a communicator from this one by a blocking collective that returns its id, or -1 for none. */
  derive(make: (id: number) => number): Context | undefined {
    this.queue.drain();
    return this.adopt(() => make(this.id));
  }

  /** As `derive`, for a call that is not collective over this communicator. */
  adopt(make: () => number): Context | undefined {
    const id = this.guard(() => {
      reserveContextId();
      let made = -1;
      try {
        made = keepMovingDuring(make);
      } finally {
        if (made < 0) releaseContextId();
      }
      return made;
    });
    if (id < 0) return undefined;
    const context = new Context(id);
    context.handler = this.handler;
    context.isAllOurs = this.isAllOurs;
    return context;
  }

  /** Makes a duplicate. Always nonblocking, so that blocking and nonblocking collectives can share the step. */
  *duplicating(): Steps<Context> {
    reserveContextId();
    let ticket = -1;
    try {
      const request = startOperation({
        role: Role.other,
        context: this,
        issue: (_, request) => {
          ticket = startDuplicate(request, this.id);
        },
        result: () => communicators.commIdupResult(ticket),
        intact: () => true,
      });
      const copy = new Context((yield request) as number);
      copy.isAllOurs = this.isAllOurs;
      copy.degree = this.degree;
      return copy;
    } catch (error) {
      releaseContextId();
      throw error;
    }
  }

  /** The library's own duplicate, on which nothing can match a user's receive. Collective the first time. */
  *privateDuplicate(): Steps<Context> {
    this.duplicate ??= yield* this.duplicating();
    return this.duplicate;
  }

  /** Keeps the communicator until `release()`. */
  retain(): void {
    this.users++;
  }

  /** Gives up one hold on the communicator. The last frees it. */
  release(): void {
    this.users--;
    this.freeIfUnused();
  }

  private freeIfUnused(): void {
    if (this.users > 0 || !this.queue.idle || this.freed) return;
    // Open MPI 4 reads a freed communicator when a nonblocking collective on it ends.
    if (isInUse(this)) lingering.add(this);
    else this.end();
    if (lingering.size === 0) return;
    for (const context of lingering) if (context.users <= 0 && !isInUse(context)) context.end();
  }

  /** Frees the communicator now, by `free` if that is given. Further calls do nothing. */
  end(free?: () => void): void {
    if (this.freed) return;
    this.freed = true;
    Context.made.delete(this);
    lingering.delete(this);
    this.queue.close();
    this.duplicate?.release();
    if (free !== undefined) free();
    else if (this.isBorrowed) communicators.commForget(this.id);
    else communicators.commFree(this.id);
    releaseContextId();
  }

  /** Whether a probe here also moves all other traffic. On MPICH, one on a single rank does not. */
  get probesMakeProgress(): boolean {
    return this.size > 1;
  }

  /** Whether `rank` can be a source or destination. */
  isPeer(rank: unknown): boolean {
    return isRank(rank, this.peers);
  }

  /** Checks a destination. */
  checkDest(dest: unknown, name = 'dest'): number {
    if (isRank(dest, this.peers) || dest === PROC_NULL) return dest as number;
    throw badRank(dest, name, this.peers, ' or PROC_NULL');
  }

  /** Checks a source. */
  checkSource(source: unknown): number {
    if (isRank(source, this.peers) || source === ANY_SOURCE || source === PROC_NULL) return source as number;
    throw badRank(source, 'source', this.peers, ', ANY_SOURCE or PROC_NULL');
  }

  /** Checks the root of a collective, which is 0 if left out. */
  checkRoot(root: unknown = 0): number {
    return checkRank(root, 'root', this.peers);
  }
}

/** Checks the tag of a send, which is 0 if left out. */
export function checkSendTag(tag: unknown, name = 'tag'): number {
  return tag === undefined ? 0 : checkInteger(tag, name, 0, state.maxTag);
}

/** Checks the tag of a receive, which is ANY_TAG if left out. */
export function checkRecvTag(tag: unknown, name = 'tag'): number {
  return tag === undefined || tag === ANY_TAG ? ANY_TAG : checkInteger(tag, name, 0, state.maxTag);
}
