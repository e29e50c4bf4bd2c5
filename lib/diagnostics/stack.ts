// Where the user's program is, from the call stack.
import { findSourceMap } from 'node:module';
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BUNDLES } from './internals.js';

type Frame = NodeJS.CallSite;
type AnyFunction = (...args: never[]) => unknown;

const DEEPEST = 40;

const asFrames = (_: Error, frames: Frame[]): Frame[] => frames;

function capture(limit: number, above: AnyFunction): Frame[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  // Reflect.set does not throw under --frozen-intrinsics.
  if (!Reflect.set(Error, 'stackTraceLimit', limit)) return [];
  Error.prepareStackTrace = asFrames;
  const holder = { stack: [] };
  Error.captureStackTrace(holder, above);
  const { stack } = holder;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return stack;
}

/** A frame names its file by URL or by path, as the runtime and the kind of module have it. */
const OWN_FILES = new Set(BUNDLES.flatMap((url) => [url, fileURLToPath(url)]));

const isOwn = (frame: Frame): boolean => OWN_FILES.has(frame.getFileName() ?? '');

function isUsers(frame: Frame): boolean {
  const file = frame.getFileName();
  return Boolean(file) && !isOwn(frame) && !file?.startsWith('node:');
}

function shorten(file: string): string {
  const path = file.startsWith('file:') ? fileURLToPath(file) : file;
  const inside = isAbsolute(path) ? relative('.', path) : path;
  return inside.startsWith('..') ? path : inside;
}

const places = new Map<string, string>();

/** Such as "app.ts:12:5", through the source map if Node has loaded one. */
function placeOf(frame: Frame): string {
  const [file, line, column] = [
    frame.getFileName() ?? '',
    frame.getLineNumber() ?? 1,
    frame.getColumnNumber() ?? 1,
  ];
  const key = `${file}:${line}:${column}`;
  let place = places.get(key);
  if (place === undefined) {
    const entry = findSourceMap(file)?.findEntry(line - 1, column - 1);
    place =
      entry && 'originalSource' in entry
        ? `${shorten(entry.originalSource)}:${entry.originalLine + 1}:${entry.originalColumn + 1}`
        : `${shorten(file)}:${line}:${column}`;
    places.set(key, place);
  }
  return place;
}

/** Where the user's code called the running function `entry`; undefined if the library called it. */
export function callerOf(entry: AnyFunction): string | undefined {
  const [frame] = capture(1, entry);
  return frame !== undefined && isUsers(frame) ? placeOf(frame) : undefined;
}

/** Takes the bundler's suffix off a name. */
export const plainName = (name: string): string => name.replace(/\$\d+$/, '');

/** The nearest place in the user's code, awaiting ones included, and the library's functions from here to there. */
export function pathFromUser(): { site: string | undefined; functions: string[] } {
  const functions: string[] = [];
  for (const frame of capture(DEEPEST, pathFromUser)) {
    if (isUsers(frame)) return { site: placeOf(frame), functions };
    const name = isOwn(frame) && frame.getFunctionName();
    if (name) functions.push(plainName(name));
  }
  return { site: undefined, functions };
}
