// Huge pages for large windows. They are three times as quick to touch first, and loops over them run faster.
import { existsSync, readFileSync } from 'node:fs';
import { memory } from '../binding/memory.js';
import { onHugePages } from '../datatype/allocation.js';

const HUGE_PAGE = 2 ** 21;

/** The mapping in which `address` lies, if its memory is shared: its bounds, and where it starts in its file. */
function sharedMapping(address: bigint): { start: bigint; end: bigint; offset: bigint } | undefined {
  for (const line of readFileSync('/proc/self/maps', 'latin1').trimEnd().split('\n')) {
    const [start, end, permissions, offset] = /^(\w+)-(\w+) (\S+) (\w+)/.exec(line)?.slice(1) ?? [];
    if (address >= BigInt(`0x${end}`)) continue;
    if (!permissions.endsWith('s')) return undefined;
    return { start: BigInt(`0x${start}`), end: BigInt(`0x${end}`), offset: BigInt(`0x${offset}`) };
  }
  return undefined;
}

const mayHaveHugePages = (bytes: number): boolean => bytes >= 2 * HUGE_PAGE && existsSync('/proc/self/maps');
const withinHugePage = (address: bigint): number => Number(BigInt.asUintN(21, address));

/** Backs as much of this fresh memory with huge pages as the system allows. */
export function preferHugePages(address: bigint, bytes: number): void {
  if (!mayHaveHugePages(bytes)) return;
  const mapping = sharedMapping(address);
  if (mapping === undefined) {
    onHugePages(memory.externalBuffer(address, bytes), bytes);
    return;
  }
  const skipped = withinHugePage(-(mapping.offset + address - mapping.start));
  memory.collapseHugePages(address + BigInt(skipped), Math.floor((bytes - skipped) / HUGE_PAGE) * HUGE_PAGE);
}

/** A second mapping of shared memory, `shift` bytes from the first. */
export interface Alias {
  readonly shift: bigint;
  unmap(): void;
}

/**
 * MPI maps a shared window at any page, and there the CPU takes its huge pages for small ones. Through an alias
 * that is aligned as the file is, random access is three times as fast.
 */
export function alignedAlias(address: bigint, bytes: number): Alias | undefined {
  const mapping = mayHaveHugePages(bytes) ? sharedMapping(address) : undefined;
  if (!mapping || address + BigInt(bytes) > mapping.end) return undefined;
  const { start, end, offset } = mapping;
  if (withinHugePage(start) === withinHugePage(offset)) return undefined;
  const alias = memory.mapAligned(start, Number(end - start), withinHugePage(offset));
  if (alias === 0n) return undefined;
  return { shift: alias - start, unmap: () => memory.unmap(alias, Number(end - start)) };
}
