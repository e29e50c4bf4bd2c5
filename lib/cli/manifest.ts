import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../binding/loader/addons.js';

/** The parts of package.json that the command line uses. */
export function manifest(): { version: string; peerDependencies: Record<string, string> } {
  return JSON.parse(readFileSync(join(packageRoot(), 'package.json'), 'utf8'));
}
