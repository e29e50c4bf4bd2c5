import { communicators, startDuplicate } from '../binding/communicators.js';
import { ANY_SOURCE, ANY_TAG, PROC_NULL } from '../binding/constants.js';
import { badNumber, checkInteger } from '../runtime/arguments.js';
import { releaseContextId, reserveContextId } from '../runtime/context-ids.js';
import { ErrorScope } from '../runtime/error-scope.js';
import { Role, startOperation } from '../runtime/native-request.js';
import { state } from '../runtime/state.js';
import { StepQueue, type Steps, step } from '../runtime/steps.js';

/** One MPI communicator. It outlives the user's handle for as long as work on it is under way. */
export class Context extends ErrorScope {
  readonly id: number;
  readonly rank: number;
  readonly size: number;
  /** How many ranks can be a source or destination. */
  readonly peers: number;
  readonly queue = new StepQueue(() => this.freeIfUnused());
  private users = 1;
  private freed = false;
  private duplicate: Context | undefined = undefined;

  /** Takes over the communicator `id`. */
  constructor(id: number, peers?: number) {
    super();
    this.id = id;
    this.rank = communicators.commRank(id);
    this.size = communicators.commSize(id);
    this.peers = peers ?? this.size;
  }

  /** Makes a communicator from this one by a blocking collective that returns its id, or -1 for none. */
  derive(make: (id: number) => number): Context | undefined {
    reserveContextId();
    let id = -1;
    try {
      this.queue.drain();
      id = make(this.id);
    } finally {
      if (id < 0) releaseContextId();
    }
    return id < 0 ? undefined : new Context(id);
  }

  /** The library's own duplicate, on which nothing can match a user's receive. Collective the first time. */
  *privateDuplicate(): Steps<Context> {
    if (this.duplicate === undefined) {
      reserveContextId();
      let ticket = -1;
      // Always nonblocking, as a blocking collective and a nonblocking one may both be the first to need it.
      const request = startOperation({
        role: Role.other,
        issue: (_, request) => {
          ticket = startDuplicate(request, this.id);
        },
        result: () => communicators.commIdupResult(ticket),
        intact: () => true,
      });
      this.duplicate = new Context(yield* step(request));
    }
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
    if (this.users > 0 || this.freed || !this.queue.idle) return;
    this.freed = true;
    this.duplicate?.release();
    communicators.commFree(this.id);
    releaseContextId();
  }

  private isPeer(rank: unknown): boolean {
    return typeof rank === 'number' && (rank | 0) === rank && rank >= 0 && rank < this.peers;
  }

  /** Checks a destination. */
  checkDest(dest: unknown, name = 'dest'): number {
    if (this.isPeer(dest) || dest === PROC_NULL) return dest as number;
    throw badNumber(name, `a rank from 0 to ${this.peers - 1} or PROC_NULL`, dest);
  }

  /** Checks a source. */
  checkSource(source: unknown): number {
    if (this.isPeer(source) || source === ANY_SOURCE || source === PROC_NULL) return source as number;
    throw badNumber('source', `a rank from 0 to ${this.peers - 1}, ANY_SOURCE or PROC_NULL`, source);
  }

  /** Checks the root of a collective, which is 0 if left out. */
  checkRoot(root: unknown = 0): number {
    if (this.isPeer(root)) return root as number;
    throw badNumber('root', `a rank from 0 to ${this.peers - 1}`, root);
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
