// Generated text, and a plain serial count of it that shares no code with the example.
import { writeFileSync } from 'node:fs';
import { scratch } from '../harness/plain.js';

/** Writes a scratch file and returns its path. */
export function save(name, content) {
  const path = scratch(name);
  writeFileSync(path, content);
  return path;
}

const ALPHABETS = [
  'abcdefghijklmnopqrstuvwxyz',
  'etaoinETA019',
  'aeéèüßÉe\u0301',
  'αβγδσΣΩ',
  'абвгдЖЯ',
  '日本語文字',
  '𝒜𝒷𐐀𐐨',
].map((letters) => [...letters]);
const GAPS = [
  ' ',
  ' ',
  ' ',
  ' ',
  ' ',
  ', ',
  '.\r\n',
  '\n',
  '\t',
  '—',
  '。',
  '\u00a0',
  ' 😀 ',
  "'",
  '’',
  " '",
  '-',
];

/** Text of `words` words, a few of them frequent and most of them rare. */
export function generateText(words, { seed = 1, vocabulary = 5000 } = {}) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const pick = (list) => list[Math.floor(uniform() * list.length)];
  const known = Array.from({ length: vocabulary }, () => {
    const alphabet = uniform() < 0.6 ? ALPHABETS[0] : pick(ALPHABETS);
    return Array.from({ length: 1 + uniform() * 9 }, () => pick(alphabet)).join('');
  });
  return Array.from(
    { length: words },
    () => known[Math.floor(vocabulary ** uniform()) - 1] + pick(GAPS),
  ).join('');
}

/** Counts words one character at a time, into `counts`. */
export function countSerially(text, counts = new Map()) {
  let word = '';
  const finish = () => {
    const key = word.replace(/'$/, '').toLowerCase().normalize('NFC');
    if (key) counts.set(key, (counts.get(key) ?? 0) + 1);
    word = '';
  };
  for (const character of text) {
    const insideWord = word !== '' && !word.endsWith("'");
    if (/\p{Letter}|\p{Number}/u.test(character)) word += character;
    else if (insideWord && /\p{Mark}/u.test(character)) word += character;
    else if (insideWord && "'’".includes(character)) word += "'";
    else finish();
  }
  finish();
  return counts;
}
