// Loads and starts the modes that the environment asks for. Only this file and internals.ts are in the main bundle.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import * as internals from './internals.js';

type Modes = typeof import('./modes.js');

let modes: Modes | undefined;

/** rolldown.config.js makes the bundle a function of its `exports` and its `require`. */
function loadModes(): Modes {
  if (modes !== undefined) return modes;
  const require = createRequire(import.meta.url);
  const lent = { ...internals };
  modes = {} as Modes;
  require(fileURLToPath(internals.BUNDLES[1]))(modes, (id: string) =>
    id.startsWith('node:') ? require(id) : lent,
  );
  return modes;
}

// Check mode must see the timers and servers that a program starts before it calls init().
if (process.env.MPI4NODE_CHECK === '1') loadModes();

function refuse(variable: string, expected: string): never {
  const problem = `Expected ${expected} for ${variable} but received '${process.env[variable]}'`;
  return internals.endJob(1, 'cannot start', problem);
}

/** Called once MPI has started. Collective, if a mode is on. */
export function startDiagnostics(): void {
  const { MPI4NODE_CHECK: check = '', MPI4NODE_TRACE: path = '' } = process.env;
  if (!['', '0', '1'].includes(check)) refuse('MPI4NODE_CHECK', '0 or 1');
  // The file is overwritten, so a slip must not name a program or its data.
  if (path !== '' && !/\.json$/i.test(path)) refuse('MPI4NODE_TRACE', 'a path that ends in .json');
  if (check === '1' || path !== '') loadModes().startModes(check === '1', path);
}
