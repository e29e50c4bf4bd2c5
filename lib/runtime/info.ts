import { infos, NO_INFO } from '../binding/info.js';
import { invalid, outOfRange } from './arguments.js';

/** Hints for MPI, which ignores those that it does not know. */
export type Info = Record<string, string>;

/** Taken by the calls that accept hints. */
export interface InfoOption {
  /** Numbers and booleans are passed as text. */
  info?: Record<string, string | number | boolean>;
}

/** Returns `text` if C can take it as a string of `least` to `most` bytes. */
export function checkText(text: unknown, name: string, least = 0, most = Number.POSITIVE_INFINITY): string {
  if (typeof text !== 'string') throw invalid(name, 'a string', text);
  if (text.includes('\0')) throw outOfRange(name, 'a string without NUL characters', text);
  const bytes = Buffer.byteLength(text);
  if (bytes < least) throw outOfRange(name, 'a string that is not empty', text);
  if (bytes > most) throw outOfRange(name, `a string of at most ${most} bytes`, text);
  return text;
}

/** Copies the user's hints, which may be left out, after checking them. MPI must be running. */
export function checkInfo(info: unknown): Info {
  if (info === undefined) return {};
  if (Object.prototype.toString.call(info) !== '[object Object]')
    throw invalid('info', 'a plain object of strings', info);
  const entries = Object.entries(info as object);
  if (entries.length === 0) return {};
  return Object.fromEntries(
    entries.map(([key, value]) => {
      const text = typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
      return [
        checkText(key, 'a key of info', 1, infos.maxInfoKey()),
        checkText(text, `info.${key}`, 1, infos.maxInfoValue()),
      ];
    }),
  );
}

/** Checks the hints, and calls `use` with the id of an `MPI_Info` that holds them until it returns. */
export function withInfo<T>(info: unknown, use: (id: number) => T): T {
  const entries = Object.entries(checkInfo(info));
  if (entries.length === 0) return use(NO_INFO);
  const id = infos.infoCreate();
  try {
    for (const [key, value] of entries) infos.infoSet(id, key, value);
    return use(id);
  } finally {
    infos.infoFree(id);
  }
}

/** The hints in an `MPI_Info` that MPI has handed out. Frees it. */
export function readInfo(id: number): Info {
  try {
    const keys = Array.from({ length: infos.infoKeyCount(id) }, (_, i) => infos.infoKey(id, i));
    return Object.fromEntries(keys.map((key) => [key, infos.infoGet(id, key)]));
  } finally {
    infos.infoFree(id);
  }
}

/** Checks the name of a communicator or window against the longest that every MPI keeps. */
export const checkName = (name: unknown): string => checkText(name, 'name', 0, 63);
