// `npm run soak`: mixed work on many ranks for a long time, with every result checked and memory watched.
import { parseArgs } from 'node:util';
import { launch } from '../test/launch.js';

const USAGE = `Usage: node scripts/soak/run.js [OPTION...]
  --seconds S      how long to run (default 600)
  --ranks N        how many ranks (default 16)
  --mpiexec PATH   the launcher (default mpiexec)
  --node PATH      the Node binary (default this one)`;

/** For starting, the last round and ending. A job that takes longer has hung. */
const SLACK_SECONDS = 120;

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '600' },
    ranks: { type: 'string', default: '16' },
    mpiexec: { type: 'string' },
    node: { type: 'string' },
    help: { type: 'boolean' },
  },
});
if (values.help) {
  console.log(USAGE);
  process.exit(0);
}
const [seconds, ranks] = ['seconds', 'ranks'].map((name) => {
  if (/^[1-9]\d*$/.test(values[name])) return Number(values[name]);
  throw new RangeError(`Expected a positive integer for --${name} but received ${values[name]}`);
});

// V8 otherwise enlarges its young generation by tens of MiB, at times of its own choosing.
const flags = ['--expose-gc', '--min-semi-space-size=4', '--max-semi-space-size=4'];
const { code, timedOut } = await launch([...flags, new URL('rank.js', import.meta.url), `${seconds}`], {
  ranks,
  mpiexec: values.mpiexec,
  node: values.node,
  timeout: 1000 * (seconds + SLACK_SECONDS),
  onOutput: (text, stream) => process[stream].write(text),
});
if (timedOut) console.error('The job hung');
process.exitCode = timedOut ? 1 : (code ?? 1);
