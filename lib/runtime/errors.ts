import { environment } from '../binding/environment.js';
import { invalid } from './arguments.js';

/** A failure that MPI reported. */
export class MpiError extends Error {
  /** MPI's error class, such as `'MPI_ERR_TRUNCATE'`. */
  readonly code: string;

  /** mpi4node makes these; a program only catches them. */
  constructor(code: string, message: string, options?: ErrorOptions) {
    if (typeof code !== 'string') throw invalid('code', 'a string', code);
    if (typeof message !== 'string') throw invalid('message', 'a string', message);
    super(message.includes(code) ? message : `${code}: ${message}`, options);
    this.code = code;
  }

  /** Always `'MpiError'`. */
  override get name(): string {
    return 'MpiError';
  }
}

/** The error for one of MPI's numeric codes. */
export function errorForCode(code: number): MpiError {
  return new MpiError(environment.errorClass(code), environment.errorString(code));
}

const ERROR_TYPES: Record<string, ErrorConstructor> = { TypeError, RangeError, SyntaxError, ReferenceError };

/** An error of the class that another rank's had, as far as its `name` tells. */
export function errorNamed(name: string, message: string, code: unknown): Error {
  if (name === 'MpiError' && typeof code === 'string') return new MpiError(code, message);
  return new (Object.hasOwn(ERROR_TYPES, name) ? ERROR_TYPES[name] : Error)(message);
}
