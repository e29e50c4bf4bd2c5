// A user's project in an empty folder outside the checkout.

import assert from 'node:assert/strict';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launch, run, succeeded } from '../../scripts/test/launch.js';
import { scratchDirectory } from '../harness/plain.js';

export const BUILD_TIME_LIMIT = 600_000;

/** For tests that compile the addons anew. */
export const slow = {
  skip: !process.env.MPI4NODE_TEST_SLOW && 'compiles from source; set MPI4NODE_TEST_SLOW=1',
  timeout: BUILD_TIME_LIMIT,
};

/** Hides what an enclosing `npm test` says about its own package. */
export function userEnvironment() {
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(config_(local_)?prefix|package_|lifecycle_)/.test(name),
  );
  return Object.fromEntries(inherited.map((name) => [name, undefined]));
}

/** Runs npm as from a user's shell. */
export async function npm(args, cwd, extra = {}) {
  const env = { ...userEnvironment(), ...extra };
  return succeeded(await run(['npm', ...args], { cwd, env, timeout: BUILD_TIME_LIMIT })).stdout;
}

/** Makes a project with the fixtures in it, runs `npm install ...args` there, and returns its folder. */
export async function installProject(name, args) {
  const folder = join(scratchDirectory(), name);
  mkdirSync(folder);
  cpSync(new URL('fixtures', import.meta.url), folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  await npm(['install', '--prefer-offline', '--no-audit', '--no-fund', ...args], folder);
  return folder;
}

/** What a fixture prints on 2 ranks. */
export const outputOf = async (file, cwd) => JSON.parse(succeeded(await launch([file], { cwd })).stdout);

/** Runs an allreduce and a window put in the project, and returns the ABI that they ran on. */
export async function assertAppRuns(folder) {
  const { abi, ...results } = await outputOf('app.mjs', folder);
  assert.deepEqual(results, { sum: 3, received: 11 });
  return abi;
}
