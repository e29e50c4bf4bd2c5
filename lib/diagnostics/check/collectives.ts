// Holds each collective back until its ranks have compared it. A nonblocking one returns at once, and reaches MPI later.
import {
  type Around,
  type CollectiveArguments,
  failJob,
  intercept,
  keepingFrame,
  load,
  Mode,
  setCallResult,
  sideChannel,
} from '../internals.js';
import { COMM_MAKERS, forEachName, gatheringOf, offspring, type Scope, scopes } from '../scopes.js';
import { block, life } from './life.js';
import { holdMeetings, join } from './meetings.js';
import { type Offer, offerOf, plainOffer } from './terms.js';

const ON_FILES = ['fileClose', 'fileSetSize', 'fileSync', 'fileSetAtomicity', 'fileSetView'];

/** The meeting of each request that MPI does not have yet. */
export const heldBack = new Map<number, string>();
/** Frees that must wait, because a call that is held back may name the handle. */
const frees: (() => void)[] = [];

/** Blocks until the ranks of `scope` have all come to the same step, and returns their highest bid. */
export function compare(scope: Scope | undefined, offer: string | Offer, bid = 0): number {
  if (scope === undefined) return bid;
  let highest = -1;
  const pass = (agreed: number): void => {
    highest = agreed;
  };
  const meeting = join(scope, typeof offer === 'string' ? plainOffer(offer) : offer, pass, bid);
  block({ meeting }, () => {
    if (highest < 0 && load.drivers > 0) sideChannel.sideStall();
    return highest >= 0;
  });
  return highest;
}

function holdBack(scope: Scope, offer: Offer, request: number, issue: () => void): void {
  heldBack.set(request, '');
  const meeting = join(scope, offer, () => {
    heldBack.delete(request);
    try {
      keepingFrame(issue);
    } catch (error) {
      failJob(`could not start ${offer.terms.text}`, error);
    }
    if (heldBack.size === 0) for (const free of frees.splice(0)) free();
  });
  if (heldBack.has(request)) heldBack.set(request, meeting);
}

/** Each persistent collective is a scope of its own, as ranks may start them in any order. */
const persistent = new Map<number, Scope>();

function collective(call: CollectiveArguments): void {
  const scope = scopes.comms.get(call.comm);
  if (scope !== undefined && call.mode === Mode.nonblocking) {
    holdBack(scope, offerOf(call, scope), call.request, call.run);
    return;
  }
  if (scope !== undefined) compare(scope, offerOf(call, scope));
  call.run();
  if (scope !== undefined && call.mode === Mode.persistent) persistent.set(call.request, offspring(scope));
}

const comparing =
  (table: Map<number, Scope>) =>
  (name: string): Around =>
  ([id], run) => {
    compare(
      table.get(id),
      name.replace(/^(comm|win|file)(.)/, (_, __, initial) => initial.toLowerCase()),
    );
    return run();
  };

const freeLater: Around = (_, run) => (heldBack.size > 0 ? void frees.push(run) : run());

/** Has every collective compared from now on. Those that make windows, and fences, are in epochs.ts. */
export function checkCollectives(): void {
  holdMeetings();
  // The addon gives a duplicate its ticket only when the call is made.
  const tickets = new Map<number, number>();
  let nextTicket = 0;
  intercept(
    {
      collective,
      alltoallw: collective,
      commIdup(call) {
        const scope = scopes.comms.get(call.comm);
        const ticket = nextTicket++;
        const issue = (): void => void tickets.set(ticket, call.run());
        if (scope === undefined) issue();
        else holdBack(scope, plainOffer('dup', Mode.nonblocking), call.request, issue);
        return ticket;
      },
      start(call) {
        const scope = persistent.get(call.request);
        if (scope === undefined) return call.run();
        const { terms } = plainOffer('start', Mode.persistent);
        holdBack(scope, { terms: { ...terms, call: undefined }, balance: 0 }, call.request, call.run);
      },
      requestFree(call) {
        persistent.delete(call.request);
        call.run();
      },
      test: (call) => (heldBack.has(call.request) ? setCallResult(0) : call.run()),
      fileTransfer(call) {
        if (call.name.endsWith('All')) compare(scopes.files.get(call.file), call.name);
        call.run();
      },
    },
    {
      ...forEachName(
        [...COMM_MAKERS, 'commSetInfo', 'intercommCreate', 'spawn', 'fileOpen'],
        comparing(scopes.comms),
      ),
      ...forEachName(['winFree', 'winSetInfo'], comparing(scopes.windows)),
      ...forEachName(ON_FILES, comparing(scopes.files)),
      commCreateGroup([, group], run) {
        const members = scopes.groups.get(group);
        compare(members && gatheringOf(members), 'createGroup');
        return run();
      },
      commIdupResult(args, run) {
        const [ticket] = args;
        args[0] = tickets.get(ticket);
        tickets.delete(ticket);
        return run();
      },
      onStall(args, run) {
        const [poll] = args;
        args[0] = () => {
          if (life.need) life.need.isPolling = true;
          return poll();
        };
        return run();
      },
      commFree: freeLater,
      typeFree: freeLater,
    },
  );
}
