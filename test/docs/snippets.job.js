import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { launchSource, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

/** What the first program of each page prints on 2 ranks. */
const PAGES = {
  'README.md': /^pi is 3\.1415926536, on 2 ranks$/m,
  'docs/messages.md': /\[ 2, 4, 6 \]/,
  'docs/objects.md': /2 Set\(2\) { 1n, 2n }/,
  'docs/windows.md': /\[ 0, 1 \]/,
  'docs/pgas.md': /ticket 1 of 2/,
};

for (const [page, expected] of Object.entries(PAGES)) {
  test(`the first program of ${page} runs`, async () => {
    const [, source] = /```js\n(.*?)```/s.exec(
      readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8'),
    );
    const { stdout } = succeeded(await launchSource(source, { ranks: 2, env: { NO_COLOR: '1' } }));
    assert.match(stdout, expected);
  });
}
