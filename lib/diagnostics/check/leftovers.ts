// What the program left behind, listed at exit.
import { writeSync } from 'node:fs';
import { state } from '../internals.js';
import { unreceived } from '../ledger.js';
import { RankLines } from '../ranks.js';
import { gather } from '../side.js';
import type { Sent } from './elements.js';
import { handles, started } from './holdings.js';

/** Keeps rank 0's work small, whatever the other ranks left. */
const MOST_LINES = 20;

/** Each distinct text once, with how often it occurs. */
function counted(texts: Iterable<string>): string[] {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  const lines = [...counts].map(([text, count]) => (count > 1 ? `${text} (${count} times)` : text));
  return lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), 'more of the same kind'] : lines;
}

/** Call when the program has ended, before the library cleans up after it. */
export function noteLeftovers(): string[] {
  const requests = [...started.current()].filter(([, call]) => call.isDirect);
  return [
    ...counted(requests.map(([, call]) => `unfinished request from ${call}`)),
    ...counted([...handles.current().values()].map((text) => `unfreed ${text}`)),
  ];
}

/** Collective. Rank 0 prints every rank's leftovers, and the messages that were never received. */
export function listLeftovers(noted: string[]): void {
  const messages = counted(
    [...unreceived()].map(({ remarks }) => `unreceived message from ${(remarks.check as Sent).call}`),
  );
  const lines = new RankLines();
  gather('leftovers', { rank: state.rank, texts: [...noted, ...messages] }, ({ rank, texts }) => {
    for (const text of texts) lines.add(rank, text);
  });
  const list = String(lines);
  if (list !== '') writeSync(2, `mpi4node: left at exit\n${list}\n`);
}
