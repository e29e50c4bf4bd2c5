// npm runs this before `npm pack`, and when it installs the package from a git URL or a folder.
import { resolve } from 'node:path';
import { ensurePackages } from '../setup/checkout.js';
import { execute, main, ROOT, say } from '../setup/command.js';
import { isFresh, prebuildPath } from './prebuilds.js';

const { npm_command, npm_config_local_prefix, npm_config_ignore_scripts } = process.env;
const packing = npm_command === 'pack' || npm_command === 'publish';
const installingOwnPackages = !packing && npm_config_local_prefix === resolve(ROOT);

await main(() => {
  // npm 10 runs this script for `npm pack --ignore-scripts` too.
  if (installingOwnPackages || (packing && npm_config_ignore_scripts === 'true')) return;
  if (packing) ensurePackages();
  execute(['npm', 'run', 'build:js'], { quiet: true });
  if (isFresh(prebuildPath('probe'))) return;
  try {
    execute(['npm', 'run', 'prebuild'], { quiet: true });
  } catch (error) {
    if (packing) throw error;
    // The MPI may be installed or loaded later. Until then init() names the cure.
    say(`${error.message}\nInstalled without addons: run \`npx mpi4node build\` before use.`);
  }
});
