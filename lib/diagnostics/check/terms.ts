// What a rank says of a collective that it is about to run, and whether the ranks' sayings go together.

import { actingCall } from '../calls.js';
import { type CollectiveArguments, type Load, Mode, type Run } from '../internals.js';
import { ROOTED, type Scope } from '../scopes.js';
import { elementsAgree, nameData, nameElements } from './elements.js';

/** A field that is left out goes with anything. */
export interface Terms {
  /** The user's call and line. */
  readonly text: string;
  /** The user's method, if that is known. */
  readonly call?: string;
  /** What MPI is asked to do. A call may take several such steps. */
  readonly step: string;
  readonly mode: Mode;
  root?: number;
  op?: string;
  runs?: readonly Run[];
  bytes?: number;
  /** For the report, where ranks may give different amounts. */
  amounts?: string;
}

/** Terms, and a number that sums to zero over the ranks if each block is as long as its receiver expects. */
export interface Offer {
  readonly terms: Terms;
  readonly balance: number;
}

const REDUCING = /reduce|scan/;
const FROM_RECEIVER = new Set(['bcast', 'scatter', 'reduceScatterBlock']);
const OPS: Record<string, string> = {
  minWithNaN: "'min'",
  maxWithNaN: "'max'",
  checkedSum: "'sum'",
  checkedProd: "'prod'",
  user: 'a function',
  commutativeUser: 'a commutative function',
};
/** Methods that may stand in for each other. */
const SAME_AS: Record<string, string> = { exchange: 'alltoallv', iexchange: 'ialltoallv' };
const COUNTS_SHOWN = 8;

/** The offer of a step that has no arguments to compare. */
export function plainOffer(step: string, mode = Mode.blocking): Offer {
  const call = actingCall();
  const text = String(call);
  const method = SAME_AS[call.method] ?? call.method;
  return { terms: { text, call: call.isDirect ? method : undefined, step, mode }, balance: 0 };
}

function weigh(from: number, to: number, bytes: number): number {
  let mixed = 0;
  for (const part of [from, to, bytes | 0, (bytes / 2 ** 32) | 0]) {
    mixed = Math.imul(mixed + part + 1, 0x2c1b3c6d);
    mixed ^= mixed >>> 15;
  }
  return mixed;
}

const list = (counts: number[]): string =>
  `[${counts.slice(0, COUNTS_SHOWN).join(', ')}${counts.length > COUNTS_SHOWN ? ', …' : ''}]`;

/** Completes the terms of a gatherv, allgatherv or alltoallv, and returns the balance. */
function balanceBlocks(terms: Terms, call: CollectiveArguments, { rank, members }: Scope): number {
  const { name, root, inPlace, send, recv, sendCounts, recvCounts } = call;
  const own = inPlace && recvCounts ? recvCounts[rank] * recv.type.size : send.bytes;
  let balance = 0;
  for (let other = 0; other < members.length; other++) {
    if (name !== 'gatherv' || other === root)
      balance += weigh(rank, other, sendCounts ? sendCounts[other] * send.type.size : own);
    if (recvCounts) balance -= weigh(other, rank, recvCounts[other] * recv.type.size);
  }
  const { runs } = send.type;
  const sent = sendCounts ? `${list(sendCounts)} × ${nameElements(runs)}` : nameData(runs, own);
  terms.amounts = `sends ${sent}${recvCounts ? `, expects ${list(recvCounts)}` : ''}`;
  if (sendCounts ? sendCounts.some(Boolean) : own > 0) terms.runs = runs;
  else if (recvCounts?.some(Boolean)) terms.runs = recv.type.runs;
  return balance | 0;
}

/**
 * The same for a scatterv. MPI accepts a block that is shorter than its buffer and reports one that is longer, but
 * a rank skips an empty block: if only one side does, the other hangs or the data is lost.
 */
function balanceShares(terms: Terms, call: CollectiveArguments, { rank }: Scope): number {
  const { root, send, recv, sendCounts } = call;
  if (rank !== root || !sendCounts) {
    if (recv.bytes > 0) terms.runs = recv.type.runs;
    terms.amounts = `expects ${nameData(recv.type.runs, recv.bytes)}`;
    return recv.bytes > 0 ? -weigh(root, rank, 0) | 0 : 0;
  }
  if (sendCounts.some(Boolean)) terms.runs = send.type.runs;
  terms.amounts = `sends ${list(sendCounts)} × ${nameElements(send.type.runs)}`;
  let balance = 0;
  for (const [other, count] of sendCounts.entries())
    if (other !== root && count * send.type.size > 0) balance += weigh(root, other, 0);
  return balance | 0;
}

/** The offer of one of MPI's collectives on a communicator. */
export function offerOf(call: CollectiveArguments, scope: Scope): Offer {
  const { name, send, recv, recvCounts } = call;
  const offer = plainOffer(name, call.mode);
  const { terms } = offer;
  if (REDUCING.test(name)) terms.op = OPS[call.op] ?? `'${call.op}'`;
  // The sides of an intercommunicator, and distant neighbours, may differ in all the rest.
  if (scope.peers !== scope.members || /^(barrier|neighbor|alltoallw)/.test(name)) return offer;
  if (ROOTED.has(name)) terms.root = call.root;
  const carry = ({ type, bytes }: Load): Offer => {
    Object.assign(terms, { runs: bytes > 0 ? type.runs : undefined, bytes });
    return offer;
  };
  if (name === 'scatterv') return { terms, balance: balanceShares(terms, call, scope) };
  if (name === 'reduceScatter') {
    const counts = recvCounts as number[];
    const digest = [...counts].reduce(
      (sum, count, rank) => (sum + weigh(rank, 0, count * send.type.size)) | 0,
      0,
    );
    Object.assign(terms, { amounts: `counts ${list(counts)} × ${nameElements(send.type.runs)}` });
    if (counts.some(Boolean)) terms.runs = send.type.runs;
    return { terms, balance: scope.rank === 0 ? Math.imul(digest, 1 - counts.length) : digest };
  }
  if (name.endsWith('v')) return { terms, balance: balanceBlocks(terms, call, scope) };
  return carry(FROM_RECEIVER.has(name) || (call.inPlace && !REDUCING.test(name)) ? recv : send);
}

/** In what the ranks differ, if they do. */
export function difference(all: readonly Terms[], balance: number): string | undefined {
  const differ = (field: keyof Terms): boolean =>
    new Set(all.map((terms) => terms[field]).filter((value) => value !== undefined)).size > 1;
  if (all.length > 1) {
    if (differ('call') || differ('mode')) return 'the call';
    if (differ('step'))
      return all.every(({ call }) => /v$/.test(call ?? ''))
        ? 'whether they give the receive counts, which all or none must'
        : 'the call';
    if (differ('root')) return 'the root';
    if (differ('op')) return 'the op';
    const typed = all.filter(({ runs }) => runs !== undefined && runs.length > 0) as Required<Terms>[];
    if (typed.some(({ runs, bytes = Infinity }) => !elementsAgree(runs, typed[0].runs, bytes)))
      return 'the element type';
    if (differ('bytes')) return 'the count';
  }
  return balance === 0 ? undefined : 'the counts';
}

/** One rank's line in a report. */
export function describeTerms(
  { text, call, step, root, op, runs = [], bytes, amounts }: Terms,
  callsDiffer: boolean,
): string {
  const details = [
    // The bytes in which an object travels mean nothing to the user.
    !text.startsWith('objects.') && (amounts ?? (bytes !== undefined && nameData(runs, bytes))),
    op && `op ${op}`,
    root !== undefined && `root ${root}`,
  ]
    .filter(Boolean)
    .join(', ');
  // The arguments of an inner step are not the user's.
  if (call === undefined || !call.includes(step) || call.endsWith(`${step}v`))
    return callsDiffer ? text : `${text} (in its step ${step}${details && `: ${details}`})`;
  return details ? `${text} (${details})` : text;
}
