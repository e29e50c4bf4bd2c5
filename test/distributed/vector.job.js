import { fileURLToPath } from 'node:url';
import { run, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

test('the element types of views are inferred', async () => {
  const options =
    '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --lib es2024,esnext.disposable';
  const tsc = path('../../node_modules/.bin/tsc');
  succeeded(await run([tsc, ...options.split(' '), '--types', 'node', path('fixtures/vector-types.ts')]));
});
