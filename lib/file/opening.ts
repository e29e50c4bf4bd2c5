// The checks of a path and a mode, and opening a file without MPI.
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { agree } from '../comm/agree.js';
import type { Communicator } from '../comm/communicator.js';
import { invalid, outOfRange } from '../runtime/arguments.js';
import { MpiError } from '../runtime/errors.js';
import { checkText } from '../runtime/info.js';

const MODES = ['r', 'r+', 'w', 'w+', 'wx', 'wx+', 'a', 'a+', 'ax', 'ax+'] as const;

/** How a file is opened, as in `fs.open`. */
export type FileMode = (typeof MODES)[number];

/** Throws unless `mode` is one. */
export function checkMode(mode: FileMode): void {
  if (!MODES.includes(mode)) throw invalid('mode', `one of '${MODES.join("', '")}'`, mode);
}

/** Returns the path that a string or a `file:` URL names. */
export function checkPath(path: unknown): string {
  if (typeof path !== 'string' && !(path instanceof URL)) throw invalid('path', 'a string or a URL', path);
  return checkText(path instanceof URL ? fileURLToPath(path) : path, 'path', 1);
}

/** Collective. Throws on every rank unless all pass the same `value` for `name`. */
export function expectAlike(comm: Communicator, name: string, value: string | number | boolean): void {
  const first = comm.objects.bcast(value);
  agree(comm, () => {
    if (value !== first) throw outOfRange(name, `what rank 0 passed, ${JSON.stringify(first)},`, value);
  });
}

/** Opens the file outside MPI, whose errors name no cause and may leave other ranks waiting. */
export function openDescriptor(path: string, mode: FileMode, creates: boolean): number {
  // Without O_NONBLOCK, opening a named pipe waits for its other end.
  let flags = constants.O_NONBLOCK | (mode === 'r' ? constants.O_RDONLY : constants.O_RDWR);
  if (creates && mode[0] !== 'r') {
    flags |= constants.O_CREAT | (mode[0] === 'w' ? constants.O_TRUNC : 0);
    if (mode[1] === 'x') flags |= constants.O_EXCL;
  }
  const descriptor = openSync(path, flags);
  const stats = fstatSync(descriptor);
  if (stats.isFile() || stats.isBlockDevice()) return descriptor;
  closeSync(descriptor);
  throw new MpiError('MPI_ERR_BAD_FILE', stats.isDirectory() ? 'it is a directory' : 'it is no regular file');
}
