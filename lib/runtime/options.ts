import { inspect } from 'node:util';
import { invalid } from './arguments.js';

/** The options that a call knows. One that only some of its forms take is undefined in the others. */
export type Names<K extends string> = [K, ...(K | undefined)[]];

/** Only the options that were named can be read, so that a list cannot miss one. */
export type Checked<O, K> = Partial<Pick<O, K & keyof O>>;

const NO_OPTIONS = Object.freeze({});

/**
 * Returns the options object, or an empty one. Refuses a key that is not `known`, and what mpi4py would take
 * there, such as a bare root.
 */
export function checkOptions<O extends object, const K extends string>(
  options: O | undefined,
  ...known: Names<K>
): Checked<O, K> {
  // The names are only ever spread or indexed, so optimized code makes no array of them.
  return options === undefined ? NO_OPTIONS : checkKeys(options, ...known);
}

function checkKeys<O>(options: O, ...known: unknown[]): O {
  if (
    typeof options !== 'object' ||
    options === null ||
    ArrayBuffer.isView(options) ||
    Array.isArray(options)
  )
    throw invalid('options', 'an object of named options', options);
  for (const key in options) {
    let i = 0;
    while (i < known.length && known[i] !== key) i++;
    if (i === known.length) throw unknownOption(options, key, ...known);
  }
  return options;
}

function unknownOption(options: object, key: string, ...known: unknown[]): TypeError {
  const expected = `only {${known.filter((name) => name !== undefined).join(', ')}}`;
  // The fields of a handle or a signal would mean nothing to the reader.
  if (Symbol.dispose in options || options instanceof AbortSignal)
    return invalid('options', expected, options);
  return new TypeError(`Expected ${expected} for options but received the key ${inspect(key)}`);
}
