// Says whether this rank can go on only if another does, and if so which, and what it is doing.

import { Call, origins, runningCall } from '../calls.js';
import {
  ANY_TAG,
  Context,
  keepingFrame,
  observe,
  requests,
  SteppedRequest,
  state,
  type Traffic,
} from '../internals.js';
import { isReceiving, unreceived } from '../ledger.js';
import { type Range, rangesOf } from '../ranks.js';
import { scopes } from '../scopes.js';
import { pathFromUser } from '../stack.js';
import { heldBack } from './collectives.js';
import type { Sent } from './elements.js';
import { exposures } from './epochs.js';
import { awaited, onMemory, promised, started } from './holdings.js';
import { life, type Need } from './life.js';
import { meetings, neededBy } from './meetings.js';
import { ranksAt, searches } from './transfers.js';

/** A rank that cannot go on by itself. */
export interface Standstill {
  readonly pulse: number;
  /** Nothing happens here until something happens on one of these ranks. */
  readonly needs: Range[];
  readonly isFinished: boolean;
  /** The rest is for the report. The ranks whose messages it waits for, or null for any rank's. */
  readonly peers: Range[] | null;
  /** The comparisons that it has joined, with their members if it waits for them. */
  readonly meetings: Record<string, Range[]>;
  readonly doing: string;
  readonly hints: string[];
}

/** The library's functions that poll until another rank acts. Other polls come from work that ends by itself. */
const WAITS = /^(wait(All|Any|Some|Until)?|drain|probeUntilFound|disconnect)$/;
const MOST_SHOWN = 3;
/** A longer list is replaced by all ranks, which can only delay a report. */
const MOST_RANGES = 32;

const underWay = new Set<Traffic>();

/** Keeps track of what MPI has under way. */
export function watchTraffic(): void {
  observe({
    began(traffic) {
      life.stir();
      underWay.add(traffic);
    },
    ended(traffic) {
      life.stir();
      underWay.delete(traffic);
    },
  });
}

const few = (texts: Iterable<string>): string[] => [...new Set(texts)].slice(0, MOST_SHOWN);

interface Activity {
  readonly doing: string;
  /** Whether the program chose the tags that are waited for. */
  readonly hasOwnTags: boolean;
  readonly isOnMemory?: boolean;
}

/** Whether a call is known to come from a line of the program. */
const isPlaced = (call: string): boolean => call.includes(' at ');
const takesTags = (call: string): boolean => /^(request\.|objects\.|[a-z]+ )/.test(call);

/** What an idle rank awaits. The library's own requests are named only if the program has none. */
function awaitingWhat(): Activity {
  const all = [...promised.current().values(), ...awaited.current().values()].map(String);
  const placed = all.filter(isPlaced);
  const shown = few(placed.length > 0 ? placed : all.map((call) => `the library's ${call}`));
  return {
    doing: `an await of ${shown.join(' and ')}`,
    hasOwnTags: placed.length === all.length && all.every(takesTags),
  };
}

/** What the rank is inside; undefined if that is not a wait. */
function blockedIn(): Activity | undefined {
  if (life.isFinished) return { doing: 'its exit', hasOwnTags: false };
  const { site, functions } = pathFromUser();
  // A step that a wait takes may be long work of its own.
  const nearest = functions.find((name) => name === 'drive' || WAITS.test(name)) ?? 'drive';
  if (!life.need && (site === undefined || nearest === 'drive')) return undefined;
  const call = runningCall() ?? new Call('');
  const origin = origins.get(Object(call.receiver));
  const isOnMemory = !life.need && functions.includes('waitUntil');
  const doing = origin ? `${call}, for ${origin}` : String(call);
  return { doing, hasOwnTags: takesTags(doing), isOnMemory };
}

function hintsFor(need: Need | undefined, doing: string): string[] {
  const messages = [...unreceived()].map(
    ({ from, tag, remarks }) =>
      `it has not received tag ${tag} from rank ${from}'s ${(remarks.check as Sent).call}`,
  );
  const requests = [...started.current()]
    .map(([request, call]) => [request, String(call)] as const)
    .filter(([, call]) => isPlaced(call) && !doing.includes(call));
  const pending = requests.map(([request, call]) =>
    need !== undefined && request instanceof SteppedRequest
      ? `its ${call} has several steps, and takes none while this call blocks`
      : `its ${call} has not finished`,
  );
  return [...few(messages), ...few(pending)];
}

/** Undefined if this rank may go on by itself. `isIdle` says that its event loop has nothing else to do. */
export function standstill(isIdle: boolean): Standstill | undefined {
  const { isFinished, pulse } = life;
  const need = life.need?.isPolling ? undefined : life.need;
  const blocked = isIdle ? undefined : blockedIn();
  if (!isIdle && blocked === undefined) return undefined;
  // A blocked call tests only its own requests, so others may have ended unnoticed.
  for (const { request, kind } of underWay)
    if (need && request >= 0) keepingFrame(() => requests.peek(request, kind === 'receive'));
  if (life.pulse !== pulse) return undefined;
  const traffic = [...underWay].filter(({ isClaim }) => !isClaim);
  // A collective that MPI has is one that every rank has joined.
  if (isReceiving() || traffic.some(({ kind }) => kind === 'collective' || kind === 'access'))
    return undefined;

  // A rank that is not blocked in one call goes on when any of its operations ends.
  const relevant = need ? traffic.filter(({ request }) => need.requests?.includes(request)) : traffic;
  const addresses = relevant.map(({ scope, peer, tag }) => ({ comm: scope, peer, tag }));
  if (!need) addresses.push(...searches.seen.values());
  const sources = addresses.map(({ comm, peer }) => ranksAt(comm, peer));
  if (need?.ranks) sources.push(need.ranks());
  if (!need && !isFinished) sources.push(...exposures.values());
  if (sources.includes(undefined)) return undefined;
  const peers = new Set<number>();
  for (const ranks of isFinished ? [] : new Set(sources)) for (const rank of ranks ?? []) peers.add(rank);

  const readsMemory = !need && onMemory.current().size > 0;
  const isUnknown = !isFinished && peers.size + meetings.size === 0;
  const isAny = !isFinished && (blocked?.isOnMemory || readsMemory || isUnknown);
  if (isAny && [...Context.made].some(({ id }) => !scopes.comms.has(id))) return undefined;
  // Even while it is blocked, this rank passes on the messages of every comparison that it has joined.
  const needs = rangesOf([...peers, ...[...meetings.keys()].flatMap(neededBy)]);

  const own = need && [need.meeting, ...(need.requests ?? []).map((request) => heldBack.get(request))];
  const tags = new Set([need?.tag, ...addresses.map(({ tag }) => tag)].filter((tag) => tag !== undefined));
  const [tag] = tags;
  const { doing, hasOwnTags } = blocked ?? awaitingWhat();
  const showsTag = hasOwnTags && tags.size === 1 && tag !== ANY_TAG;
  return {
    pulse,
    needs: isAny || needs.length > MOST_RANGES ? [[0, state.size - 1]] : needs,
    isFinished,
    peers: isAny || (peers.size === state.size && state.size > 1) ? null : rangesOf(peers),
    meetings: Object.fromEntries(
      [...meetings].map(([id, { scope }]) => [
        id,
        own === undefined || own.includes(id) ? rangesOf(scope.members) : [],
      ]),
    ),
    doing: showsTag ? `${doing} (tag ${tag})` : doing,
    hints: hintsFor(need, doing),
  };
}
