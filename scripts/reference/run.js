// Writes docs/api from the TSDoc in dist/types, and lists what that TSDoc lacks.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../setup/command.js';
import { readApi } from './read.js';
import { render } from './render.js';
import { problemsOf } from './rules.js';

const entries = readApi();
const folder = join(ROOT, 'docs/api');
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const [name, text] of Object.entries(render(entries))) writeFileSync(join(folder, name), text);

const problems = problemsOf(entries);
if (problems.length > 0) {
  console.error(problems.join('\n'));
  process.exitCode = 1;
}
