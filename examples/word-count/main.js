// Counts the words in UTF-8 text files, plain or gzip, which every rank must be able to open.
//   mpiexec -n 4 node examples/word-count/main.js [--top N] [FILE...]
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { DistributedMap, init, readLines, wtime } from 'mpi4node';
import { inputStep, runProgram, wholeNumber } from '../common/program.js';
import { countWords } from './words.js';

const world = init();

/** The README and the project's other Markdown pages. */
function projectDocs() {
  const folders = ['../../', '../../docs/'].map((path) => fileURLToPath(new URL(path, import.meta.url)));
  const paths = folders.flatMap((folder) => readdirSync(folder).map((name) => folder + name));
  return paths.filter((path) => path.endsWith('.md')).sort();
}

function readArguments() {
  const options = { top: { type: 'string', default: '20' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const paths = positionals.length > 0 ? positionals : projectDocs();
  return { top: wholeNumber(values.top, '--top'), paths };
}

/** The `top` most frequent of some `[word, count]` entries, with ties in order of spelling. */
function mostFrequent(entries, top) {
  const least = Float64Array.from(entries, ([, count]) => count).sort()[entries.length - top] ?? 0;
  const candidates = entries.filter(([, count]) => count >= least);
  return candidates.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, top);
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

await runProgram(async () => {
  const started = wtime();
  const { paths, top } = await inputStep(readArguments);
  const text = await inputStep(() => readLines(world, paths));
  const counts = DistributedMap.create(world, { combine: (a, b) => a + b });
  await inputStep(() => countWords(text, counts));
  const distinct = counts.size();

  const mine = [...counts.localEntries()];
  const words = world.reduce(
    mine.reduce((sum, [, count]) => sum + count, 0),
    'sum',
  );
  const best = world.objects.reduce(mostFrequent(mine, top), (a, b) => mostFrequent(a.concat(b), top));
  if (world.rank !== 0) return;

  const lines = best.map(([word, count]) => `${String(count).padStart(10)}  ${word}\n`);
  console.log(
    `${lines.join('')}\n${plural(words, 'word')}, ${distinct} distinct, in ${plural(paths.length, 'file')} of ${plural(text.byteLength, 'byte')}`,
  );
  console.log(`${plural(world.size, 'rank')}, ${(wtime() - started).toFixed(3)} s`);
});
