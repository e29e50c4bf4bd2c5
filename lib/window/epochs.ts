// Which epochs this rank has open on a window. MPI's own answer to a mistake here is often a hang or a crash.
import type { ErrorScope } from '../runtime/error-scope.js';
import { MpiError } from '../runtime/errors.js';

/** Which kind of access epoch is open. */
export enum Epoch {
  none,
  /** After a fence. It is an epoch only once an operation is issued. */
  fence,
  start,
  locks,
  lockAll,
}

const OPENED_BY = {
  [Epoch.none]: 'nothing',
  [Epoch.fence]: 'fence()',
  [Epoch.start]: 'start()',
  [Epoch.locks]: 'lock()',
  [Epoch.lockAll]: 'lockAll()',
};

/** The open epochs of one window on this rank. */
export class Epochs {
  access = Epoch.none;
  /** The targets of `start` or `lock`. */
  readonly targets = new Set<number>();
  /** Whether `post` has opened an exposure epoch. */
  exposed = false;
  /** Whether an operation has been issued since the last fence. */
  issued = false;

  private readonly errors: ErrorScope;

  constructor(errors: ErrorScope) {
    this.errors = errors;
  }

  /** What to throw for a call that does not fit the open epochs, once the window's handler has run. */
  refusal(message: string): unknown {
    return this.errors.handle(new MpiError('MPI_ERR_RMA_SYNC', message));
  }

  /** Whether the access epoch is a passive one. */
  get isPassive(): boolean {
    return this.access >= Epoch.locks;
  }

  /** Throws unless `rank` may be accessed now. */
  admit(rank: number): void {
    if (this.access !== Epoch.lockAll) this.admitSome(rank);
  }

  /** Apart from `admit`, so that V8 inlines that. */
  private admitSome(rank: number): void {
    if (this.access === Epoch.fence) this.issued = true;
    else if (!this.targets.has(rank)) {
      throw this.refusal(
        `Rank ${rank} is accessed outside an epoch: open one on it with fence(), start(), lock() or lockAll()`,
      );
    }
  }

  /** Throws unless this rank holds a lock: on `rank`, if that is given. */
  requireLock(call: string, rank?: number): void {
    if (this.access !== Epoch.lockAll) this.requireSomeLock(call, rank);
  }

  private requireSomeLock(call: string, rank: number | undefined): void {
    if (this.access === Epoch.locks && (rank === undefined || this.targets.has(rank))) return;
    throw this.refusal(
      `${call} needs a lock${rank === undefined ? '' : ` on rank ${rank}`}: call lock() or lockAll() first`,
    );
  }

  /** Throws unless the access epoch is `epoch`, which `call` closes. */
  requireOpen(call: string, epoch: Epoch): void {
    if (this.access !== epoch) throw this.refusal(`${call} needs an earlier ${OPENED_BY[epoch]}`);
  }

  /** Throws unless `call` may open an epoch beside the present one, which it may if that is `compatible`. */
  requireFree(call: string, ...compatible: Epoch[]): void {
    const { access } = this;
    if (access === Epoch.none || compatible.includes(access) || (access === Epoch.fence && !this.issued))
      return;
    throw this.refusal(`${call} cannot be called inside the epoch that ${OPENED_BY[access]} opened`);
  }

  /** Throws unless an exposure epoch is open, or with `open` false, unless none is. */
  requireExposure(call: string, open: boolean): void {
    if (this.exposed === open) return;
    throw this.refusal(
      open ? `${call} needs an earlier post()` : `${call} cannot be called between post() and wait()`,
    );
  }

  /** Starts a new access epoch, or none. */
  become(access: Epoch): void {
    this.access = access;
    this.issued = false;
    if (this.targets.size > 0) this.targets.clear();
  }
}
