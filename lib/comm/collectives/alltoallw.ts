// The collectives in which each block is a buffer of its own.
import { alltoallw, createBlockList, freeBlockList } from '../../binding/alltoallw.js';
import type { Mode } from '../../binding/constants.js';
import type { Memory } from '../../binding/frame.js';
import { sequence } from '../../datatype/layout/layout.js';
import { overlapsItself } from '../../datatype/layout/overlap.js';
import { type MpiBuffer, NO_REGION, type Region, regionOf, writableRegionOf } from '../../datatype/region.js';
import { byteOffsetOf } from '../../datatype/typed-array.js';
import { invalid, outOfRange } from '../../runtime/arguments.js';
import { type Operation, Role } from '../../runtime/native-request.js';
import type { Context } from '../context.js';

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

function regionsOf(entries: unknown[], name: string, check: typeof regionOf): Region[] {
  return entries.map((entry, i) =>
    entry === undefined || entry === null ? NO_REGION : check(entry, `${name}[${i}]`),
  );
}

/** Whether regions of one buffer name some byte twice. */
function collide(regions: Region[]): boolean {
  return overlapsItself(
    sequence(
      regions.map(({ view }) => byteOffsetOf(view)),
      regions.map(({ layout }) => layout),
    ),
  );
}

/** Up to this many send blocks are each compared with the receive blocks. More are first tried together. */
const FEW = 32;

/** The send blocks that a receive may overwrite. Throws if two receive blocks overlap. */
function overwritten(send: Region[], recv: Region[]): Set<Region> {
  const written = new Map<ArrayBufferLike, Region[]>();
  for (const region of recv) {
    if (region.size === 0) continue;
    if (written.has(region.buffer)) written.get(region.buffer)?.push(region);
    else written.set(region.buffer, [region]);
  }
  for (const regions of written.values()) {
    if (regions.length > 1 && collide(regions))
      throw new RangeError('Expected separate memory for recvBufs but two of them overlap');
  }
  const neighbors = send.filter((region) => region.size > 0 && written.has(region.buffer));
  const clashes = (regions: Region[]): boolean =>
    collide(regions.concat(written.get(regions[0].buffer) as Region[]));
  if (neighbors.length > FEW && neighbors.every(({ buffer }) => buffer === neighbors[0].buffer)) {
    return new Set(clashes(neighbors) ? neighbors : []);
  }
  return new Set(neighbors.filter((region) => clashes([region])));
}

/** The last verdict on the lists with a given first receive buffer. Comparing spans costs more than sending them. */
const verdicts = new WeakMap<object, { buffers: unknown[]; toCopy: number[] }>();

/** The positions of `overwritten` blocks. A buffer's place in its memory never changes. */
function positionsToCopy(send: Region[], recv: Region[]): number[] {
  const key = recv.find((region) => region.size > 0)?.source;
  if (key === undefined) return [];
  const buffers = [...send.map(sourceOf), undefined, ...recv.map(sourceOf)];
  const last = verdicts.get(key);
  if (last?.buffers.length === buffers.length && last.buffers.every((buf, i) => buf === buffers[i]))
    return last.toCopy;
  const regions = overwritten(send, recv);
  const toCopy = send.flatMap((region, i) => (regions.has(region) ? [i] : []));
  verdicts.set(key, { buffers, toCopy });
  return toCopy;
}

/** The shape of a neighbour collective: how many blocks go each way, and the order in which MPI fills them. */
export interface NeighborShape {
  sources: number;
  destinations: number;
  order: readonly number[] | undefined;
}

/** An alltoallw with checked arguments, for all its forms. */
export class BlockwisePlan implements Operation<unknown> {
  readonly role = Role.other;
  readonly context: Context;
  private readonly given: Region[];
  /** As given, or copies of those that a receive overwrites. */
  private readonly send: Region[];
  private readonly recv: Region[];
  private readonly recvBufs: unknown;
  private readonly forNeighbors: boolean;
  private readonly lists: number[] = [];

  /** Without `neighbors`, there is a block for each rank. */
  constructor(context: Context, sendBufs: unknown, recvBufs: unknown, neighbors?: NeighborShape) {
    const sendEntries = entriesOf(sendBufs, 'sendBufs', neighbors?.destinations ?? context.peers);
    const recvEntries = entriesOf(recvBufs, 'recvBufs', neighbors?.sources ?? context.peers);
    const send = regionsOf(sendEntries, 'sendBufs', regionOf);
    const recv = regionsOf(recvEntries, 'recvBufs', writableRegionOf);
    const { rank } = context;
    // MPICH waits forever for a block that a rank expects from itself and does not send.
    if (neighbors === undefined && !context.isInter && send[rank].size !== recv[rank].size) {
      const expected = `${send[rank].size}, which this rank sends itself,`;
      throw outOfRange(`the bytes of recvBufs[${rank}]`, expected, recv[rank].size);
    }
    const toCopy = positionsToCopy(send, recv);
    this.context = context;
    this.given = send;
    this.send = toCopy.length === 0 ? send : [...send];
    for (const i of toCopy) this.send[i] = send[i].clone();
    this.recv = neighbors?.order?.map((position) => recv[position]) ?? recv;
    this.recvBufs = recvBufs;
    this.forNeighbors = neighbors !== undefined;
  }

  issue(mode: Mode, request: number): void {
    const { context, lists, forNeighbors } = this;
    // On a topology, Open MPI reads a datatype for each neighbour even in the call that has one for each rank.
    const room = Math.max(context.degree, forNeighbors ? 1 : context.peers);
    lists.push(createBlockList(this.send.map(onWire), room, forNeighbors));
    lists.push(createBlockList(this.recv.map(onWire), room, forNeighbors));
    alltoallw(mode, request, context.id, lists[0], lists[1], forNeighbors);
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
    for (const list of this.lists.splice(0)) freeBlockList(list);
  }
}

const isIntact = (region: Region): boolean => region.intact();
const onWire = (region: Region): Memory => region.wire;
const sourceOf = (region: Region): MpiBuffer => region.source;
