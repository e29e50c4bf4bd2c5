type Code =
  | 'ERR_MPI_NOT_FOUND'
  | 'ERR_MPI_NO_ADDON'
  | 'ERR_MPI_WRONG_LAUNCHER'
  | 'ERR_MPI_LOST_PMI_FD'
  | 'ERR_MPI_CHILD_PROCESS'
  | 'ERR_MPI_WORKER_THREAD';

/** An error that says why MPI cannot start, what was tried, and the cure. */
export function loadError(code: Code, cause: string, tried: string[], cures: string[]): Error {
  const list = (lines: string[]) => lines.map((line) => `\n  - ${line}`).join('');
  return Object.assign(new Error(`${cause}\nTried:${list(tried)}\nTo fix it:${list(cures)}`), { code });
}

/** The first line of an error's message. */
export function messageOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).split('\n')[0];
}
