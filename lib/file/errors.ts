import { constants } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import { MpiError } from '../runtime/errors.js';

const ERROR_CLASSES: Record<string, string> = {
  ENOENT: 'MPI_ERR_NO_SUCH_FILE',
  EEXIST: 'MPI_ERR_FILE_EXISTS',
  EACCES: 'MPI_ERR_ACCESS',
  EPERM: 'MPI_ERR_ACCESS',
  EROFS: 'MPI_ERR_READ_ONLY',
  ENOSPC: 'MPI_ERR_NO_SPACE',
  EDQUOT: 'MPI_ERR_QUOTA',
  EISDIR: 'MPI_ERR_BAD_FILE',
  ENOTDIR: 'MPI_ERR_BAD_FILE',
  ELOOP: 'MPI_ERR_BAD_FILE',
  ENAMETOOLONG: 'MPI_ERR_BAD_FILE',
};

/** The error for a failed `action` on `path`. `cause` is MPI's error, or the system's with its `errno`. */
export function fileError(action: string, path: string, cause: unknown): unknown {
  const opening = `Cannot ${action} '${path}'`;
  if (cause instanceof MpiError) {
    return new MpiError(cause.code, `${opening}: ${cause.message.replace(`${cause.code}: `, '')}`, { cause });
  }
  const { errno } = Object(cause) as { errno?: number };
  if (errno === undefined) return cause;
  // libuv has no name for a quota.
  const [name, text] = getSystemErrorMap().get(errno) ?? [
    errno === -constants.errno.EDQUOT ? 'EDQUOT' : `error ${-errno}`,
    errno === -constants.errno.EDQUOT ? 'disk quota exceeded' : 'the system refused',
  ];
  return new MpiError(ERROR_CLASSES[name] ?? 'MPI_ERR_IO', `${opening}: ${text} (${name})`);
}

/** Runs `call`, and adds the path to what MPI or the system throws. */
export function withPath<T>(action: string, path: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw fileError(action, path, error);
  }
}
