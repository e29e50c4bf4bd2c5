import type { Work } from '../../runtime/steps.js';
import type { Context } from '../context.js';
import { reduction } from './reductions.js';
import { alltoall, bcast, gather, scatter } from './regular.js';
import { gatherv, scatterv } from './varying.js';

/** How a communicator of one group plans the collectives that an intercommunicator has too. */
export const ONE_GROUP = {
  checkRoot: (context: Context, root: unknown): number => context.checkRoot(root),
  bcast,
  ibcast: bcast as (...args: Parameters<typeof bcast>) => Work<unknown>,
  reduction,
  gather,
  scatter,
  alltoall,
  gatherv,
  scatterv,
};

/** The same for any communicator. */
export type Planners = typeof ONE_GROUP;
