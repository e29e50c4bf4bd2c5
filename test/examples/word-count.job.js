import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readShare, sizeOf } from '../../examples/word-count/share.js';
import { MAX_WORD_BYTES, WordCounter } from '../../examples/word-count/words.js';
import { launch, rankCounts, succeeded } from '../../scripts/test/launch.js';
import { scratchDirectory, test } from '../harness/plain.js';
import { countSerially, generateText } from './text.js';

const root = new URL('../../', import.meta.url);
const wordCount = (args, ranks = 2) =>
  launch([new URL('examples/word-count/main.js', root), ...args], { ranks });
const parseCounts = (stdout) =>
  [...stdout.matchAll(/^ *(\d+) {2}(.+)$/gm)].map(([, count, word]) => [word, Number(count)]);
const countAll = (texts) => texts.reduce((counts, text) => countSerially(text, counts), new Map());

function save(name, content) {
  const path = join(scratchDirectory(), name);
  writeFileSync(path, content);
  return path;
}

/** Counts a file in one process, as shares that meet at `cuts`. */
function countInShares(path, cuts = []) {
  const size = sizeOf(path);
  const counter = new WordCounter();
  for (const [i, start] of [0, ...cuts].entries()) {
    readShare([{ path, size }], { start, end: cuts[i] ?? size }, (piece) => counter.count(piece));
  }
  return counter.result();
}

test('words are found wherever two shares meet', () => {
  const text = "\ufeffThe café, the CAFE\u0301\r\n'don’t' don't—日本語。𐐀𐐨😀x2 ❤\ufe0f a''b end";
  const expected = { the: 2, café: 2, "don't": 2, 日本語: 1, 𐐨𐐨: 1, x2: 1, a: 1, b: 1, end: 1 };
  const path = save('cuts.txt', text);
  assert.deepEqual(Object.fromEntries(countSerially(text)), expected);
  const everyByte = Array.from({ length: sizeOf(path) }, (_, i) => i);
  for (const cuts of [everyByte, ...everyByte.map((cut) => [cut])]) {
    assert.deepEqual(Object.fromEntries(countInShares(path, cuts)), expected, `cut at ${cuts}`);
  }
});

test('a long word of wide letters is whole wherever it is cut', () => {
  const word = '語é𝒜'.repeat(200);
  const path = save('long-word.txt', `${word} z`);
  const everyByte = Array.from({ length: sizeOf(path) }, (_, i) => i);
  assert.deepEqual(Object.fromEntries(countInShares(path, everyByte)), { [word]: 1, z: 1 });
});

test('a long line with no ASCII in it is read in small pieces', () => {
  const path = save('line.txt', '日本語。'.repeat(400_000));
  const sizes = [];
  readShare([{ path, size: sizeOf(path) }], { start: 0, end: sizeOf(path) }, ({ length }) =>
    sizes.push(length),
  );
  assert.ok(Math.max(...sizes) < 1.1e6);
  assert.deepEqual([...countInShares(path, [1_000_001])], [['日本語', 400_000]]);
});

test('counts survive a full token table', () => {
  for (const [count, prefix] of [
    [300_000, 'w'],
    [30_000, 'w'.repeat(200)],
  ]) {
    const line = Array.from({ length: count }, (_, i) => `${prefix}${i} `).join('');
    const counts = countInShares(save('distinct.txt', line + line));
    assert.equal(counts.size, count);
    assert.deepEqual(new Set(counts.values()), new Set([2]));
  }
});

test('a word past the limit is refused, cut or not', () => {
  const path = save('huge-word.txt', 'a'.repeat(MAX_WORD_BYTES + 1));
  for (const cuts of [[], [1], [500_000]]) assert.throws(() => countInShares(path, cuts), /more than 1 MiB/);
  assert.equal(countInShares(save('large-word.txt', 'a'.repeat(MAX_WORD_BYTES)), [1]).size, 1);
});

test('text in other encodings is refused', () => {
  for (const bytes of [Buffer.from('café au lait', 'latin1'), Buffer.from('no mark', 'utf16le')]) {
    assert.throws(() => countInShares(save('encoded.txt', bytes), [4]), /encoded.txt: it is not UTF-8 text/);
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
    [[join(scratchDirectory(), 'absent.txt')], /Cannot read .*absent.txt: no such file or directory/g],
    [[scratchDirectory()], /Cannot read .*: it is a directory/g],
    [
      [save('tail.txt', Buffer.from('only the last rank sees é', 'latin1'))],
      /tail.txt: it is not UTF-8 text/g,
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
