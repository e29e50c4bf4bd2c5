// Compares a collective before it runs. The ranks' terms flow up a tree, and leave to go on flows back down.
import { endJob, state } from '../internals.js';
import { RankLines } from '../ranks.js';
import type { Scope } from '../scopes.js';
import { listen, post } from '../side.js';
import { life } from './life.js';
import { describeTerms, difference, type Offer, type Terms } from './terms.js';

const FAN_OUT = 8;

/** What a part of the tree has said. */
interface Tally {
  readonly id: string;
  /** Each distinct `Terms`, as JSON, with the ranks that gave it. */
  readonly groups: [terms: string, ranks: number[]][];
  balance: number;
  highest: number;
}

/** A comparison that this rank has joined. */
export interface Meeting {
  readonly scope: Scope;
  readonly terms: Terms;
  readonly parent: number | undefined;
  readonly children: number[];
  readonly pass: (highest: number) => void;
}

/** Those that have not ended, by an id that their ranks share. */
export const meetings = new Map<string, Meeting>();
const tallies = new Map<string, Tally & { heard: Set<number> }>();

/** The ranks from which a meeting needs its next message. */
export function neededBy(id: string): number[] {
  const { parent, children } = meetings.get(id) as Meeting;
  const heard = tallies.get(id)?.heard;
  return heard ? children.filter((child) => !heard.has(child)) : [parent as number];
}

function judge({ groups, balance }: Tally): void {
  if (groups.length === 1 && balance === 0) return;
  const all = groups.map(([terms]) => JSON.parse(terms) as Terms);
  const what = difference(all, balance);
  if (what === undefined) return;
  const callsDiffer = new Set(all.map(({ call }) => call)).size > 1;
  const lines = new RankLines();
  for (const [i, [, ranks]] of groups.entries())
    for (const rank of ranks) lines.add(rank, describeTerms(all[i], callsDiffer));
  endJob(1, `found a collective whose ranks differ in ${what}`, String(lines));
}

function release([id, highest]: [string, number]): void {
  const { children, pass } = meetings.get(id) as Meeting;
  meetings.delete(id);
  life.stir();
  for (const child of children) post(child, 'release', [id, highest]);
  pass(highest);
}

function count(part: Tally, from: number): void {
  const { id } = part;
  const tally = tallies.get(id) ?? { id, groups: [], balance: 0, highest: 0, heard: new Set() };
  tallies.set(id, tally);
  const known = new Map(tally.groups);
  for (const group of part.groups)
    if (known.get(group[0])?.push(...group[1]) === undefined) tally.groups.push(group);
  tally.balance = (tally.balance + part.balance) | 0;
  tally.highest = Math.max(tally.highest, part.highest);
  tally.heard.add(from);
  const meeting = meetings.get(id);
  if (meeting === undefined || tally.heard.size <= meeting.children.length) return;
  tallies.delete(id);
  const { groups, balance, highest } = tally;
  if (meeting.parent !== undefined) {
    post(meeting.parent, 'tally', { id, groups, balance, highest });
    return;
  }
  judge(tally);
  release([id, highest]);
}

/**
 * Joins the next comparison of `scope`, and returns its id without waiting. If the ranks agree, `pass` gets the
 * highest of their `bid`s; the comparisons of one scope pass in order. If not, the job ends.
 */
export function join(scope: Scope, { terms, balance }: Offer, pass: Meeting['pass'], bid = 0): string {
  const { key, members, peers } = scope;
  const id = `${key} ${scope.compared++}`;
  const place = peers === members ? scope.rank : members.indexOf(state.rank);
  const parent = place === 0 ? undefined : members[Math.floor((place - 1) / FAN_OUT)];
  const children: number[] = [];
  for (let at = FAN_OUT * place + 1; at < members.length && children.length < FAN_OUT; at++)
    children.push(members[at]);
  const said = life.isFinished ? { ...terms, text: 'the end of its program', call: undefined } : terms;
  meetings.set(id, { scope, terms: said, parent, children, pass });
  life.stir();
  count({ id, groups: [[JSON.stringify(said), [state.rank]]], balance, highest: bid }, state.rank);
  return id;
}

/** Starts to take part in comparisons. */
export function holdMeetings(): void {
  listen('tally', count);
  listen('release', release);
}
