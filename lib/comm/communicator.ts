import { communicators } from '../binding/communicators.js';
import { INT_MAX, SELF, WORLD } from '../binding/constants.js';
import { intercommunicators } from '../binding/intercommunicators.js';
import { topologies } from '../binding/topologies.js';
import { checkInteger, invalid, outOfRange } from '../runtime/arguments.js';
import { checkOptions } from '../runtime/options.js';
import { assertRunning } from '../runtime/state.js';
import { byFortranHandle, checkKey, type KeyOption } from './base-communicator.js';
import { PersistentCollectives } from './collectives/persistent.js';
import { Context, checkSendTag } from './context.js';
import { checkGroup, type Group } from './group.js';
import { type BridgeOptions, bridgeTo } from './inter/bridge.js';
import type { Intercommunicator } from './inter/intercommunicator.js';
import { type SpawnOptions, spawnProcesses } from './inter/spawn.js';
import { Objects } from './objects/objects.js';
import type { TagOption } from './point-to-point.js';
import { noteFaults } from './receive-room.js';
import type { CartesianCommunicator } from './topology/cartesian.js';
import { type CartesianOptions, createCartesian, createGraph, type GraphOptions } from './topology/create.js';
import type { GraphCommunicator } from './topology/graph.js';

/** The classes that build on this one. world.ts names them, since importing them here would be a cycle. */
export const classes = {} as {
  cartesian: typeof CartesianCommunicator;
  graph: typeof GraphCommunicator;
  inter: typeof Intercommunicator;
};

/** A group of ranks, and a space of messages that no other communicator's can match. */
export class Communicator extends PersistentCollectives {
  #objects: Objects | undefined;
  #internal: Communicator | undefined;

  /**
   * The communicator with this handle, from `toFortran()` or from other native code. That code keeps owning its
   * own: it must outlive the result, and `free()` leaves it alone. Not collective.
   */
  static fromFortran(handle: number): Communicator {
    const comm = communicatorWithHandle(handle);
    if (comm instanceof Communicator) return comm;
    throw new TypeError(`Handle ${handle} has two groups: use Intercommunicator.fromFortran`);
  }

  /** The same calls for any value that `structuredClone` can copy. */
  get objects(): Objects {
    this.#objects ??= new Objects(this);
    return this.#objects;
  }

  /** Collective. A communicator of the ranks that pass the same `color`. Undefined leaves this rank out. */
  split(color: number, options?: KeyOption): Communicator;
  split(color: number | undefined | null, options?: KeyOption): Communicator | undefined;
  split(color: number | undefined | null, options?: KeyOption): Communicator | undefined {
    return plain(this.splitContext(color, options));
  }

  /** Collective. A communicator of the ranks that can share memory with this one: those on its host. */
  splitShared(options?: KeyOption): Communicator {
    const key = checkKey(options);
    return new Communicator(this.context.derive((id) => communicators.commSplitShared(id, key)) as Context);
  }

  /** Collective. A communicator of `group`, which all its members pass. Other ranks get undefined. */
  create(group: Group): Communicator | undefined {
    const { context } = this;
    return checkGroup(group).withNative(context, (members) =>
      plain(context.derive((id) => communicators.commCreate(id, members))),
    );
  }

  /** Like `create`, but collective only over `group`. Other ranks need not call it. */
  createGroup(group: Group, options?: TagOption): Communicator | undefined {
    const tag = checkSendTag(checkOptions(options, 'tag').tag);
    const { context } = this;
    return checkGroup(group).withNative(context, (members) => {
      if (group.rank === undefined) return undefined;
      const isAllOurs = context.isAllOurs || group.isAllOurs();
      return plain(context.adopt(() => communicators.commCreateGroup(context.id, members, tag, isAllOurs)));
    });
  }

  /**
   * Collective. The ranks as a grid in C order. Give the number of axes, or each axis's length, with 0 for those
   * that MPI chooses. If the grid is smaller than the communicator, the other ranks get undefined.
   */
  cartesian(axes: number, options?: CartesianOptions): CartesianCommunicator;
  cartesian(dims: number | ArrayLike<number>, options?: CartesianOptions): CartesianCommunicator | undefined;
  cartesian(dims: number | ArrayLike<number>, options?: CartesianOptions): CartesianCommunicator | undefined {
    const made = createCartesian(this, dims, options);
    return made && new classes.cartesian(...made);
  }

  /** Collective. The ranks as a directed graph. Each edge is listed at both of its ends. */
  graph(edges: GraphOptions): GraphCommunicator {
    return new classes.graph(...createGraph(this, edges));
  }

  /**
   * Collective over this communicator and one with none of its ranks. Joins the two. Their leaders find each other
   * in `bridge`, where the other one has rank `remoteLeader`; other ranks' `bridge` and `remoteLeader` are ignored.
   */
  createIntercommunicator(
    bridge: Communicator | null | undefined,
    remoteLeader: number,
    options?: BridgeOptions,
  ): Intercommunicator {
    return new classes.inter(
      bridgeTo(this, () => checkCommunicator(bridge, 'bridge'), remoteLeader, options),
    );
  }

  /**
   * Collective. Runs `script` in new Node processes, which form a world of their own and reach these ranks through
   * `parent()`. Returns once they have started MPI. Only the root's script and options count.
   */
  spawn(script: string | URL, options?: SpawnOptions): Intercommunicator {
    return new classes.inter(spawnProcesses(this, script, options));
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

const plain = (context: Context | undefined): Communicator | undefined =>
  context && new Communicator(context);

/** `init()`'s and `self()`'s communicators, which last as long as MPI. */
class PredefinedCommunicator extends Communicator {
  override free(): void {}

  protected override like(context: Context): this {
    return new Communicator(context) as this;
  }
}

/** The communicator of all ranks, and that of this rank alone. */
export function predefinedCommunicators(): { world: Communicator; self: Communicator } {
  noteFaults();
  const predefined = {
    world: new PredefinedCommunicator(new Context(WORLD)),
    self: new PredefinedCommunicator(new Context(SELF)),
  };
  // Other native code has these handles without asking.
  for (const comm of Object.values(predefined)) comm.toFortran();
  return predefined;
}

/** The communicator of any class that has this Fortran handle. */
export function communicatorWithHandle(handle: unknown): Communicator | Intercommunicator {
  const checked = checkInteger(handle, 'handle', -INT_MAX - 1, INT_MAX);
  assertRunning();
  const known = byFortranHandle.get(checked);
  if (known !== undefined) return known as Communicator | Intercommunicator;
  const id = communicators.commBorrow(checked);
  if (id < 0) throw outOfRange('handle', 'the Fortran handle of a communicator', handle);
  const kind = intercommunicators.remoteSize(id) > 0 ? 'inter' : topologies.topologyOf(id);
  const comm = new (kind === 'none' ? Communicator : classes[kind])(Context.borrowing(id));
  comm.toFortran();
  return comm;
}

/** Returns `comm` if it is a live communicator. */
export function checkCommunicator(comm: unknown, name = 'comm'): Communicator {
  if (!(comm instanceof Communicator)) throw invalid(name, 'a Communicator', comm);
  comm.assertLive();
  return comm;
}
