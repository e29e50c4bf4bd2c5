// `npm start -- FILE...`: the word count example, with one rank on each core.
import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { jobCommand } from './test/launch.js';

const example = fileURLToPath(new URL('../examples/word-count/main.js', import.meta.url));
const program = {
  ranks: availableParallelism(),
  command: [process.execPath, example, ...process.argv.slice(2)],
};
const { command, env } = jobCommand([program]);
// npm runs scripts in the package's folder, but the user's paths start where they typed the command.
const options = { stdio: 'inherit', cwd: process.env.INIT_CWD, env: { ...env, ...process.env } };
process.exitCode = spawnSync(command[0], command.slice(1), options).status ?? 1;
