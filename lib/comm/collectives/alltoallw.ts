// The collectives in which each block is a buffer of its own.
import { alltoallw, createBlockList, freeBlockList } from '../../binding/alltoallw.js';
import type { Mode } from '../../binding/constants.js';
import type { Memory } from '../../binding/frame.js';
import { type MpiBuffer, NO_REGION, Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { invalid, outOfRange } from '../../runtime/arguments.js';
import { type Operation, Role } from '../../runtime/native-request.js';
import type { Context } from '../context.js';
import { positionsToCopy } from './block-overlaps.js';
import { picked } from './blocks.js';

/** One buffer for each rank or neighbour. Null or undefined stands for an empty one. */
export type BufferList = readonly (MpiBuffer | null | undefined)[];

/** Copies a list of `length` entries, so that no getter runs once its buffers are being checked. */
function entriesOf(list: unknown, name: string, length: number): unknown[] {
  if (!Array.isArray(list)) throw invalid(name, 'an Array of buffers', list);
  if (list.length !== length) throw outOfRange(`the length of ${name}`, `${length}`, list.length);
  const entries = new Array<unknown>(length);
  for (let i = 0; i < length; i++) entries[i] = list[i];
  return entries;
}

/** The names of a list's entries, which take longer to spell than a buffer to check. */
const entryNames = (list: string): ((index: number) => string) => {
  const names: string[] = [];
  return (index) => {
    while (names.length <= index) names.push(`${list}[${names.length}]`);
    return names[index];
  };
};
const [sendName, recvName] = [entryNames('sendBufs'), entryNames('recvBufs')];

/** Replaces each of `entries` with its region, unless it is one. */
function regionsOf(entries: unknown[], areWritten: boolean): Region[] {
  for (let i = 0; i < entries.length; i++) {
    const entry = entries[i];
    if (entry === undefined || entry === null) entries[i] = NO_REGION;
    else if (!(entry instanceof Region))
      entries[i] = areWritten ? writableRegionOf(entry, recvName(i)) : regionOf(entry, sendName(i));
  }
  return entries as Region[];
}

/** The shape of a neighbour collective: how many blocks go each way, and the order in which MPI fills them. */
export interface NeighborShape {
  sources: number;
  destinations: number;
  order: readonly number[] | undefined;
}

/** An alltoallw with checked arguments, for all its forms. */
export class BlockwisePlan implements Operation<unknown> {
  declare readonly context: Context;
  declare private readonly given: Region[];
  /** As given, or copies of those that a receive overwrites. */
  declare private readonly send: Region[];
  declare private readonly recv: Region[];
  declare private readonly recvBufs: unknown;
  declare private readonly forNeighbors: boolean;
  /** The ids of the lists that MPI has been given, or -1. */
  declare private sendList: number;
  declare private recvList: number;

  /** Without `neighbors`, there is a block for each rank. */
  constructor(context: Context, sendBufs: unknown, recvBufs: unknown, neighbors?: NeighborShape) {
    const sendEntries = entriesOf(sendBufs, 'sendBufs', neighbors?.destinations ?? context.peers);
    const recvEntries = entriesOf(recvBufs, 'recvBufs', neighbors?.sources ?? context.peers);
    const send = regionsOf(sendEntries, false);
    const recv = regionsOf(recvEntries, true);
    const { rank } = context;
    // MPICH waits forever for a block that a rank expects from itself and does not send.
    if (neighbors === undefined && !context.isInter && send[rank].size !== recv[rank].size) {
      const expected = `${send[rank].size}, which this rank sends itself,`;
      throw outOfRange(`the bytes of recvBufs[${rank}]`, expected, recv[rank].size);
    }
    const toCopy = positionsToCopy(send, recv);
    this.context = context;
    this.given = send;
    this.send = toCopy.length === 0 ? send : withCopies(send, toCopy);
    this.recv = neighbors?.order === undefined ? recv : picked(recv, neighbors.order);
    this.recvBufs = recvBufs;
    this.forNeighbors = neighbors !== undefined;
    this.sendList = -1;
    this.recvList = -1;
  }

  get role(): Role {
    return Role.other;
  }

  issue(mode: Mode, request: number): void {
    const { context, forNeighbors } = this;
    // On a topology, Open MPI reads a datatype for each neighbour even in the call that has one for each rank.
    const room = Math.max(context.degree, forNeighbors ? 1 : context.peers);
    this.sendList = createBlockList(this.send.map(onWire), room, forNeighbors);
    this.recvList = createBlockList(this.recv.map(onWire), room, forNeighbors);
    alltoallw(mode, request, context.id, this.sendList, this.recvList, forNeighbors);
  }

  beforeStart(): void {
    if (this.send === this.given) return;
    this.given.forEach((region, i) => {
      if (region !== this.send[i]) region.copyTo(this.send[i]);
    });
  }

  result(): unknown {
    return this.recvBufs;
  }

  intact(): boolean {
    return this.given.every(isIntact) && this.recv.every(isIntact);
  }

  release(): void {
    if (this.sendList >= 0) freeBlockList(this.sendList);
    if (this.recvList >= 0) freeBlockList(this.recvList);
    this.sendList = -1;
    this.recvList = -1;
  }
}

const isIntact = (region: Region): boolean => region.intact();
const onWire = (region: Region): Memory => region.wire;

function withCopies(regions: Region[], positions: readonly number[]): Region[] {
  const copies = [...regions];
  for (const i of positions) copies[i] = regions[i].clone();
  return copies;
}
