// Finds the blocks of an alltoallw that share memory.
import { sequence } from '../../datatype/layout/layout.js';
import { overlapsItself } from '../../datatype/layout/overlap.js';
import type { Region } from '../../datatype/region.js';
import { byteOffsetOf } from '../../datatype/typed-array.js';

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

interface Verdict {
  readonly send: unknown[];
  readonly recv: unknown[];
  readonly toCopy: number[];
}

/** The last verdict on the lists with a given first receive buffer. Comparing spans costs more than sending them. */
const verdicts = new WeakMap<object, Verdict>();

function areSources(buffers: unknown[], regions: Region[]): boolean {
  if (buffers.length !== regions.length) return false;
  for (let i = 0; i < buffers.length; i++) if (buffers[i] !== regions[i].source) return false;
  return true;
}

function judge(key: object, send: Region[], recv: Region[]): number[] {
  const regions = overwritten(send, recv);
  const toCopy = send.flatMap((region, i) => (regions.has(region) ? [i] : []));
  const sourcesOf = (list: Region[]): unknown[] => list.map(({ source }) => source);
  verdicts.set(key, { send: sourcesOf(send), recv: sourcesOf(recv), toCopy });
  return toCopy;
}

/** The positions of `overwritten` blocks. A buffer's place in its memory never changes. */
export function positionsToCopy(send: Region[], recv: Region[]): readonly number[] {
  const key = recv.find((region) => region.size > 0)?.source;
  if (key === undefined) return [];
  const last = verdicts.get(key);
  return last !== undefined && areSources(last.send, send) && areSources(last.recv, recv)
    ? last.toCopy
    : judge(key, send, recv);
}
