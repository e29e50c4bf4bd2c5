import { communicators } from '../binding/communicators.js';
import { INT_MAX } from '../binding/constants.js';
import { checkInteger, checkSignal, invalid } from '../runtime/arguments.js';
import { Attributes } from '../runtime/attributes.js';
import type { ErrorHandler } from '../runtime/error-scope.js';
import { checkName, type Info, readInfo, withInfo } from '../runtime/info.js';
import { checkOptions } from '../runtime/options.js';
import type { MpiRequest, SignalOption } from '../runtime/request.js';
import type { Steps, Work } from '../runtime/steps.js';
import { barrier } from './collectives/regular.js';
import type { Context } from './context.js';
import { Group } from './group.js';
import { SendModes } from './send-modes.js';

/** The order of the ranks in a new communicator. */
export interface KeyOption {
  /** Lower keys get lower ranks; equal keys keep their order. By default, 0. */
  key?: number;
}

/** Checks the key of a split. */
export function checkKey(options: KeyOption | undefined): number {
  const { key = 0 } = checkOptions(options, 'key');
  return checkInteger(key, 'key', -INT_MAX, INT_MAX);
}

/** The communicators whose Fortran handles are known to the program. */
export const byFortranHandle = new Map<number, BaseCommunicator>();

/** What communicators with one group and with two have in common. */
export abstract class BaseCommunicator extends SendModes {
  /** Values that stay with this communicator on this rank. */
  readonly attributes = new Attributes(this);
  #group: Group | undefined;
  #fortranHandle: number | undefined;

  /** @internal */
  constructor(context: Context) {
    super(context);
    context.setHandler(context.handler, this);
  }

  /** A communicator of this class. @internal */
  protected like(context: Context): this {
    return new (this.constructor as new (context: Context) => this)(context);
  }

  /** The processes of this communicator, in rank order. Of an intercommunicator, those on this side. */
  get group(): Group {
    const { context } = this;
    if (this.#group === undefined || this.#group.freed) this.#group = Group.of(context);
    return this.#group;
  }

  /** A name for this rank's own use, which MPI's tools show too. At most 63 bytes. */
  get name(): string {
    // Open MPI makes names up, where the standard gives an empty one.
    return communicators.commName(this.context.id).replace(/^MPI COMM(UNICATOR)? \d.*/, '');
  }

  set name(name: string) {
    communicators.commSetName(this.context.id, checkName(name));
  }

  /** What an `MpiError` of this communicator's calls does on this rank. Communicators made from it inherit it. */
  get errorHandler(): ErrorHandler<BaseCommunicator> {
    return this.context.handler as ErrorHandler<BaseCommunicator>;
  }

  set errorHandler(handler: ErrorHandler<BaseCommunicator>) {
    this.context.setHandler(handler, this);
  }

  /** A copy of the hints in use. Setting it is collective, and leaves other hints as they are. */
  get info(): Info {
    return readInfo(communicators.commInfo(this.context.id));
  }

  set info(info: Info) {
    this.assertLive();
    withInfo(info, (id) => {
      const { context } = this;
      context.queue.drain();
      context.guard(() => communicators.commSetInfo(context.id, id));
    });
  }

  /** The integer by which other native code in this process can use this communicator. Not collective. */
  toFortran(): number {
    this.#fortranHandle = communicators.commToFortran(this.context.id);
    byFortranHandle.set(this.#fortranHandle, this);
    return this.#fortranHandle;
  }

  /** Whether `other` is this one, has the same ranks, has them in another order, or none of these. Not collective. */
  compare(other: BaseCommunicator): 'identical' | 'congruent' | 'similar' | 'unequal' {
    if (!(other instanceof BaseCommunicator)) throw invalid('other', 'a communicator', other);
    const [ours, theirs] = [this.groups(), other.groups()];
    if (other === this) return 'identical';
    if (ours.length !== theirs.length) return 'unequal';
    const results = ours.map((group, i) => group.compare(theirs[i]));
    return results.includes('unequal') ? 'unequal' : results.includes('similar') ? 'similar' : 'congruent';
  }

  /** @internal */
  protected groups(): Group[] {
    return [this.group];
  }

  /** Collective. A communicator with the same ranks and topology, and its own messages. */
  dup(): this {
    return this.#duplicate(this.context.derive((id) => communicators.commDup(id)) as Context);
  }

  /** Collective. The nonblocking `dup`. Attributes are copied when it completes. */
  idup(): MpiRequest<this> {
    return this.launch(this.#duplicating(this.context), undefined);
  }

  *#duplicating(context: Context): Steps<this> {
    const copy = yield* context.duplicating();
    copy.handler = context.handler;
    return this.#duplicate(copy);
  }

  #duplicate(context: Context): this {
    const copy = this.like(context);
    try {
      this.attributes.copyTo(copy.attributes);
    } catch (error) {
      copy.free();
      throw error;
    }
    return copy;
  }

  /** @internal */
  protected splitContext(color: unknown, options: KeyOption | undefined): Context | undefined {
    const key = checkKey(options);
    const checked = color === undefined || color === null ? -1 : checkInteger(color, 'color', 0, INT_MAX);
    return this.context.derive((id) => communicators.commSplit(id, checked, key));
  }

  /** Runs a collective in its blocking form. @internal */
  perform<T>(work: Work<unknown>): T {
    return this.context.queue.run(work) as T;
  }

  /** Starts a collective in its nonblocking form. The caller has checked the names in `options`. @internal */
  launch<T>(work: Work<unknown>, options: SignalOption | undefined): MpiRequest<T> {
    const signal = checkSignal(options?.signal);
    return this.context.queue.start(work as Work<T>).abortOn(signal);
  }

  /** Collective. Returns once every rank has called it. */
  barrier(): void {
    this.perform(barrier(this.context));
  }

  /** Collective. The nonblocking `barrier`. */
  ibarrier(options?: SignalOption): MpiRequest<void> {
    return this.launch(barrier(this.context), checkOptions(options, 'signal'));
  }

  /** @internal */
  protected override release(): void {
    if (this.#fortranHandle !== undefined) byFortranHandle.delete(this.#fortranHandle);
    try {
      this.attributes.clear();
    } finally {
      super.release();
    }
  }
}
