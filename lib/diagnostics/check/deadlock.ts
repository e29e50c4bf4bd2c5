// Finds a set of ranks that all stand still and need only each other. Any rank can search, because any other may be
// computing and deaf. A rank answers only while it stands still, so a slow one holds the search up and ends nothing.
import { performance } from 'node:perf_hooks';
import { endJob, state } from '../internals.js';
import { ranksIn } from '../ranks.js';
import { listen, post, pump } from '../side.js';
import { describeDeadlock } from './deadlock-report.js';
import { life } from './life.js';
import { type Standstill, standstill } from './standstill.js';
import { searches } from './transfers.js';

const LOOK_EVERY_MS = 100;
/** How long nothing must have happened before a rank counts as standing still. */
const QUIET_MS = 1000;
/** The set is asked again after each of these pauses, in which whatever was on its way arrives. */
const ROUNDS = 2;
const ROUND_MS = 1200;
/** How long the ranks outside the set get to add themselves to the report. */
const LAST_WORDS_MS = 300;
/** Past this many answers all ranks are asked at once, as a chain of them would take too long. Tests lower it. */
const WIDE_SEARCH = Number(process.env.MPI4NODE_TEST_WIDE_SEARCH ?? 128);

/** Of the ranks that could search, the first in this order does. It is scattered, so that few follow a long chain. */
const priorityOf = (rank: number): number => Math.imul(rank, 0x9e3779b1) >>> 0;
const outranks = (rank: number): boolean => priorityOf(rank) < priorityOf(state.rank);

interface Question {
  readonly serial: number;
  /** Whether the asker is about to report. */
  readonly isLast: boolean;
}

class Search {
  /** The ranks that this one needs, directly or not, as they first answered. */
  private set: Map<number, Standstill> | undefined;
  private answers = new Map<number, Standstill>();
  private readonly asked = new Set<number>();
  private round = 0;
  private resumeAt = 0;
  private serial = ++serials;

  get isLast(): boolean {
    return this.round === ROUNDS && this.asked.size > 0;
  }

  hear(serial: number, rank: number, answer: Standstill): void {
    if (serial === this.serial) this.answers.set(rank, answer);
  }

  private ask(ranks: Iterable<number>): void {
    for (const rank of ranks) {
      if (this.asked.has(rank)) continue;
      this.asked.add(rank);
      post(rank, 'question', { serial: this.serial, isLast: this.round === ROUNDS });
    }
  }

  private nextRound(now: number): void {
    this.round++;
    this.serial = ++serials;
    this.answers = new Map();
    this.asked.clear();
    this.resumeAt = now + ROUND_MS;
  }

  /** Follows the needs as far as the answers go. False if a rank among them searches in this one's place. */
  private explore(now: number): boolean {
    const reached = new Set([state.rank]);
    const followed = new Set<string>();
    for (const rank of reached) {
      const needs = this.answers.get(rank)?.needs ?? [];
      if (needs.length > 0 && outranks(rank)) return false;
      if (followed.size < followed.add(String(needs)).size)
        for (const other of ranksIn(needs)) reached.add(other);
    }
    const unheard = [...reached].filter((rank) => !this.answers.has(rank));
    if (unheard.length === 0) {
      this.set = new Map([...this.answers].filter(([rank]) => reached.has(rank)));
      this.nextRound(now);
    } else if (this.answers.size > WIDE_SEARCH) this.ask(everyone());
    else this.ask(unheard.sort((a, b) => priorityOf(a) - priorityOf(b)).slice(0, this.answers.size + 1));
    return true;
  }

  /** Takes the search as far as it can go now. False if it is over. */
  advance(now: number): boolean {
    const { set } = this;
    if (now < this.resumeAt) return true;
    if (set === undefined) return this.explore(now);
    if (this.asked.size === 0 && this.round === ROUNDS) {
      this.resumeAt = now + LAST_WORDS_MS;
      this.ask(everyone());
      return true;
    }
    this.ask(set.keys());
    for (const [rank, { pulse, needs }] of set) {
      const answer = this.answers.get(rank);
      if (answer === undefined) return true;
      if (answer.pulse !== pulse || String(answer.needs) !== String(needs)) return false;
    }
    if (this.round === ROUNDS) endJob(1, 'found a deadlock', describeDeadlock(this.answers));
    this.nextRound(now);
    return true;
  }
}

const everyone = (): Iterable<number> => ranksIn([[0, state.size - 1]]);

let serials = 0;
let search: Search | undefined;
let searchFrom = 0;
/** The latest question of each rank that has had no answer. */
const questions = new Map<number, Question>();
let still: Standstill | undefined;
/** Until when `still` may be given as an answer. */
let stillUntil = 0;
let hasNews = false;
let lastPulse = -1;
let quietSince = 0;
let nextLook = 0;

function restFromSearching(): void {
  search = undefined;
  searchFrom = performance.now() + ROUND_MS;
}

function look(now: number, isIdle: boolean): void {
  if (life.pulse !== lastPulse) {
    [lastPulse, quietSince, still, search] = [life.pulse, now, undefined, undefined];
    searches.isWanted = false;
    searches.seen.clear();
  }
  if (now < quietSince + QUIET_MS / 2) return;
  searches.isWanted = true;
  if (now < quietSince + QUIET_MS) return;
  const found = standstill(isIdle);
  if (found === undefined) return;
  still = found;
  stillUntil = now + LOOK_EVERY_MS;
  if (found.needs.length > 0 && now >= searchFrom) search ??= new Search();
  hasNews = true;
}

/** Call on every poll, and with `isIdle` when the event loop has nothing but requests to wait for. */
export function watch(isIdle = false): void {
  pump();
  const now = performance.now();
  if (isIdle || now >= nextLook) {
    nextLook = now + LOOK_EVERY_MS / 2;
    look(now, isIdle);
  }
  if (!hasNews || still?.pulse !== life.pulse || now > stillUntil) return;
  hasNews = false;
  if (search?.advance(now) === false) restFromSearching();
  for (const [rank, { serial }] of questions) post(rank, 'answer', [serial, still]);
  questions.clear();
}

/** Starts to hear other ranks' questions and answers. */
export function joinSearches(): void {
  listen<Question>('question', (question, from) => {
    questions.set(from, question);
    hasNews = true;
    if (question.isLast && from !== state.rank && (outranks(from) || !search?.isLast)) restFromSearching();
  });
  listen<[number, Standstill]>('answer', ([serial, answer], from) => {
    search?.hear(serial, from, answer);
    hasNews = true;
  });
}
