import type { Communicator } from '../comm/communicator.js';
import type { Context } from '../comm/context.js';
import { checkRank } from '../runtime/arguments.js';
import type { Handle } from '../runtime/handle.js';
import { Outstanding } from './sync-token.js';

/** What one `Pgas` shares with its arrays and locks. */
export class Space {
  readonly rank: number;
  readonly size: number;
  readonly context: Context;
  /** Its live arrays and locks. */
  readonly handles = new Set<Handle>();
  /** Its asynchronous gets and puts. */
  readonly transfers = new Outstanding();

  constructor(comm: Communicator) {
    this.rank = comm.rank;
    this.size = comm.size;
    this.context = comm.context;
  }

  /** Checks a rank, the argument `name`. */
  checkRank(rank: unknown, name: string): number {
    return checkRank(rank, name, this.size);
  }
}
