// Counts the words in UTF-8 text files, which every rank must be able to open.
//   mpiexec -n 4 node examples/word-count/main.js [--top N] [FILE...]
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { blockRange, init, wtime } from 'mpi4node';
import { readShare, sizeOf } from './share.js';
import { add, WordCounter } from './words.js';

const world = init();

/** The README and the project's other Markdown pages. */
function projectDocs() {
  const folders = ['../../', '../../docs/'].map((path) => fileURLToPath(new URL(path, import.meta.url)));
  const paths = folders.flatMap((folder) => readdirSync(folder).map((name) => folder + name));
  return paths.filter((path) => path.endsWith('.md'));
}

function readArguments() {
  const options = { top: { type: 'string', default: '20' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (!/^\d+$/.test(values.top))
    throw new Error(`Expected a whole number for --top but received ${values.top}`);
  const paths = positionals.length > 0 ? positionals : projectDocs();
  return { top: Number(values.top), files: paths.map((path) => ({ path, size: sizeOf(path) })) };
}

class InputError extends Error {}

/** Runs `step` on every rank. If it fails on any, it fails on all, with the first rank's message. */
function together(step) {
  let result;
  let problem;
  try {
    result = step();
  } catch (error) {
    problem = error.message;
  }
  problem = world.objects.allreduce(problem, (a, b) => a ?? b);
  if (problem) throw new InputError(problem);
  return result;
}

function ownerOf(word) {
  let hash = 0;
  for (let i = 0; i < word.length; i++) hash = Math.imul(hash ^ word.charCodeAt(i), 0x9e3779b1);
  return (hash >>> 8) % world.size;
}

/** Sends each word's count to the rank that owns the word. Returns the totals of this rank's own words. */
function exchange(counts) {
  const outgoing = Array.from({ length: world.size }, () => ({ words: [], counts: [] }));
  for (const [word, count] of counts) {
    const parcel = outgoing[ownerOf(word)];
    parcel.words.push(word);
    parcel.counts.push(count);
  }
  const totals = new Map();
  for (const { words, counts } of world.objects.alltoall(outgoing)) {
    for (let i = 0; i < words.length; i++) add(totals, words[i], counts[i]);
  }
  return totals;
}

/** The `top` most frequent of some `[word, count]` entries, with ties in order of spelling. */
function mostFrequent(entries, top) {
  const least = Float64Array.from(entries, ([, count]) => count).sort()[entries.length - top] ?? 0;
  const candidates = entries.filter(([, count]) => count >= least);
  return candidates.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, top);
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

function main() {
  const started = wtime();
  const { files, top } = world.objects.bcast(together(() => (world.rank === 0 ? readArguments() : null)));
  const bytes = files.reduce((sum, { size }) => sum + size, 0);

  const counter = new WordCounter();
  const counts = together(() => {
    readShare(files, blockRange(bytes, world), (piece) => counter.count(piece));
    return counter.result();
  });
  const mine = [...exchange(counts)];

  const words = world.reduce(
    mine.reduce((sum, [, count]) => sum + count, 0),
    'sum',
  );
  const distinct = world.reduce(mine.length, 'sum');
  const best = world.objects.reduce(mostFrequent(mine, top), (a, b) => mostFrequent(a.concat(b), top));
  if (world.rank !== 0) return;

  const lines = best.map(([word, count]) => `${String(count).padStart(10)}  ${word}\n`);
  console.log(
    `${lines.join('')}\n${plural(words, 'word')}, ${distinct} distinct, in ${plural(files.length, 'file')} of ${plural(bytes, 'byte')}`,
  );
  console.log(`${plural(world.size, 'rank')}, ${(wtime() - started).toFixed(3)} s`);
}

try {
  main();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  if (world.rank === 0) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
