// Tells a refusal that somebody wrote from an error that happened.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Sabotage } from './hostile.js';

const BUNDLE = import.meta.resolve('mpi4node');
const lines = readFileSync(fileURLToPath(BUNDLE), 'utf8').split('\n');

/** The engine's own wording, which shows even in an error that was wrapped or came from another rank. */
export const ACCIDENTS =
  /Cannot ((read|set|define|destructure) propert|convert|mix|use 'in'|perform|assign|read private)|is not (a function|iterable|defined|a constructor|async iterable)|call stack size|Invalid (array|string|count) |incompatible receiver|offset is (out of|outside)|cannot be converted to|\[object |undefined undefined/;

/** Errors from Node and the engine that name their cause well enough. */
const FOREIGN =
  /^(Array buffer allocation failed|Invalid (typed array|array buffer) length|E[A-Z]+: )|could not be cloned|proxy that has been revoked|on a detached ArrayBuffer/;

function isThrownOnPurpose({ stack }) {
  const frame = /^ +at (?:.* \()?(.*):(\d+):(\d+)\)?$/m.exec(stack.slice(stack.search(/^ +at /m)));
  if (frame?.[1] !== BUNDLE || !/^ +at .*:\d+/.test(stack.slice(stack.search(/^ +at /m)))) return false;
  return /^new (\w*Error\b|\(|[\w.]*constructor|\w*(Class|Type|Kind)\()/.test(
    lines[frame[2] - 1].slice(frame[3] - 1),
  );
}

/** What is wrong with a value that a call threw; undefined if it is a proper refusal. */
export function flawOf(error) {
  if (error instanceof Sabotage) return undefined;
  if (!(error instanceof Error)) return 'something that is no Error was thrown';
  const { message } = error;
  if (/sabotage/.test(message) || error.name === 'AbortError' || FOREIGN.test(message)) return undefined;
  if (ACCIDENTS.test(message) || !isThrownOnPurpose(error)) return 'an accidental error';
  // The fuzzer's one long string may be quoted.
  return message.replace(/x{100,}/g, '').length > 2000 ? 'an error too long to read' : undefined;
}
