import { pathToFileURL } from 'node:url';
import { ROOT } from '../../scripts/setup/command.js';
import { test } from '../harness/plain.js';
import { assertAppRuns, installProject, slow } from './project.js';

test('the last commit installs from a git URL and runs', slow, async () => {
  await assertAppRuns(await installProject('git', [`git+${pathToFileURL(ROOT)}`]));
});
