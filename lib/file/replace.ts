import {
  accessSync,
  chmodSync,
  constants,
  lstatSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { agree } from '../comm/agree.js';
import type { Communicator } from '../comm/communicator.js';
import { MpiError } from '../runtime/errors.js';
import { Channel } from './channel.js';
import { withPath } from './errors.js';
import { MpiFile } from './file.js';
import { checkPath, expectAlike } from './opening.js';

/** The file that a write to `path` would reach, with its permissions if it exists. */
function destinationOf(path: string): { target: string; mode?: number } {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined) {
    const isLink = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
    return isLink
      ? destinationOf(resolve(realpathSync.native(dirname(path)), readlinkSync(path)))
      : { target: path };
  }
  // A rename would replace a device or a read-only file.
  if (!stats.isFile()) throw new MpiError('MPI_ERR_BAD_FILE', 'it is no regular file');
  accessSync(path, constants.W_OK);
  return { target: realpathSync.native(path), mode: stats.mode };
}

/**
 * Collective on the private communicator `comm`. Has `fill`, which throws on every rank or on none, write a
 * temporary file. That replaces `givenPath` once all of it is on the disk.
 */
export function replaceFile(
  comm: Communicator,
  givenPath: unknown,
  fill: (file: MpiFile, path: string) => void,
): void {
  const path = agree(comm, () => checkPath(givenPath));
  expectAlike(comm, 'path', path);
  const onRoot = <T>(call: () => T) =>
    agree(comm, () => (comm.rank === 0 ? withPath('write', path, call) : undefined));
  const { target, mode, temporary } = comm.objects.bcast(
    onRoot(() => {
      const destination = destinationOf(path);
      const name = `.saving-${process.getBuiltinModule('node:crypto').randomBytes(6).toString('hex')}.tmp`;
      return { ...destination, temporary: join(realpathSync.native(dirname(destination.target)), name) };
    }),
  );
  try {
    const file = new MpiFile(Channel.open(comm, temporary, 'wx', undefined, path));
    try {
      if (mode !== undefined) onRoot(() => chmodSync(temporary, mode));
      fill(file, path);
      file.sync();
    } finally {
      file.close();
    }
    onRoot(() => renameSync(temporary, target));
  } catch (error) {
    onRoot(() => rmSync(temporary, { force: true }));
    throw error;
  }
}
