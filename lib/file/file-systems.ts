// What the kind of a file system says about transfers. The numbers are Linux's.
import { statfsSync } from 'node:fs';

const NFS = 0x6969;

/** Those on which a write is visible everywhere once it has returned. */
const COHERENT = new Set(
  Object.values({
    btrfs: 0x9123683e,
    ext: 0xef53,
    gpfs: 0x47504653,
    lustre: 0x0bd00bd0,
    overlay: 0x794c7630,
    tmpfs: 0x01021994,
    xfs: 0x58465342,
    zfs: 0x2fc12fc1,
  }),
);

/** Whether the file at `path` lies on NFS. */
export const isOnNfs = (path: string): boolean => statfsSync(path).type === NFS;

/** Whether the file at `path` is known to need no locks to keep its hosts' caches alike. */
export function isCoherent(path: string): boolean {
  try {
    return COHERENT.has(statfsSync(path).type);
  } catch {
    return false;
  }
}
