// MPI4NODE_CHECK=1.
import { followSteps } from '../calls.js';
import { pump, waiting } from '../side.js';
import { checkCollectives } from './collectives.js';
import { joinSearches, watch } from './deadlock.js';
import { checkMessages } from './elements.js';
import { checkEpochs } from './epochs.js';
import { watchEventLoop } from './event-loop.js';
import { trackHoldings } from './holdings.js';
import { listLeftovers, noteLeftovers } from './leftovers.js';
import { life } from './life.js';
import { watchTraffic } from './standstill.js';
import { checkTransfers } from './transfers.js';

/** Turns check mode on, and returns its parts in the exit, in their order. */
export function startCheck(): Record<'exiting' | 'stop' | 'finish', () => void> {
  followSteps();
  trackHoldings();
  checkMessages();
  watchTraffic();
  checkCollectives();
  checkEpochs();
  checkTransfers();
  joinSearches();
  waiting.between = watch;
  watchEventLoop(() => watch(true));
  let leftovers: string[] = [];
  return {
    exiting() {
      leftovers = noteLeftovers();
      life.isFinished = true;
      life.stir();
    },
    stop() {
      waiting.between = pump;
    },
    finish: () => listLeftovers(leftovers),
  };
}
