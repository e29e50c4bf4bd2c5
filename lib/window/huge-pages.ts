// Huge pages for large windows. They are three times as quick to touch first, and loops over them run faster.
import { existsSync, readFileSync } from 'node:fs';
import { memory } from '../binding/memory.js';

const HUGE_PAGE = 2 ** 21;

/** Where `address` lies in the file behind it, or undefined if its memory is private. */
function sharedFileOffset(address: bigint): bigint | undefined {
  for (const line of readFileSync('/proc/self/maps', 'latin1').trimEnd().split('\n')) {
    const [start, end, permissions, offset] = /^(\w+)-(\w+) (\S+) (\w+)/.exec(line)?.slice(1) ?? [];
    if (address >= BigInt(`0x${end}`)) continue;
    return permissions.endsWith('s') ? BigInt(`0x${offset}`) + address - BigInt(`0x${start}`) : undefined;
  }
  return undefined;
}

/** Backs as much of this fresh memory with huge pages as the system allows. */
export function preferHugePages(address: bigint, bytes: number): void {
  if (bytes < 2 * HUGE_PAGE || !existsSync('/proc/self/maps')) return;
  const fileOffset = sharedFileOffset(address);
  const skipped = Number(BigInt.asUintN(21, -(fileOffset ?? address)));
  const whole = Math.floor((bytes - skipped) / HUGE_PAGE) * HUGE_PAGE;
  memory.useHugePages(address + BigInt(skipped), whole, fileOffset !== undefined);
}
