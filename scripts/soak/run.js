// `npm run soak`: mixed work on many ranks for a long time, with every result checked and memory watched.

import { parseArgs } from 'node:util';
import { main } from '../setup/command.js';
import { launch } from '../test/launch.js';
import { integerOption, LAUNCH_OPTIONS, useLaunchOptions } from '../test/options.js';

const USAGE = `Usage: npm run soak -- [OPTION...]
  --seconds S      how long to run (default 600)
  --ranks N        how many ranks (default 16)
  --mpiexec PATH   the launcher (default mpiexec)
  --node PATH      the Node binary (default this one)`;

/** For starting, the last round and ending. A job that takes longer has hung. */
const SLACK_SECONDS = 120;

await main(async () => {
  const { values } = parseArgs({
    options: {
      seconds: { type: 'string', default: '600' },
      ranks: { type: 'string', default: '16' },
      ...LAUNCH_OPTIONS,
      help: { type: 'boolean' },
    },
  });
  if (values.help) return console.log(USAGE);
  useLaunchOptions(values);
  const [seconds, ranks] = ['seconds', 'ranks'].map((name) => integerOption(name, values[name]));

  // V8 otherwise enlarges its young generation by tens of MiB, at times of its own choosing.
  const flags = ['--expose-gc', '--min-semi-space-size=4', '--max-semi-space-size=4'];
  const { code, timedOut } = await launch([...flags, new URL('rank.js', import.meta.url), `${seconds}`], {
    ranks,
    timeout: 1000 * (seconds + SLACK_SECONDS),
    onOutput: (text, stream) => process[stream].write(text),
  });
  if (timedOut) console.error('The job hung');
  process.exitCode = timedOut ? 1 : (code ?? 1);
});
