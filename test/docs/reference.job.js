import assert from 'node:assert/strict';
import { readApi } from '../../scripts/reference/read.js';
import { render } from '../../scripts/reference/render.js';
import { problemsOf } from '../../scripts/reference/rules.js';
import { test } from '../harness/plain.js';
import { pages, readPage } from './markdown.js';

const entries = readApi();

test('the reference has everything that the package exports', async () => {
  const listed = [...entries.map(({ name }) => name), 'observe']; // which is internal
  assert.deepEqual(
    Object.keys(await import('mpi4node')).filter((name) => !listed.includes(name)),
    [],
  );
});

test('every export has TSDoc, and every call says whether it is collective', () => {
  assert.deepEqual(problemsOf(entries), []);
});

test('docs/api is what `npm run reference` writes', () => {
  const expected = new Map(Object.entries(render(entries)).map(([name, text]) => [`docs/api/${name}`, text]));
  assert.deepEqual(
    pages().filter((page) => page.startsWith('docs/api/')),
    [...expected.keys()].sort(),
  );
  assert.deepEqual(
    [...expected.keys()].filter((page) => readPage(page) !== expected.get(page)),
    [],
  );
});

test('a missing comment or kind of call is noticed', () => {
  const init = entries.find(({ name }) => name === 'init');
  const problems = (comment) => problemsOf([{ ...init, comment }]).length;
  assert.deepEqual(['', 'Starts.', 'Sets `Local`.', 'Starts. Local.'].map(problems), [1, 1, 1, 0]);
});
