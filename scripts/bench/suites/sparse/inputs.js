// Writes the input files that mpi4node and its peer both read: node inputs.js FOLDER NAME
import { closeSync, existsSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';

let state = 1;
function uniform() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}
const below = (limit) => Math.floor(uniform() * limit);
const repeat = (count, make) => Array.from({ length: count }, make);

const contents = {
  *'matrix.mtx'() {
    const [order, pieces, entries] = [300_000, 300, 10_000];
    yield `%%MatrixMarket matrix coordinate real general\n${order} ${order} ${pieces * entries}\n`;
    const entry = () => `${1 + below(order)} ${1 + below(order)} ${(uniform() * 200 - 50).toPrecision(17)}\n`;
    for (let i = 0; i < pieces; i++) yield repeat(entries, entry).join('');
  },
  // 4.8 million words, whose frequencies follow Zipf's law.
  *'text.txt'() {
    const word = (_, nth) =>
      String.fromCharCode(...repeat(2 + below(2 + Math.log2(nth + 1) * 0.7), () => 97 + below(26)));
    const words = repeat(50_000, word);
    const line = () => `${repeat(12, () => words[Math.floor(words.length ** uniform()) - 1]).join(' ')}\n`;
    for (let i = 0; i < 400; i++) yield repeat(1000, line).join('');
  },
};

const [folder, name] = process.argv.slice(2);
if (!existsSync(join(folder, name))) {
  const descriptor = openSync(join(folder, name), 'w');
  for (const piece of contents[name]()) writeSync(descriptor, piece);
  closeSync(descriptor);
}
