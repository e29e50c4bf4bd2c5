import { inspect, types } from 'node:util';
import { encode } from '../comm/objects/codec.js';
import { errorNamed } from '../runtime/errors.js';

/** What was thrown on a worker, in a form that can always be sent. */
export interface Report {
  name: string;
  message: string;
  stack: string;
  /** The error's own properties that can be copied, such as `code`. */
  properties: Record<string, unknown>;
}

function isCloneable(value: unknown): boolean {
  try {
    encode(value);
    return true;
  } catch {
    return false;
  }
}

/** Describes anything that was thrown. Never throws. */
export function reportOf(thrown: unknown): Report {
  const bare = (message: string): Report => ({ name: 'Error', message, stack: '', properties: {} });
  try {
    if (!(thrown instanceof Error || types.isNativeError(thrown)))
      return bare(typeof thrown === 'string' ? thrown : inspect(thrown));
    const { name, message, stack = '', cause } = thrown;
    const entries = Object.entries(cause === undefined ? thrown : { ...thrown, cause });
    const properties = Object.fromEntries(entries.filter(([, value]) => isCloneable(value)));
    return { name: String(name), message: String(message), stack: String(stack), properties };
  } catch {
    return bare('The thrown value cannot be described');
  }
}

/** A copy of the error that `report` describes. */
export function revive({ name, message, stack, properties }: Report): Error {
  const error = errorNamed(name, message, properties.code);
  const define = (key: string, value: unknown, enumerable: boolean) =>
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });
  for (const [key, value] of Object.entries(properties)) define(key, value, true);
  define('name', name, false);
  define('stack', stack || `${name}: ${message}`, false);
  return error;
}

/** A task threw. `cause` is a copy of its error, and `stack` shows the frames on the worker. */
export class TaskError extends Error {
  /** The task's name. */
  readonly task: string;
  /** The rank that ran it. */
  readonly rank: number;
  /** The position of its input, or the index of its tile. 0 for `call`. */
  readonly index: number;
  /** The stack on the worker. */
  declare readonly remoteStack: string;
  /** The `code` of the task's error, if it has one. */
  declare readonly code?: unknown;

  /** @internal */
  constructor(task: string, rank: number, index: number, report: Report) {
    super(`${report.message} (task '${task}', input ${index}, rank ${rank})`);
    this.task = task;
    this.rank = rank;
    this.index = index;
    if ('code' in report.properties) this.code = report.properties.code;
    const frames = report.stack.split('\n').filter((line) => /^\s+at /.test(line));
    this.stack = [`TaskError: ${this.message}`, ...frames].join('\n');
    Object.defineProperties(this, { remoteStack: { value: report.stack }, cause: { value: revive(report) } });
  }

  /** Always `'TaskError'`. */
  override get name(): string {
    return 'TaskError';
  }
}
