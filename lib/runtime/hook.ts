// The one place where diagnostics attach. Nothing here runs, and no call tests for it, until one does.
import { communicators } from '../binding/communicators.js';
import { Mode, PROC_NULL } from '../binding/constants.js';
import type { Memory } from '../binding/frame.js';
import { statusBytes, statusSource, statusTag } from '../binding/frame.js';
import { intercept } from '../binding/intercept.js';
import {
  type CollectiveArguments,
  callResult,
  type Issued,
  type Load,
  NO_LOAD,
  type RequestCall,
  type TransferCall,
} from '../binding/native-calls.js';
import { completionError, readCompleted } from '../binding/requests.js';
import { summarizeType, type TypeSummary } from '../binding/type-summary.js';
import { assertRunning } from './state.js';

/**
 * What runs once MPI has started; once the program has ended without a failure; and once the library has closed
 * what the program left open. @internal
 */
export const moments: Record<'started' | 'exiting' | 'closing', (() => void)[]> = {
  started: [],
  exiting: [],
  closing: [],
};

/** Runs what is attached to a moment. @internal */
export function reach(moment: keyof typeof moments): void {
  for (const run of moments[moment]) run();
}

/** One operation that this rank has given to MPI. @internal */
export interface Traffic {
  readonly kind: 'send' | 'receive' | 'collective' | 'access';
  /** MPI's name for it, such as `'allreduce'` or `'put'`. */
  readonly name: string;
  /** The addon's id of its communicator, or for an access of its window. */
  readonly scope: number;
  /** The destination, source, target or root, as a rank of the scope. */
  readonly peer: number;
  readonly tag: number;
  type: TypeSummary;
  /** What this rank sends or accesses, or in a receive has room for. */
  bytes: number;
  /** Set while a matched probe has claimed the message and no receive has been started for it. */
  isClaim: boolean;
  /** The id of its request, or -1. */
  request: number;
}

/** The message that a receive got. @internal */
export interface Arrival {
  readonly source: number;
  readonly tag: number;
  readonly bytes: number;
}

/** Hears of operations. It may not call MPI through the frame. @internal */
export interface Observer {
  /** Before MPI sees the operation; for a persistent one, before each start. */
  began?(traffic: Traffic): void;
  /** When the receive of a claimed message is started. */
  receiving?(traffic: Traffic): void;
  /** Once MPI is done with it. A receive that was not cancelled has an arrival, or has failed. */
  ended?(traffic: Traffic, outcome: Arrival | 'failed' | undefined): void;
}

function trafficOf(
  kind: Traffic['kind'],
  name: string,
  scope: number,
  peer: number,
  tag: number,
  { type, bytes }: Load,
): Traffic {
  return { kind, name, scope, peer, tag, type, bytes, isClaim: false, request: -1 };
}

const transferOf = (kind: 'send' | 'receive', call: TransferCall): Traffic =>
  trafficOf(kind, kind, call.comm, call.peer, call.tag, call);

/** What this rank hands to a collective. */
function contribution({
  name,
  comm,
  root,
  inPlace,
  send,
  recv,
  sendCounts,
  recvCounts,
}: CollectiveArguments): Load {
  const { type } = send;
  if (sendCounts) return { type, bytes: sendCounts.reduce((sum, count) => sum + count, 0) * type.size };
  if (name === 'bcast') return communicators.commRank(comm) === root ? recv : NO_LOAD;
  if (name === 'scatter' || name === 'alltoall' || name === 'reduceScatterBlock')
    return { type, bytes: send.bytes * communicators.commSize(comm) };
  if (name === 'reduceScatter')
    return { type, bytes: (recvCounts as number[]).reduce((sum, count) => sum + count, 0) * type.size };
  if (inPlace && recvCounts) return { type, bytes: recvCounts[communicators.commRank(comm)] * type.size };
  return send;
}

/**
 * Tells `observer` of every send, receive, collective and one-sided access that this rank gives to MPI from now on,
 * the library's own included. Direct access to shared memory is none of these. Returns a function that stops it.
 * Not collective. @internal
 */
export function observe(observer: Observer): () => void {
  assertRunning();
  const running = new Map<number, Traffic>();
  const persistent = new Map<number, Traffic>();
  const claims = new Map<number, Traffic>();
  const listBytes = new Map<number, number>();
  // Check mode makes a sendrecv of a send and a receive, which come by here again.
  let isInSendrecv = false;

  const isReal = ({ kind, peer }: Traffic): boolean => kind === 'collective' || peer !== PROC_NULL;
  const begin = (traffic: Traffic): void => void (isReal(traffic) && observer.began?.(traffic));
  const end = (traffic: Traffic, failed: boolean): void => {
    if (!isReal(traffic)) return;
    const hasArrived = traffic.kind === 'receive' && statusBytes() >= 0;
    const arrival = hasArrived
      ? { source: statusSource(), tag: statusTag(), bytes: statusBytes() }
      : undefined;
    observer.ended?.(traffic, failed ? 'failed' : arrival);
  };
  const finish = (request: number, failed = completionError() !== 0): void => {
    const traffic = running.get(request);
    if (running.delete(request)) end(traffic as Traffic, failed);
  };
  const attempt = (call: { run(): void }, ...all: Traffic[]): void => {
    try {
      call.run();
    } catch (error) {
      for (const traffic of all) end(traffic, true);
      throw error;
    }
  };
  const carry = (call: Issued, traffic: Traffic): void => {
    if (call.mode !== Mode.blocking) traffic.request = call.request;
    attempt(call, traffic);
    if (call.mode === Mode.blocking || (call.mode === Mode.tested && callResult() !== 0)) end(traffic, false);
    else running.set(call.request, traffic);
  };
  const issue = (call: Issued, traffic: Traffic): void => {
    if (call.mode === Mode.persistent) {
      call.run();
      persistent.set(call.request, traffic);
    } else {
      begin(traffic);
      carry(call, traffic);
    }
  };

  const test = (call: RequestCall): void => {
    call.run();
    if (callResult() !== 0) finish(call.request);
  };

  return intercept(
    {
      send: (call) => (isInSendrecv ? call.run() : issue(call, transferOf('send', call))),
      recv: (call) => (isInSendrecv ? call.run() : issue(call, transferOf('receive', call))),
      sendrecv(call) {
        const both = [transferOf('receive', call.recv), transferOf('send', call.send)];
        for (const traffic of both) begin(traffic);
        isInSendrecv = true;
        try {
          attempt(call, ...both);
        } finally {
          isInSendrecv = false;
        }
        for (const traffic of both) end(traffic, false);
      },
      mprobe(call) {
        call.run();
        if (callResult() < 0 || call.peer === PROC_NULL) return;
        const traffic = trafficOf('receive', 'receive', call.comm, statusSource(), statusTag(), NO_LOAD);
        traffic.isClaim = true;
        claims.set(callResult(), traffic);
        begin(traffic);
      },
      mrecv(call) {
        const traffic = claims.get(call.peer);
        if (traffic === undefined) return call.run();
        claims.delete(call.peer);
        Object.assign(traffic, { type: call.type, bytes: call.bytes, isClaim: false });
        observer.receiving?.(traffic);
        carry(call, traffic);
      },
      collective: (call) =>
        issue(call, trafficOf('collective', call.name, call.comm, call.root, 0, contribution(call))),
      alltoallw(call) {
        const load = { type: NO_LOAD.type, bytes: listBytes.get(call.list) ?? 0 };
        issue(call, trafficOf('collective', call.name, call.comm, 0, 0, load));
      },
      rma: (call) => issue(call, trafficOf('access', call.name, call.window, call.peer, 0, call.load)),
      start(call) {
        const template = persistent.get(call.request);
        if (template === undefined) call.run();
        else issue({ ...call, mode: Mode.nonblocking }, { ...template });
      },
      wait(call) {
        call.run();
        finish(call.request);
      },
      test,
      peek: test,
      testSome(call) {
        call.run();
        for (let i = 0, count = callResult(); i < count; i++) finish(readCompleted(i));
      },
      requestFree(call) {
        persistent.delete(call.request);
        finish(call.request, false);
        call.run();
      },
    },
    {
      blockListCreate([, blocks], run) {
        run();
        const list = callResult();
        listBytes.set(
          list,
          (blocks as Memory[]).reduce(
            (sum, { count, typeId }) => sum + count * summarizeType(typeId).size,
            0,
          ),
        );
      },
    },
  );
}
