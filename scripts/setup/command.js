// Shared by the set-up, build and matrix scripts. They run before `npm ci`, so only Node's own modules are used.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** When a file was last written, or 0 if there is none. A relative path starts in the checkout. */
export const changed = (path) => statSync(resolve(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Progress goes to stderr, which leaves stdout to the program that follows. */
export const say = (text) => console.error(`mpi4node: ${text}`);

/** Whether the command exists and exits with 0. */
export const works = (file, ...args) => spawnSync(file, args, { stdio: 'ignore' }).status === 0;

/** Runs a command in the checkout and throws if it fails. A `quiet` one shows its output only then. */
export function execute([file, ...args], { quiet = false, env } = {}) {
  const { status, error, stdout, stderr } = spawnSync(file, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: quiet ? 'pipe' : ['inherit', 2, 2],
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (status === 0) return stdout;
  throw new Error(
    `\`${[file, ...args].join(' ')}\` failed.\n${error?.message ?? (quiet ? stdout + stderr : '')}`,
  );
}

/** Runs a script's body, and reports a failure by its message alone. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    say(error.message.trimEnd());
    process.exitCode = 1;
  }
}
