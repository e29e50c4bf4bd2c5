import { groups } from '../../binding/groups.js';
import { intercommunicators } from '../../binding/intercommunicators.js';
import { checkBoolean } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import type { KeyOption } from '../base-communicator.js';
import type { Planners } from '../collectives/planners.js';
import { VaryingCalls } from '../collectives/varying-calls.js';
import { Communicator, communicatorWithHandle } from '../communicator.js';
import type { Context } from '../context.js';
import { Group } from '../group.js';
import { Objects } from '../objects/objects.js';
import { disconnect } from './links.js';
import { alltoall, bcast, checkRoot, gather, ibcast, reduction, scatter } from './plans.js';
import { gatherv, scatterv } from './varying.js';

const TWO_GROUPS: Planners = {
  checkRoot,
  bcast,
  ibcast,
  reduction,
  gather,
  scatter,
  alltoall,
  gatherv,
  scatterv,
};

const OBJECT_CALLS = [
  'send',
  'isend',
  'recv',
  'irecv',
  'recvWithStatus',
  'irecvWithStatus',
  'messages',
] as const;

/** The object calls that involve two ranks. */
export type ObjectMessages = Pick<Objects, (typeof OBJECT_CALLS)[number]>;

/**
 * Joins two groups. `rank` and `size` describe this side; every source and destination is a rank of the other.
 * A collective's `root` is `ROOT` on the root, `PROC_NULL` on the rest of its side, and its rank on the other side.
 */
export class Intercommunicator extends VaryingCalls<null | undefined> {
  /** How many ranks the other side has. */
  readonly remoteSize: number;
  #objects: ObjectMessages | undefined;

  /** @internal */
  constructor(context: Context) {
    super(context);
    this.remoteSize = context.peers;
  }

  /** As `Communicator.fromFortran`, for a handle with two groups. Not collective. */
  static fromFortran(handle: number): Intercommunicator {
    const comm = communicatorWithHandle(handle);
    if (comm instanceof Intercommunicator) return comm;
    throw new TypeError(`Handle ${handle} has one group: use Communicator.fromFortran`);
  }

  /** The processes of the other side, in rank order. */
  get remoteGroup(): Group {
    return new Group(groups.commMembers(this.context.id, true));
  }

  /** @internal */
  protected override groups(): Group[] {
    return [this.group, this.remoteGroup];
  }

  /** Sends and receives any value that `structuredClone` can copy. For object collectives, use `merge()`. */
  get objects(): ObjectMessages {
    if (this.#objects === undefined) {
      const all = new Objects(this);
      this.#objects = Object.fromEntries(
        OBJECT_CALLS.map((name) => [name, all[name].bind(all)]),
      ) as ObjectMessages;
    }
    return this.#objects;
  }

  /** @internal */
  protected get planners(): Planners {
    return TWO_GROUPS;
  }

  /** Collective. Joins the ranks of both sides that pass the same `color`. Undefined unless each side has one. */
  split(color: number | undefined | null, options?: KeyOption): Intercommunicator | undefined {
    const context = this.splitContext(color, options);
    return context && new Intercommunicator(context);
  }

  /** Collective. A communicator of both sides. The side that passes `high: true` gets the higher ranks. */
  merge(options?: { high?: boolean }): Communicator {
    const { high = false } = checkOptions(options, 'high');
    const flag = Number(checkBoolean(high, 'high'));
    return new Communicator(
      this.context.derive((id) => intercommunicators.intercommMerge(id, flag)) as Context,
    );
  }

  /** Collective. Waits for the calls under way and frees this intercommunicator, so that spawned processes can end before their parents. */
  disconnect(): void {
    disconnect(this.context);
    this.free();
  }
}
