// `npm run prebuild`: builds the addons and copies them to where `npm pack` takes them from.
// Takes the options of `mpi4node build`.
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { execute, main, ROOT, say } from '../setup/command.js';
import { builtPath, isFresh, prebuildPath, TARGETS } from './prebuilds.js';

await main(() => {
  execute(['npm', 'run', '--silent', 'build:native', '--', ...process.argv.slice(2)]);
  for (const target of TARGETS) {
    const prebuild = prebuildPath(target);
    // An addon that was left from older sources must not be shipped, nor loaded by the tests.
    if (!isFresh(builtPath(target))) {
      rmSync(builtPath(target), { force: true });
      rmSync(prebuild, { force: true });
      continue;
    }
    mkdirSync(dirname(prebuild), { recursive: true });
    copyFileSync(builtPath(target), prebuild);
    say(`prebuilt ${prebuild.slice(ROOT.length)}`);
  }
});
