import { agree } from '../../comm/agree.js';
import type { Communicator } from '../../comm/communicator.js';
import { replaceFile } from '../replace.js';
import type { StoredType } from './dtype.js';
import { formatHeader } from './header.js';

/** Writes the bytes of the elements from `start` on. Not collective. */
export type WriteElements = (start: number, bytes: Uint8Array) => void;

/** Like `replaceFile`, for a `.npy` file whose elements `fill` writes. */
export function writeNpy(
  comm: Communicator,
  path: unknown,
  type: StoredType,
  shape: readonly number[],
  fill: (write: WriteElements) => void,
): void {
  const header = formatHeader(type, shape);
  replaceFile(comm, path, (file) => {
    agree(comm, () => comm.rank === 0 && file.writeAt(header, 0));
    fill((start, bytes) => file.writeAt(bytes, header.length + start * type.extent));
  });
}
