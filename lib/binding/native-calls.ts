// The calls that go through the frame, read back out of it for a layer of intercept.ts.
import { addon } from './addon.js';
import type { Blocks } from './blocks.js';
import { Collective } from './collectives.js';
import { Mode } from './constants.js';
import { environment } from './environment.js';
import { frame, type Memory, Slot } from './frame.js';
import { Access, ASSERTIONS, Completion, Sync } from './one-sided.js';
import { OP_IDS } from './ops.js';
import { summarizeType, type TypeSummary } from './type-summary.js';

type Native = (...args: unknown[]) => unknown;

/** A call that has a blocking form and forms with a request. */
export interface Issued {
  readonly mode: Mode;
  readonly request: number;
  /** Makes the call, now or later, and in another form if one is given. */
  run(mode?: Mode, request?: number): void;
}

/** Data that a call sends, or has room for. */
export interface Load {
  readonly type: TypeSummary;
  readonly bytes: number;
}

/** A communicator, a rank in it and a tag. Those of a receive may be wildcards. */
export interface Address {
  readonly comm: number;
  readonly peer: number;
  readonly tag: number;
}

export type TransferCall = Issued & Address & Load;

export interface CollectiveArguments extends Issued {
  readonly comm: number;
  readonly name: keyof typeof Collective | 'alltoallw' | 'neighborAlltoallw';
  readonly root: number;
  readonly op: string;
  readonly inPlace: boolean;
  /** What the count arguments come to: for most collectives, one rank's block. */
  readonly send: Load;
  readonly recv: Load;
  readonly sendCounts?: number[];
  readonly recvCounts?: number[];
}

/** A call about one request. */
export interface RequestCall {
  readonly request: number;
  run(): void;
}

const OP_NAMES = new Map<number, string>(Object.entries(OP_IDS).map(([name, id]) => [id, name]));

/** What a call without data carries. */
export const NO_LOAD: Load = { type: { size: 0, runs: [] }, bytes: 0 };

const int = (slot: Slot): number => frame[slot] | 0;

/** The number that the last call left as its result. */
export const callResult = (): number => int(Slot.result);

/** Sets that number, for a call that a layer has answered itself. */
export function setCallResult(result: number): void {
  frame[Slot.result] = result;
}

/** Runs `action`, and leaves the frame as it was before. */
export function keepingFrame<T>(action: () => T): T {
  const saved = frame.slice();
  try {
    return action();
  } finally {
    frame.set(saved);
  }
}

/** The call that is in the frame, in a form that still works after the frame has been used for others. */
function held(inner: Native, args: unknown[], adapt?: () => void): Issued['run'] {
  // A plain array, because a typed one of this size takes far longer to allocate.
  const saved = new Array<number>(frame.length);
  for (let slot = 0; slot < saved.length; slot++) saved[slot] = frame[slot];
  return (mode, request) => {
    frame.set(saved);
    if (mode !== undefined) frame[Slot.mode] = mode;
    if (request !== undefined) frame[Slot.request] = request;
    adapt?.();
    inner(...args);
  };
}

function loadOf(count: number, typeId: number): Load {
  const type = summarizeType(typeId);
  return { type, bytes: count * type.size };
}

const loadIn = (count: Slot, type: Slot): Load => loadOf(frame[count], int(type));

function transfer(run: Issued['run'], peer: Slot, tag: Slot, { type, bytes }: Load): TransferCall {
  const [mode, request] = [int(Slot.mode), int(Slot.request)];
  return { mode, request, run, comm: int(Slot.comm), peer: int(peer), tag: int(tag), type, bytes };
}

const sending = (run: Issued['run']): TransferCall =>
  transfer(run, Slot.peer, Slot.tag, loadIn(Slot.sendCount, Slot.sendType));

/** Set while a receive describes its buffer to MPI as something else. */
export const disguised: { room: Memory | undefined } = { room: undefined };

function receiving(run: Issued['run']): TransferCall {
  const { room } = disguised;
  const load = room ? loadOf(room.count, room.typeId) : loadIn(Slot.recvCount, Slot.recvType);
  return transfer(run, Slot.recvPeer, Slot.recvTag, load);
}

const probing = (inner: Native, args: unknown[]): Issued & Address =>
  transfer(held(inner, args), Slot.recvPeer, Slot.recvTag, NO_LOAD);

const onRequest = (inner: Native, args: unknown[]): RequestCall => ({
  request: int(Slot.request),
  run: held(inner, args),
});

const testing = (inner: Native): RequestCall => ({ request: int(Slot.request), run: inner });

const polling = (inner: Native): { run(): void } => ({ run: inner });

function asStandardSend(): void {
  frame[Slot.kind] = 0;
  frame[Slot.byteOffset] = 0;
}

function collective(inner: Native, args: unknown[]): CollectiveArguments {
  const isBarrier = int(Slot.kind) === Collective.barrier;
  // The call may be made after its buffers have been detached, with their memory kept in place for it.
  if (!isBarrier && int(Slot.mode) === Mode.nonblocking) {
    frame[Slot.sendAddress] ||= environment.addressOf(args[0] as ArrayBufferView);
    frame[Slot.recvAddress] ||= environment.addressOf(args[1] as ArrayBufferView);
  }
  return {
    mode: int(Slot.mode),
    request: int(Slot.request),
    run: held(inner, args),
    comm: int(Slot.comm),
    name: Collective[int(Slot.kind)] as keyof typeof Collective,
    root: int(Slot.peer),
    op: OP_NAMES.get(int(Slot.op)) ?? 'unknown',
    inPlace: int(Slot.inPlace) !== 0,
    send: isBarrier ? NO_LOAD : loadIn(Slot.sendCount, Slot.sendType),
    recv: isBarrier ? NO_LOAD : loadIn(Slot.recvCount, Slot.recvType),
    sendCounts: (args[2] as Blocks | undefined)?.counts(),
    recvCounts: (args[3] as Blocks | undefined)?.counts(),
  };
}

/** How each of these functions of the addon is shown to a layer. */
export const DECODERS = {
  send: (inner: Native, args: unknown[]) => sending(held(inner, args)),
  recv: (inner: Native, args: unknown[]) => receiving(held(inner, args)),
  /** Each half can also be run as a call of its own. */
  sendrecv: (inner: Native, args: unknown[]) => {
    const { send, recv } = addon as Record<string, Native>;
    return {
      send: sending(held(send, [args[0]], asStandardSend)),
      recv: receiving(held(recv, [args[1]])),
      run: held(inner, args),
    };
  },
  probe: probing,
  mprobe: probing,
  /** `peer` is the id of the claimed message. */
  mrecv: (inner: Native, args: unknown[]) => receiving(held(inner, args)),
  collective,
  /** `list` is the id of the blocks to send. */
  alltoallw: (inner: Native, args: unknown[]): CollectiveArguments & { list: number } => ({
    mode: int(Slot.mode),
    request: int(Slot.request),
    run: held(inner, args),
    comm: int(Slot.comm),
    name: int(Slot.kind) === 0 ? 'alltoallw' : 'neighborAlltoallw',
    list: int(Slot.sendType),
    root: 0,
    op: '',
    inPlace: false,
    send: NO_LOAD,
    recv: NO_LOAD,
  }),
  commIdup: (inner: Native, args: unknown[]) => {
    let ticket = -1;
    const issue = held(() => {
      ticket = inner(...args) as number;
    }, args);
    const run = (): number => {
      issue();
      return ticket;
    };
    return { comm: args[0] as number, request: int(Slot.request), run };
  },
  rma: (inner: Native, args: unknown[]) => ({
    name: Access[int(Slot.kind)] as keyof typeof Access,
    window: int(Slot.window),
    peer: int(Slot.peer),
    load: loadIn(Slot.targetCount, Slot.targetType),
    mode: int(Slot.mode) === Completion.byRequest ? Mode.tested : Mode.blocking,
    request: int(Slot.request),
    run: () => void inner(...args),
  }),
  /** `peer` is a rank, or the id of a group. */
  synchronize: (inner: Native, args: unknown[]) => ({
    name: Sync[int(Slot.kind)] as keyof typeof Sync,
    window: int(Slot.window),
    peer: int(Slot.peer),
    isUnchecked: (int(Slot.tag) & ASSERTIONS.noCheck) !== 0,
    run: held(inner, args) as () => void,
  }),
  fileTransfer: (inner: Native, args: unknown[]) => ({
    name: ['read', 'write', 'readAll', 'writeAll'][int(Slot.kind)],
    file: int(Slot.window),
    load: loadIn(Slot.sendCount, Slot.sendType),
    run: held(inner, args) as () => void,
  }),
  wait: (inner: Native, args: unknown[]) => ({ ...onRequest(inner, args), isReceive: int(Slot.kind) !== 0 }),
  test: testing,
  peek: testing,
  start: onRequest,
  requestFree: onRequest,
  testSome: polling,
  progress: polling,
};

type Decoded = { [Name in keyof typeof DECODERS]: ReturnType<(typeof DECODERS)[Name]> };

/** Handlers that stand in for the addon's functions. Each leaves the frame as the function would. */
export type Layer = { [Name in keyof Decoded]?: (call: Decoded[Name]) => unknown };
