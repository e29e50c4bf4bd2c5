// The calls on windows that wait for other ranks. Most have no form that could be tested, so a rank first waits
// in a copy of the protocol, where it can still be asked, and enters MPI once that would not block.
import { type Around, callResult, intercept, sideChannel, state, testExposure } from '../internals.js';
import { forEachName, type Scope, scopes, WINDOW_MAKERS } from '../scopes.js';
import { listen, post } from '../side.js';
import { compare } from './collectives.js';
import { block, life } from './life.js';

/**
 * Each window has one word on every rank's board for its lock there: how many ranks share it, or the complement
 * of the rank that holds it alone. The locks of later windows are left to MPI.
 */
export const BOARD_WORDS = 2 ** 14;

interface Epochs {
  readonly word: number;
  /** Whether the lock is exclusive, by world rank. */
  readonly locks: Map<number, boolean>;
}

const epochs = new WeakMap<Scope, Epochs>();
/** The origins of each open exposure epoch, by window. */
export const exposures = new Map<number, Int32Array>();
/** How many posts no `start` has used, by window key and poster. */
const posts = new Map<string, number>();
let firstFreeWord = 0;

function lock(scope: Scope, rank: number, isExclusive: boolean): void {
  const { word, locks } = epochs.get(scope) as Epochs;
  if (word >= BOARD_WORDS) return;
  let seen = 0;
  block({ ranks: () => (seen < 0 ? [~seen] : scope.members) }, () => {
    const expected = isExclusive ? 0 : Math.max(seen, 0);
    seen = sideChannel.sideSwap(rank, word, expected, isExclusive ? ~state.rank : expected + 1);
    return seen === expected;
  });
  locks.set(rank, isExclusive);
}

function unlock(scope: Scope, rank: number): void {
  const { word, locks } = epochs.get(scope) as Epochs;
  let seen = locks.get(rank) ? ~state.rank : 1;
  if (!locks.delete(rank)) return;
  for (let expected = 0; seen !== expected; ) {
    expected = seen;
    seen = sideChannel.sideSwap(rank, word, expected, Math.max(expected - 1, 0));
  }
}

function awaitPosts({ key }: Scope, targets: Int32Array): void {
  const missing = (): Int32Array => targets.filter((rank) => !posts.has(`${key} ${rank}`));
  block({ ranks: missing }, () => missing().length === 0);
  for (const name of Array.from(targets, (rank) => `${key} ${rank}`)) {
    const left = (posts.get(name) as number) - 1;
    if (left > 0) posts.set(name, left);
    else posts.delete(name);
  }
}

const making: Around = ([comm], run) => {
  const word = compare(scopes.comms.get(comm), 'window', firstFreeWord);
  firstFreeWord = word + 1;
  const id = run();
  const scope = scopes.windows.get(id);
  if (scope !== undefined) epochs.set(scope, { word, locks: new Map() });
  exposures.delete(id);
  return id;
};

/** Has the making of windows and their fences compared, and their other waits watched. */
export function checkEpochs(): void {
  listen<string>('post', (key, from) => posts.set(`${key} ${from}`, (posts.get(`${key} ${from}`) ?? 0) + 1));
  intercept(
    {
      synchronize({ name, window, peer, isUnchecked, run }) {
        const scope = scopes.windows.get(window);
        if (scope === undefined) return run();
        if (name === 'fence') compare(scope, name);
        if (name === 'start') awaitPosts(scope, scopes.groups.get(peer) as Int32Array);
        if (name.startsWith('lock') && !isUnchecked) {
          for (const rank of name === 'lockAll' ? scope.peers : [scope.peers[peer]])
            lock(scope, rank, name === 'lock');
        }
        if (name === 'wait') block({ ranks: () => exposures.get(window) }, () => testExposure(window));
        else run();
        if (name === 'test' && callResult() !== 0) exposures.delete(window);
        if (name === 'post') {
          exposures.set(window, scopes.groups.get(peer) as Int32Array);
          for (const origin of exposures.get(window) as Int32Array) post(origin, 'post', scope.key);
        }
        if (name.startsWith('unlock')) {
          for (const rank of name === 'unlockAll' ? scope.peers : [scope.peers[peer]]) unlock(scope, rank);
          life.stir();
        }
      },
    },
    forEachName(WINDOW_MAKERS, () => making),
  );
}
