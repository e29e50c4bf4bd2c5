import { MpiError } from '../runtime/errors.js';
import type { Communicator } from './communicator.js';

/** What other ranks need to throw the same error. */
interface Report {
  name: string;
  message: string;
  code: unknown;
}

const ERROR_TYPES: Record<string, ErrorConstructor> = { TypeError, RangeError, SyntaxError };

function reportOf(error: unknown): Report {
  if (!(error instanceof Error)) return { name: 'Error', message: String(error), code: undefined };
  const { code } = error as { code?: unknown };
  return { name: error.name, message: error.message, code: typeof code === 'string' ? code : undefined };
}

function errorFrom({ name, message, code }: Report, rank: number): Error {
  const text = `${message} (on rank ${rank})`;
  if (name === 'MpiError') return new MpiError(code as string, text);
  const error = new (Object.hasOwn(ERROR_TYPES, name) ? ERROR_TYPES[name] : Error)(text);
  return code === undefined ? error : Object.assign(error, { code });
}

/**
 * Collective. Runs `attempt` on each rank. If it throws on any, every rank throws: its own error, or else
 * that of the lowest rank that failed.
 */
export function agree<T>(comm: Communicator, attempt: () => T): T {
  let result: T | undefined;
  let failure: { error: unknown } | undefined;
  try {
    result = attempt();
  } catch (error) {
    failure = { error };
  }
  const root = comm.allreduce(failure ? comm.rank : comm.size, 'min');
  if (root === comm.size) return result as T;
  const report = comm.objects.bcast(failure && reportOf(failure.error), { root }) as Report;
  throw failure ? failure.error : errorFrom(report, root);
}
