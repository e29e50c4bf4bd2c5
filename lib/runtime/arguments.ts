import { inspect } from 'node:util';

function describe(value: unknown): string {
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return inspect(value, { maxStringLength: 60 });
  if (Array.isArray(value)) return 'an Array';
  const name = Object.getPrototypeOf(value)?.constructor?.name;
  return typeof name === 'string' && name !== 'Object' ? `an instance of ${name}` : 'an object';
}

const mismatch = (name: string, expected: string, received: unknown): string =>
  `Expected ${expected} for ${name} but received ${describe(received)}`;

/** The error for an argument of the wrong type. */
export function invalid(name: string, expected: string, received: unknown): TypeError {
  return new TypeError(mismatch(name, expected, received));
}

/** The error for an argument of the right type and the wrong value. */
export function outOfRange(name: string, expected: string, received: unknown): RangeError {
  return new RangeError(mismatch(name, expected, received));
}

/** The error for a bad number: a RangeError if it is a number at all, else a TypeError. */
export function badNumber(name: string, expected: string, received: unknown): Error {
  return (typeof received === 'number' ? outOfRange : invalid)(name, expected, received);
}

/** Returns `value` if it is an integer from `min` to `max`. */
export function checkInteger(value: unknown, name: string, min = 0, max = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max) return value as number;
  throw badInteger(value, name, min, max);
}

function badInteger(value: unknown, name: string, min: number, max: number): Error {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  return badNumber(name, `an integer ${range}`, value);
}

/** Returns `value` if it is a function. */
export function checkFunction<F>(value: F, name: string): F {
  if (typeof value === 'function') return value;
  throw invalid(name, 'a function', value);
}

/** Returns `value` if it is a boolean. */
export function checkBoolean(value: unknown, name: string): boolean {
  if (typeof value === 'boolean') return value;
  throw invalid(name, 'a boolean', value);
}

/** Returns `signal` if it is an AbortSignal or undefined. */
export function checkSignal(signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal instanceof AbortSignal) return signal;
  throw invalid('signal', 'an AbortSignal', signal);
}

/** Copies a list of `length` integers from 0 to `max`, so that it cannot change after its check. */
export function checkIntegers(list: unknown, name: string, length: number, max?: number): number[] {
  if (!Array.isArray(list) && !ArrayBuffer.isView(list)) throw invalid(name, 'an array of integers', list);
  const values = list as ArrayLike<unknown>;
  if (values.length !== length) throw outOfRange(`the length of ${name}`, `${length}`, values.length);
  const copy = new Array<number>(length);
  const limit = max ?? Number.MAX_SAFE_INTEGER;
  for (let i = 0; i < length; i++) {
    const value = values[i] as number;
    if (!(Number.isInteger(value) && value >= 0 && value <= limit))
      throw badInteger(value, `${name}[${i}]`, 0, limit);
    copy[i] = value;
  }
  return copy;
}

/** Whether `rank` is one of `size` ranks. */
export function isRank(rank: unknown, size: number): boolean {
  return typeof rank === 'number' && (rank | 0) === rank && rank >= 0 && rank < size;
}

/** Returns `rank`, the argument `name`, if it is one of `size` ranks. */
export function checkRank(rank: unknown, name: string, size: number): number {
  if (isRank(rank, size)) return rank as number;
  throw badRank(rank, name, size);
}

/** The error for a value that is neither one of `size` ranks nor what `others` names. */
export function badRank(rank: unknown, name: string, size: number, others = ''): Error {
  return badNumber(name, `a rank from 0 to ${size - 1}${others}`, rank);
}
