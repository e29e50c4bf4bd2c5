// Follows a page as a reader would: saves its files in a folder, and runs its commands there.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launcher, launchPrograms, nodePath, run, succeeded } from '../../scripts/test/launch.js';
import { findPython } from '../../scripts/test/python.js';
import { skip, test } from '../harness/plain.js';
import { runsTypeScript } from '../harness/typescript.js';
import { userEnvironment } from '../package/project.js';
import { outputMatches, sourceOf } from './steps.js';

/** For each `<!-- needs: X -->`, whether this machine has it. */
const NEEDS = {
  spawning: () => launcher().vendor !== 'MPICH' || launcher().major >= 5,
  'Node 22.18': runsTypeScript,
};

export function saveFiles(files, folder) {
  mkdirSync(folder, { recursive: true });
  for (const file of files) writeFileSync(join(folder, file.name), sourceOf(file));
}

function executable(word) {
  if (word === 'python') return findPython() ?? skip("no Python has an mpi4py built for the launcher's MPI");
  return word === 'node' ? nodePath() : word;
}

/** Runs `[NAME=value…] command…`, with the tests' own launcher and Node in place of `mpiexec` and `node`. */
function runCommand(command, cwd) {
  const words = command.replace(/ +#.*/, '').split(/ +/);
  const env = {
    ...userEnvironment(),
    NO_COLOR: '1',
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  };
  while (/^\w+=/.test(words[0])) {
    const [, name, value] = /^(\w+)=(.*)/.exec(words.shift());
    env[name] = value;
  }
  if (words[0] !== 'mpiexec') return run(words.map(executable), { cwd, env, timeout: 50_000 });
  const programs = words
    .slice(1)
    .join(' ')
    .split(' : ')
    .map((program) => {
      const [flag, ranks, ...rest] = program.split(' ');
      assert.equal(flag, '-n', 'mpiexec takes only -n here');
      return { ranks: Number(ranks), command: rest.map(executable) };
    });
  return launchPrograms(programs, { cwd, env });
}

async function runStep({ command, shown, note, notRun, problem }, folder) {
  if (problem) throw new Error(problem);
  if (notRun) skip(notRun);
  const need = /^needs: (.*)/.exec(note)?.[1];
  if (need && !(await NEEDS[need]())) skip(`needs ${need}`);
  const result = await runCommand(command, folder);
  if (note !== 'fails') succeeded(result);
  else assert.ok(result.code !== 0 && !result.timedOut, `Expected the command to fail:\n${result.output}`);
  // A launcher's warnings go to stderr, so that is compared only where the page shows more than stdout.
  if (shown && ![result.stdout, result.output].some((output) => outputMatches(output, shown)))
    throw new Error(`The page shows\n${shown.join('\n')}\nbut the command printed\n${result.output}`);
}

/** Declares a test for each step. */
export function testSteps(page, steps, folder) {
  for (const step of steps)
    test(`${page}:${step.line} ${step.command ?? ''}`.trim(), () => runStep(step, folder));
}
