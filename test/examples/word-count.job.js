import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { countWords } from '../../examples/word-count/words.js';
import { rankCounts, succeeded } from '../../scripts/test/launch.js';
import { scratch, scratchDirectory, test } from '../harness/plain.js';
import { example } from './example.js';
import { countSerially, generateText, save } from './text.js';

const root = new URL('../../', import.meta.url);
const wordCount = (args, ranks = 2) => example('word-count/main', ranks, args);
const parseCounts = (stdout) =>
  [...stdout.matchAll(/^ *(\d+) {2}(.+)$/gm)].map(([, count, word]) => [word, Number(count)]);
const countAll = (texts) => texts.reduce((counts, text) => countSerially(text, counts), new Map());

/** Counts in this process, as if `text` were one rank's only block. */
function countBlock(text) {
  const counts = new Map();
  const update = (word, count) => counts.set(word, (counts.get(word) ?? 0) + count);
  countWords({ blocks: () => [Buffer.from(text)] }, { update });
  return counts;
}

test('words are found in any script', () => {
  const long = '語é𝒜'.repeat(200);
  const text = `The café, the CAFE\u0301\r\n'don’t' don't—日本語。𐐀𐐨😀x2 ❤\ufe0f a''b ${long} end`;
  const expected = { the: 2, café: 2, "don't": 2, 日本語: 1, 𐐨𐐨: 1, x2: 1, a: 1, b: 1, [long]: 1, end: 1 };
  assert.deepEqual(Object.fromEntries(countSerially(text)), expected);
  assert.deepEqual(Object.fromEntries(countBlock(text)), expected);
});

test('counts survive a full token table', () => {
  for (const [count, prefix] of [
    [300_000, 'w'],
    [30_000, 'w'.repeat(200)],
  ]) {
    const line = Array.from({ length: count }, (_, i) => `${prefix}${i} `).join('');
    const counts = countBlock(line + line);
    assert.equal(counts.size, count);
    assert.deepEqual(new Set(counts.values()), new Set([2]));
  }
});

test('every number of ranks gives the serial counts', async () => {
  const texts = [
    '',
    `\ufeff${generateText(300_000)}unfinished`,
    'next file',
    '',
    generateText(20_000, { seed: 2 }),
  ];
  const paths = texts.map((text, i) => save(`part ${i}.txt`, text));
  const expected = countAll(texts);
  const total = [...expected.values()].reduce((a, b) => a + b);
  for (const ranks of rankCounts()) {
    const { stdout } = succeeded(await wordCount(['--top', '1000000', ...paths], ranks));
    assert.deepEqual(new Map(parseCounts(stdout)), expected);
    assert.match(
      stdout,
      new RegExp(`\n${total} words, ${expected.size} distinct, in 5 files .*\n${ranks} ranks?, [\\d.]+ s\n$`),
    );
  }
});

test('the top words come by count, then by spelling', async () => {
  const { stdout } = succeeded(await wordCount(['--top', '3', save('ties.txt', 'e d c b z z')]));
  assert.equal(parseCounts(stdout).join(' '), 'z,2 b,1 c,1');
});

test('an empty file has no words', async () => {
  assert.match(succeeded(await wordCount([save('empty.txt', '')])).stdout, /^0 words, 0 distinct/m);
});

test("the default input is the project's README and docs", async () => {
  const docs = readdirSync(new URL('docs', root)).map((name) => `docs/${name}`);
  const paths = [...readdirSync(root), ...docs].filter((path) => path.endsWith('.md'));
  const expected = countAll(paths.map((path) => readFileSync(new URL(path, root), 'utf8')));
  const top = parseCounts(succeeded(await wordCount([])).stdout);
  assert.equal(top.length, 20);
  assert.equal(top[0][1], Math.max(...expected.values()));
  for (const [word, count] of top) assert.equal(count, expected.get(word));
});

test('bad input gets one message and a failing exit code', async () => {
  const cases = [
    [[scratch('absent.txt')], /Cannot read .*absent.txt': no such file or directory/g],
    [[scratchDirectory()], /Cannot read .*: it is a directory/g],
    [
      [save('tail.txt', Buffer.from('only the last rank sees é', 'latin1'))],
      /tail.txt', line 1: it is not UTF-8 text/g,
    ],
    [['--top', 'many'], /Expected a whole number for --top but received many/g],
  ];
  const check = async ([args, message]) => {
    const { code, stdout, stderr, timedOut } = await wordCount(args);
    assert.ok(code !== 0 && !timedOut);
    assert.equal(stderr.match(message)?.length, 1, stderr);
    assert.doesNotMatch(stdout + stderr, /distinct|main\.js:\d/);
  };
  await Promise.all(cases.map(check));
});
