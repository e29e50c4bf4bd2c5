import { communicators } from '../binding/communicators.js';
import { INT_MAX, SELF, WORLD } from '../binding/constants.js';
import { checkInteger, checkOptions, invalid } from '../runtime/arguments.js';
import { Collectives } from './collectives/collectives.js';
import { Context } from './context.js';
import { Group } from './group.js';
import { Objects } from './objects/objects.js';

/** The order of the ranks in a new communicator. */
export interface KeyOption {
  /** Lower keys get lower ranks; equal keys keep their order. By default, 0. */
  key?: number;
}

function checkKey(options: KeyOption | undefined): number {
  const { key = 0 } = checkOptions(options);
  return checkInteger(key, 'key', -INT_MAX, INT_MAX);
}

/** A group of ranks, and a space of messages that no other communicator's can match. */
export class Communicator extends Collectives {
  #objects: Objects | undefined;
  #internal: Communicator | undefined;
  #group: Group | undefined;

  /** The processes of this communicator, in rank order. */
  get group(): Group {
    const { context } = this;
    if (this.#group === undefined || this.#group.freed) this.#group = Group.of(context);
    return this.#group;
  }

  /** The same calls for any value that `structuredClone` can copy. */
  get objects(): Objects {
    this.#objects ??= new Objects(this);
    return this.#objects;
  }

  /** Collective. A communicator with the same ranks and its own messages. */
  dup(): Communicator {
    return new Communicator(this.context.derive((id) => communicators.commDup(id)) as Context);
  }

  /** Collective. A communicator of the ranks that pass the same `color`. Undefined leaves this rank out. */
  split(color: number, options?: KeyOption): Communicator;
  split(color: number | undefined | null, options?: KeyOption): Communicator | undefined;
  split(color: number | undefined | null, options?: KeyOption): Communicator | undefined {
    const key = checkKey(options);
    const checked = color === undefined || color === null ? -1 : checkInteger(color, 'color', 0, INT_MAX);
    const context = this.context.derive((id) => communicators.commSplit(id, checked, key));
    return context && new Communicator(context);
  }

  /** Collective. A communicator of the ranks that can share memory with this one: those on its host. */
  splitShared(options?: KeyOption): Communicator {
    const key = checkKey(options);
    return new Communicator(this.context.derive((id) => communicators.commSplitShared(id, key)) as Context);
  }

  /**
   * The private duplicate, on which the upper layers talk; they never receive with ANY_TAG. Collective. It ends
   * with this communicator, unless its context is retained. @internal
   */
  internal(): Communicator {
    const { context } = this;
    context.queue.drain();
    this.#internal ??= new Communicator(context.queue.run(context.privateDuplicate()));
    return this.#internal;
  }
}

/** `init()`'s and `self()`'s communicators, which last as long as MPI. */
class Predefined extends Communicator {
  override free(): void {}
}

/** The communicator of all ranks, and that of this rank alone. */
export function predefinedCommunicators(): { world: Communicator; self: Communicator } {
  return { world: new Predefined(new Context(WORLD)), self: new Predefined(new Context(SELF)) };
}

/** Returns `comm` if it is a live communicator. */
export function checkCommunicator(comm: unknown, name = 'comm'): Communicator {
  if (!(comm instanceof Communicator)) throw invalid(name, 'a Communicator', comm);
  comm.assertLive();
  return comm;
}
