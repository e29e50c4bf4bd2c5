import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { INT_MAX } from '../../binding/constants.js';
import { intercommunicators } from '../../binding/intercommunicators.js';
import { checkInteger, checkOptions, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkInfo, checkText, type InfoOption, withInfo } from '../../runtime/info.js';
import { agree } from '../agree.js';
import type { RootOption } from '../collectives/options.js';
import type { Communicator } from '../communicator.js';
import type { Context } from '../context.js';

/** The options of `spawn`. Every rank gives the same `root`. */
export interface SpawnOptions extends RootOption, InfoOption {
  /** How many processes to start. By default, 1. */
  count?: number;
  /** The script's arguments. */
  args?: readonly string[];
  /** Node's own options. By default, this process's, less those that give it code or open a debugger. */
  execArgv?: readonly string[];
}

/** Options that would keep a child from running its script, with whether a value follows as the next word. */
const NOT_INHERITED =
  /^(?:(-e|-p|-pe|--eval|--print|--input-type|--inspect-port)$|--(?:eval|print|input-type|inspect|test$|watch))/;

function inheritedOptions(): string[] {
  const kept: string[] = [];
  for (let i = 0; i < process.execArgv.length; i++) {
    const match = NOT_INHERITED.exec(process.execArgv[i]);
    if (match === null) kept.push(process.execArgv[i]);
    else if (match[1] !== undefined) i++;
  }
  return kept;
}

function checkWords(words: unknown, name: string): string[] {
  if (!Array.isArray(words)) throw invalid(name, 'an Array of strings', words);
  return Array.from(words, (word, i) => checkText(word, `${name}[${i}]`));
}

function describeJob(script: unknown, options: SpawnOptions) {
  const { count = 1, args = [], execArgv = inheritedOptions(), info } = options;
  const path = resolve(script instanceof URL ? fileURLToPath(script) : checkText(script, 'script', 1));
  // A child that fails ends the whole job, so this is the last chance to throw.
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw outOfRange('script', 'the path of a file', path);
  return {
    words: [...checkWords(execArgv, 'execArgv'), path, ...checkWords(args, 'args')],
    count: checkInteger(count, 'count', 1, INT_MAX),
    info: checkInfo(info),
  };
}

/** Collective. Starts the processes and returns the intercommunicator to them. */
export function spawnProcesses(
  comm: Communicator,
  script: unknown,
  options: SpawnOptions | undefined,
): Context {
  const given = checkOptions(options);
  const root = comm.context.checkRoot(given.root);
  const { words, count, info } = agree(comm, () =>
    comm.rank === root ? describeJob(script, given) : { words: [], count: 1, info: {} },
  );
  return withInfo(info, (hints) =>
    comm.context.derive((id) => intercommunicators.spawn(id, process.execPath, words, count, hints, root)),
  ) as Context;
}
