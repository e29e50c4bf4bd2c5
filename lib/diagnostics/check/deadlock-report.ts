import { state } from '../internals.js';
import { nameRanks, RankLines, ranksIn } from '../ranks.js';
import type { Standstill } from './standstill.js';

/** Of the ranks that wait in one place, each for another, this many get a line of their own. */
const MOST_PEERS_SHOWN = 4;

/** Who waits for whom, and where. Ranks without an answer are still running. */
export function describeDeadlock(answers: Map<number, Standstill>): string {
  const absentees = new Map<string, number[]>();
  const peersAt = new Map<string, Set<string>>();
  const lines = new RankLines();

  const whom = ({ peers, meetings }: Standstill): string | undefined => {
    if (peers === null) return 'any rank';
    const awaited = Object.entries(meetings).flatMap(([id, members]) => {
      // The parts of a split share their ids.
      const key = `${id} ${members[0]}`;
      const absent =
        absentees.get(key) ?? [...ranksIn(members)].filter((rank) => !answers.get(rank)?.meetings[id]);
      absentees.set(key, absent);
      return absent;
    });
    return peers.length + awaited.length === 0 ? undefined : nameRanks([...ranksIn(peers), ...awaited]);
  };

  for (let rank = 0; rank < state.size; rank++) {
    const answer = answers.get(rank);
    if (answer === undefined) {
      lines.add(rank, 'still running');
      continue;
    }
    const { doing, isFinished, hints } = answer;
    const peers = whom(answer) ?? 'other ranks';
    const shown = peersAt.get(doing) ?? new Set();
    if (shown.size < MOST_PEERS_SHOWN) peersAt.set(doing, shown.add(peers));
    const isShown = isFinished || shown.has(peers);
    const text = isFinished ? 'finished' : `waiting for ${isShown ? peers : 'other ranks'} in ${doing}`;
    lines.add(rank, [text, ...(isShown ? hints : [])].join('\n    '));
  }
  return String(lines);
}
