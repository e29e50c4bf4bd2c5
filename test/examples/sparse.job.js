import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { rankCounts, succeeded } from '../../scripts/test/launch.js';
import { scratch, test } from '../harness/plain.js';
import { example } from './example.js';
import { save } from './text.js';

const program = (name, args, ranks = 2) => example(`${name}/main`, ranks, args);
const market = (kind, ...lines) => `%%MatrixMarket matrix ${kind}\n${lines.join('\n')}\n`;

test('solve finds the parabola of a loaded string, and plots each iteration', async () => {
  const entries = Array.from({ length: 20 }, (_, i) => `${i + 1} ${i + 1} 2${i ? `\n${i + 1} ${i} -1` : ''}`);
  const A = save('string.mtx', market('coordinate real symmetric', '20 20 39', ...entries));
  const b = save('load.mtx', market('array real general', '20 1', ...Array(20).fill(2)));
  const [out, plot] = ['x.npy', 'plot.svg'].map(scratch);
  const { stdout, stderr } = succeeded(
    await program('solve', [A, '--rhs', b, '--out', out, '--plot', plot], rankCounts().at(-1)),
  );
  assert.match(stdout, /20 × 20, 58 entries\n10 iterations/);
  assert.match(stderr, /Solving/);
  const x = readFileSync(out).subarray(-160);
  for (let i = 0; i < 20; i++) assert.ok(Math.abs(x.readDoubleLE(8 * i) - (i + 1) * (20 - i)) < 1e-8);
  assert.equal(/points="(.*?)"/.exec(readFileSync(plot, 'utf8'))[1].split(' ').length, 11);

  const unfinished = await program('solve', [
    A,
    '--max-iterations',
    '2',
    '--out',
    scratch('no.npy'),
    '--plot',
    plot,
  ]);
  assert.match(unfinished.stderr, /Not converged: it needs more iterations/);
  assert.ok(unfinished.code !== 0 && !existsSync(scratch('no.npy')));
});

test('pagerank gives the exact scores of a small graph in each format', async () => {
  // 1 → 2, 1 → 3 and 2 → 3. With a damping of ½ the scores are 8, 10 and 15 in 33.
  const files = [
    save('graph.mtx', market('coordinate pattern general', '3 3 3', '1 2', '1 3', '2 3')),
    save('graph.txt.gz', gzipSync('# links\n1\t2\n\n1 3\n2  3')),
    save('graph.csv', '\ufeffSource,Target\r\n"1","2"\r\n1, 3\r\n2,3\r\n'),
  ];
  for (const [i, path] of files.entries()) {
    const { stdout } = succeeded(
      await program('pagerank', [path, '--damping', '0.5'], rankCounts().at(-1 - i) ?? 1),
    );
    assert.match(stdout, /^0.454545 +3\n0.303030 +2\n0.242424 +1\n\n3 nodes, 3 links/);
  }
});

test('bad input gets one message and a failing exit code', async () => {
  const lopsided = save('lopsided.mtx', market('coordinate real general', '2 2 2', '1 1 1', '1 2 -1'));
  const cases = [
    ['solve', lopsided, /is not symmetric/g],
    ['pagerank', lopsided, /Expected weights of at least 0/g],
    ['pagerank', save('short.txt', '1 2\n2 3\n4\n'), /Expected two nodes on each line .* '4'/g],
  ];
  for (const [name, path, message] of cases) {
    const { code, stderr, timedOut } = await program(name, [path]);
    assert.ok(code !== 0 && !timedOut);
    assert.equal(stderr.match(message)?.length, 1, stderr);
  }
});
