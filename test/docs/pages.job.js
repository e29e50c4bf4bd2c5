// Type-checks and runs every code block of the README and the docs, and follows every link.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ROOT } from '../../scripts/setup/command.js';
import { scratchDirectory, test } from '../harness/plain.js';
import { BASE_OPTIONS, tsc } from '../harness/typescript.js';
import { saveFiles, testSteps } from './follow.js';
import { anchorsOf, blocksOf, linksOf, pages, readPage } from './markdown.js';
import { outputMatches, planPage } from './steps.js';

const scratch = scratchDirectory();
mkdirSync(join(scratch, 'node_modules'));
symlinkSync(ROOT, join(scratch, 'node_modules/mpi4node'));
for (const name of ['@types', 'fast-check'])
  symlinkSync(join(ROOT, 'node_modules', name), join(scratch, 'node_modules', name));
symlinkSync(join(ROOT, 'test/harness'), join(scratch, 'harness')); // for the page on writing tests

const plans = pages().map((page) => ({
  page,
  folder: page.replaceAll('/', '-'),
  ...planPage(blocksOf(readPage(page))),
}));
for (const { folder, files } of plans) {
  saveFiles(files, join(scratch, folder));
  symlinkSync(join(ROOT, 'examples'), join(scratch, folder, 'examples'));
}

for (const [language, pattern, options] of [
  ['JavaScript', /js$/, '--allowJs --checkJs --noEmit --strict false'],
  ['TypeScript', /ts$/, '--strict'],
]) {
  test(`the ${language} of every page fits the package's types`, async () => {
    const paths = plans
      .flatMap(({ folder, files }) => files.map(({ name }) => join(folder, name)))
      .filter((path) => pattern.test(path));
    const result = await tsc(`${BASE_OPTIONS} ${options}`, paths, scratch);
    assert.ok(!result.timedOut && !result.signal && result.stderr === '', result.output);
    // The test harness, which one page imports, is not typed.
    const errors = result.stdout
      .split(/\n(?! )/)
      .filter((error) => error && !/^(harness|\.\.)\//.test(error));
    assert.equal(errors.join('\n'), '');
  });
}

for (const { page, folder, steps } of plans) {
  // tarball.job.js follows the tutorial with the installed package.
  if (page !== 'docs/tutorial.md') testSteps(page, steps, join(scratch, folder));
}

test('every link leads to a file and a heading', () => {
  const broken = pages().flatMap((page) =>
    linksOf(readPage(page))
      .filter((link) => {
        if (/^https?:/.test(link)) return false;
        const [path, anchor] = link.split('#');
        const target = join(dirname(page), path || basename(page));
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(readPage(target)).has(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("the README's table lists every guide", () => {
  const listed = linksOf(readPage('README.md'));
  assert.deepEqual(
    pages().filter((page) => dirname(page) === 'docs' && !listed.includes(page)),
    [],
  );
});

test('a block that would not run is a problem', () => {
  const problems = (text) => planPage(blocksOf(text)).steps.filter(({ problem }) => problem).length;
  for (const block of ['sh\nls', '\nls', 'js\nf();', 'js\n// a.mjs\nf();', 'console\nls'])
    assert.equal(problems(`\`\`\`${block}\n\`\`\`\n`), 1, block);
  assert.equal(problems('<!-- not run: why -->\n\n```js\nf();\n```\n'), 1);
});

test('output must have the lines shown and no others', () => {
  assert.ok(outputMatches('b 2\na 1\n', ['a …', 'b 2']));
  assert.ok(outputMatches('a\nb\n', ['b', '…']));
  for (const shown of [['a'], ['a', 'c'], ['a', 'a', '…'], []]) assert.ok(!outputMatches('a\nb\n', shown));
});
