// `npm run fuzz`

import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { main } from '../setup/command.js';
import { integerOption, LAUNCH_OPTIONS, useLaunchOptions } from '../test/options.js';
import { describe, fuzz } from './fuzz.js';

const USAGE = `Usage: npm run fuzz -- [OPTION...]
Calls the public API with bad arguments and loads damaged files. Only a deliberate error may come out.

  --seed N        the same seed gives the same cases (default: a random one)
  --cases N       how many (default 20000)
  --from N        the first case; with --cases 1, repeats one finding (default 0)
  --only REGEXP   only the calls whose names match, such as '^Window\\.' or 'damaged file'
  --ranks N       default 2; intercommunicators need an even number
  --seconds N     after which a case counts as a hang (default 20)
  --mpiexec PATH  the launcher
  --node PATH     the Node binary
  --verbose       list the calls that never returned without an error`;

const NUMBERS = { seed: randomInt(2 ** 31), cases: 20_000, from: 0, ranks: 2, seconds: 20 };

await main(async () => {
  const texts = [...Object.keys(NUMBERS), 'only'].map((name) => [name, { type: 'string' }]);
  const flag = { type: 'boolean' };
  const { values } = parseArgs({
    options: { ...Object.fromEntries(texts), ...LAUNCH_OPTIONS, verbose: flag, help: flag },
  });
  if (values.help) return console.log(USAGE);
  const settings = { only: values.only };
  for (const [name, usual] of Object.entries(NUMBERS))
    settings[name] = integerOption(name, values[name] ?? usual, name === 'seed' || name === 'from' ? 0 : 1);
  useLaunchOptions(values);
  console.log(`Seed ${settings.seed}`);
  const shown = new Set();
  const onFinding = (finding) => {
    // One fault shows in many calls, but at one place.
    const place =
      /^ +at .*dist\/index\.js.*$/m.exec(finding.detail ?? '')?.[0] ?? finding.name.replace(/^\w+\./, '');
    if (!shown.has(place)) console.log(describe(finding));
    shown.add(place);
  };
  const { findings, targets, reached } = await fuzz({ ...settings, onFinding });
  if (values.verbose)
    console.log(`Always refused: ${targets.filter((name) => !reached.has(name)).join(', ')}`);
  console.log(
    `${settings.cases} cases on ${targets.length} calls, of which ${reached.size} also ran to their end: ${findings.length} findings`,
  );
  if (findings.length > 0) process.exitCode = 1;
});
