import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { INT_MAX } from '../../binding/constants.js';
import { intercommunicators } from '../../binding/intercommunicators.js';
import { checkInteger, invalid, outOfRange } from '../../runtime/arguments.js';
import { checkInfo, checkText, type InfoOption, withInfo } from '../../runtime/info.js';
import { library } from '../../runtime/library.js';
import { checkOptions } from '../../runtime/options.js';
import { SPAWN_ID } from '../../runtime/state.js';
import { agree } from '../agree.js';
import type { RootOption } from '../collectives/options.js';
import type { Communicator } from '../communicator.js';
import type { Context } from '../context.js';
import { link } from './links.js';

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

/** When a spawned world fails, Open MPI 5 leaves its parents waiting for it, until its daemon gets a signal. */
export function ignoresFailedChildren(): boolean {
  return library().vendor === 'Open MPI' && !library().version.startsWith('4.');
}

/** Sends that signal for a child that cannot, such as one that was killed. The child's command is in the arguments. */
const WATCHER = ['/bin/sh', '-c', '"$@"; code=$?; [ $code = 0 ] || kill $PPID; exit $code', 'mpi4node'];

/**
 * Runs before the script. The parents wait until every child has started MPI, which sets the variable, and not
 * every launcher ends that wait when a child exits first. MPICH's needs PMI's abort, Open MPI's a signal,
 * which is left to the watcher where there is one.
 * It takes itself out of `execArgv`, which the child's own forks inherit.
 */
const GUARD = `import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
process.execArgv = process.execArgv.filter((option) => !option.endsWith(import.meta.url));
process.on('exit', () => {
  if (!isMainThread) return;
  if (process.env.MPI4NODE_RANK_PROCESS?.startsWith(process.pid + ' ')) return;
  console.error('mpi4node: a spawned process ended without calling init()');
  process.exitCode ||= 1;
  if (process.env.PMI_FD) writeSync(Number(process.env.PMI_FD), 'cmd=abort exitcode=1\\n');
  else if (process.ppid === launcher) process.kill(launcher, 'SIGTERM');
});`;

function guardOption(): string {
  const launcher = ignoresFailedChildren() ? 'undefined' : 'process.ppid';
  const source = `const launcher = ${launcher};${GUARD}globalThis[Symbol.for('${SPAWN_ID}')] = '${process.getBuiltinModule('node:crypto').randomUUID()}';`;
  return `--import=data:text/javascript,${encodeURIComponent(source)}`;
}

function inheritedOptions(): string[] {
  const kept: string[] = [];
  for (let i = 0; i < process.execArgv.length; i++) {
    const match = NOT_INHERITED.exec(process.execArgv[i]);
    if (match === null) kept.push(process.execArgv[i]);
    else if (match[1] !== undefined) i++;
  }
  return kept;
}

function checkWord(word: unknown, name: string): string {
  const text = checkText(word, name);
  // MPICH's launcher ends the job on an empty word, and cuts one at a line break.
  if (library().vendor !== 'Open MPI' && /^$|\n/.test(text))
    throw outOfRange(name, `one line that is not empty, as ${library().vendor} needs,`, text);
  return text;
}

function checkWords(words: unknown, name: string): string[] {
  if (!Array.isArray(words)) throw invalid(name, 'an Array of strings', words);
  return Array.from(words, (word, i) => checkWord(word, `${name}[${i}]`));
}

function describeJob(script: unknown, options: SpawnOptions) {
  const { count = 1, args = [], execArgv = inheritedOptions(), info } = options;
  const path = resolve(script instanceof URL ? fileURLToPath(script) : checkText(script, 'script', 1));
  // A child that fails ends the whole job, so this is the last chance to throw.
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw outOfRange('script', 'the path of a file', path);
  return {
    words: [
      guardOption(),
      ...checkWords(execArgv, 'execArgv'),
      checkWord(path, 'script'),
      ...checkWords(args, 'args'),
    ],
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
  const given = checkOptions(options, 'root', 'count', 'args', 'execArgv', 'info');
  const root = comm.context.checkRoot(given.root);
  const { words, count, info } = agree(comm, () =>
    comm.rank === root ? describeJob(script, given) : { words: [], count: 1, info: {} },
  );
  const [command, ...rest] = [...(ignoresFailedChildren() ? WATCHER : []), process.execPath, ...words];
  const context = withInfo(info, (hints) =>
    comm.context.derive((id) => intercommunicators.spawn(id, command, rest, count, hints, root)),
  ) as Context;
  return link(context, true);
}
