import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { conjugateGradient, DistributedVector, Distribution, random, SparseMatrix, types } from 'mpi4node';
import { test, world } from '../harness/index.js';
import { forAll, samples } from '../harness/samples.js';
import { sharedFile } from './shared-file.js';

const range = (length, make = (i) => i) => Array.from({ length }, (_, i) => make(i));
const vectorOf = (values, options) => DistributedVector.from(world, Float64Array.from(values), options);
const listOf = (view) => [...view.toArray()].map((x) => x + 0);
const isLast = world.rank === world.size - 1;

/** The matrix of `[row, column, value]` entries, which are dealt to the ranks in turn. */
function matrixOf(shape, entries) {
  const mine = entries.filter((_, i) => i % world.size === world.rank);
  return SparseMatrix.fromTriplets(world, shape, ...range(3, (k) => mine.map((entry) => entry[k])));
}

function entriesOf({ local: { start, end, offsets, columns, values } }) {
  const ofRow = (i) =>
    range(offsets[i + 1] - offsets[i], (k) => [start + i, columns[offsets[i] + k], values[offsets[i] + k]]);
  return world.objects.allgather(range(end - start, ofRow).flat()).flat();
}

/** Sorted, with duplicates summed. */
function canonical(entries) {
  const merged = [];
  for (const [i, j, value] of entries.toSorted((a, b) => a[0] - b[0] || a[1] - b[1])) {
    if (merged.at(-1)?.[0] === i && merged.at(-1)[1] === j) merged.at(-1)[2] += value;
    else merged.push([i, j, value]);
  }
  return merged;
}

function times(height, entries, x) {
  const y = range(height, () => 0);
  for (const [i, j, value] of entries) y[i] += value * x[j];
  return y;
}

const matrices = fc
  .tuple(fc.integer({ min: 1, max: 9 }), fc.oneof(fc.integer({ min: 1, max: 9 }), fc.constant(200)))
  .chain(([height, width]) => {
    const entry = fc.tuple(fc.nat(height - 1), fc.nat(width - 1), fc.integer({ min: -9, max: 9 }));
    return fc.tuple(fc.constant([height, width]), fc.array(entry, { maxLength: 2 * width, size: 'max' }));
  });

test('rows, products and transposes match a serial model', () => {
  forAll(
    matrices,
    ([[height, width], entries]) => {
      const A = matrixOf([height, width], entries);
      const expected = canonical(entries);
      assert.deepEqual([A.shape, A.nonzeros, entriesOf(A)], [[height, width], expected.length, expected]);
      const x = range(width, (j) => j * j - 3);
      assert.deepEqual(listOf(A.multiply(vectorOf(x))), times(height, entries, x));
      const flipped = canonical(entries.map(([i, j, value]) => [j, i, value]));
      const T = A.transpose();
      assert.deepEqual([T.shape, entriesOf(T)], [[width, height], flipped]);
      assert.deepEqual(listOf(T.multiply(vectorOf(range(height)))), times(width, flipped, range(height)));
    },
    { runs: 20 },
  );
  for (const [height, width] of [
    [0, 0],
    [0, 3],
    [3, 0],
  ]) {
    assert.deepEqual(
      listOf(matrixOf([height, width], []).multiply(vectorOf(range(width)))),
      range(height, () => 0),
    );
  }
});

test('a product is right for long runs of like rows, with gaps and NaN', () => {
  const order = 70_001;
  const x = range(order, (j) => (j === 4000 ? NaN : j % 11));
  // Both sides of the limits of 16-bit columns and 32-bit values. All sums are exact.
  for (const [reach, unit] of [
    [2 ** 15 - 1, 1],
    [2 ** 15, 1],
    [-(2 ** 15) - 1, 1 + 2 ** -30],
    [3, 1 + 2 ** -30],
  ]) {
    const rowOf = (i) => (i % 5000 === 77 ? [] : [reach, -1, 0].map((d) => [i, i + d, (1 + (i % 7)) * unit]));
    const entries = range(order)
      .flatMap(rowOf)
      .filter(([, j]) => j >= 0 && j < order);
    const A = matrixOf([order, order], entries);
    assert.deepEqual(A.multiply(vectorOf(x)).toArray(), Float64Array.from(times(order, entries, x)));
    assert.deepEqual(
      A.diagonal().toArray(),
      Float64Array.from(range(order), (i) => rowOf(i)[2]?.[2] ?? 0),
    );
  }
});

test('a product takes any view, and may overwrite its input', () => {
  const entries = range(7).flatMap((i) => [
    [i, i, 2],
    [i, (i + 3) % 7, i],
  ]);
  const A = matrixOf([7, 7], entries);
  const expected = times(7, entries, range(7));
  const operands = () => [
    vectorOf(range(7)),
    vectorOf(range(7), { halo: 2 }),
    vectorOf(range(7), { distribution: Distribution.blockCyclic(2) }),
    vectorOf([9, ...range(7)]).slice(1),
    DistributedVector.create(world, types.int32, 7).iota(),
  ];
  for (const x of [...operands(), vectorOf(range(7)).add(1).sub(1)]) {
    for (const out of operands()) assert.deepEqual(listOf(A.multiply(x, { out })), expected);
  }
  for (const x of operands()) assert.deepEqual(listOf(A.multiply(x, { out: x })), expected);
  assert.deepEqual(
    listOf(A.diagonal()),
    range(7, () => 2),
  );
});

test('misuse of a matrix throws on every rank', () => {
  const build =
    (...lists) =>
    () =>
      SparseMatrix.fromTriplets(world, [2, 3], ...(isLast ? lists : [[], [], []]));
  assert.throws(build([2], [0], [1]), /from 0 to 1 for rows\[0\] but received 2/);
  assert.throws(build([0], [0.5], [1]), /columns\[0\]/);
  assert.throws(build([0], [0], ['1']), /a number for values\[0\]/);
  assert.throws(build([0], [0, 1], [1]), /the length of columns/);
  assert.throws(() => matrixOf([2 ** 31, 1], []), /shape\[0\]/);
  if (world.size > 1) assert.throws(() => matrixOf([2, 2 + world.rank], []), /they differ/);
  const A = build(BigInt64Array.of(1n), Uint8Array.of(2), Float32Array.of(5))();
  assert.deepEqual(entriesOf(A), [[1, 2, 5]]);
  const [two, three] = [vectorOf([1, 2]), vectorOf([1, 2, 3])];
  assert.throws(() => A.multiply(two), /length 3 for x but received 2/);
  assert.throws(() => A.multiply(three, { out: three }), /length 2 for out/);
  assert.throws(() => A.multiply(three, { out: two.add(1) }), /for out/);
  assert.throws(() => conjugateGradient(A, two), /square shape for A but received 2 × 3/);
  A.free();
  assert.throws(() => A.multiply(three), /SparseMatrix has been freed/);
});

/** A definite tridiagonal matrix whose rows differ much in size. */
const chain = (order) =>
  range(order).flatMap((i) => [
    [i, i, 2 + i * i],
    ...(i > 0
      ? [
          [i, i - 1, -1],
          [i - 1, i, -1],
        ]
      : []),
  ]);

test('conjugateGradient solves with a matrix or a function, at any scale', () => {
  for (const [order, scale] of [
    [1, 1],
    [3, 1e-200],
    [60, 1e200],
  ]) {
    const A = matrixOf([order, order], chain(order));
    const answer = range(order, (i) => scale * Math.cos(i));
    const b = vectorOf(times(order, chain(order), answer), { distribution: Distribution.blockCyclic(2) });
    const made = [];
    const allocating = (x) => made[made.push(A.multiply(x)) - 1];
    const counts = [[A, 'jacobi'], [A, 'none'], [(x, out) => void A.multiply(x, { out })], [allocating]].map(
      ([operator, preconditioner]) => {
        const seen = [];
        const onIteration = isLast ? (iteration) => seen.push(iteration) : undefined;
        const { x, iterations, residual, converged } = conjugateGradient(operator, b, {
          tolerance: 1e-12,
          preconditioner,
          onIteration,
        });
        assert.ok(converged && residual <= 1e-12);
        assert.ok(listOf(x).every((value, i) => Math.abs(value - answer[i]) < 1e-7 * scale));
        if (isLast)
          assert.deepEqual(
            seen,
            range(iterations, (i) => i + 1),
          );
        assert.equal(conjugateGradient(operator, b, { initial: x }).iterations, 0);
        return iterations;
      },
    );
    assert.ok(made.every(({ freed }) => freed));
    if (order === 60) assert.ok(counts[0] < 15 && counts[1] > 50);
  }
});

test('conjugateGradient says why it did not converge', () => {
  const solve = (entries, b, options) =>
    conjugateGradient(matrixOf([b.length, b.length], entries), vectorOf(b), options);
  const outcome = (...args) => {
    const { converged, reason } = solve(...args);
    assert.equal(converged, reason === 'converged');
    return reason;
  };
  const ones = range(30, () => 1);
  assert.equal(
    outcome(
      [
        [0, 0, 1],
        [1, 1, -1],
      ],
      [1, 1],
    ),
    'breakdown',
  );
  assert.equal(
    outcome(
      [
        [0, 0, 1],
        [1, 1, -1],
      ],
      [1, 1],
      { preconditioner: 'none' },
    ),
    'breakdown',
  );
  assert.equal(outcome([], [1, 1]), 'breakdown');
  assert.equal(outcome([...chain(30), [29, 29, NaN]], ones), 'breakdown');
  for (const bad of [NaN, Infinity]) assert.equal(outcome(chain(2), [1, bad]), 'breakdown');
  assert.equal(outcome([[0, 0, 1e-100]], [1e300]), 'breakdown');
  assert.equal(outcome(chain(30), ones, { tolerance: 1e-30 }), 'stagnation');
  assert.equal(
    outcome(
      chain(30).map(([i, j, value]) => [i, j, -value]),
      ones,
    ),
    'converged',
  );
  assert.deepEqual(listOf(solve(chain(2), [0, 0]).x), [0, 0]);
  assert.equal(outcome(chain(2), [0, 0], { initial: vectorOf([1, 2]) }), 'converged');
  assert.equal(outcome(chain(2), [0, 0], { initial: vectorOf([1, NaN]) }), 'breakdown');
  assert.equal(outcome([...chain(2), [1, 1, NaN]], [0, 0]), 'breakdown');
  assert.equal(outcome(chain(3), [0, NaN, 0]), 'breakdown');

  const { x, iterations, residual, reason } = solve(chain(30), ones, { maxIterations: 2 });
  assert.deepEqual([iterations, reason], [2, 'maxIterations']);
  const actual = Math.hypot(...times(30, chain(30), listOf(x)).map((y) => 1 - y)) / Math.sqrt(30);
  assert.ok(Math.abs(residual / actual - 1) < 1e-9);

  for (const maxIterations of [1, 9]) {
    const onIteration = () => assert.ok(!isLast, 'stop here');
    assert.throws(() => solve(chain(30), ones, { onIteration, maxIterations }), /stop here/);
  }
  assert.throws(() => solve(chain(2), [1, 1], { tolerance: NaN }), /for tolerance/);
  assert.throws(() => solve(chain(2), [1, 1], { preconditioner: 'ilu' }), /'jacobi' or 'none'/);
  assert.throws(
    () => conjugateGradient((v) => v, vectorOf([1]), { preconditioner: 'jacobi' }),
    /A is a function/,
  );
});

const load = (content) => SparseMatrix.load(world, sharedFile('a.mtx', content));
const market = (kind, ...lines) => `%%MatrixMarket matrix ${kind}\n${lines.join('\n')}\n`;
const GENERAL = 'coordinate real general';

test('every kind of Matrix Market file loads', async () => {
  const cases = [
    ['coordinate integer general', '2 3 3|2 3 -4|1 1 0|2 3 1', '0,0,0 1,2,-3'],
    ['coordinate pattern general', '2 2 2|1 2|2 2', '0,1,1 1,1,1'],
    ['coordinate pattern symmetric', '2 2 2|2 1|2 2', '0,1,1 1,0,1 1,1,1'],
    ['coordinate real symmetric', '3 3 2|1 2 .5|3 1 2.', '0,1,0.5 0,2,2 1,0,0.5 2,0,2'],
    ['coordinate real skew-symmetric', '2 2 1|2 1 3', '0,1,-3 1,0,3'],
    ['array real general', '2 3|1|2|0|4|5|6', '0,0,1 0,2,5 1,0,2 1,1,4 1,2,6'],
    ['array integer symmetric', '3 3|1|2|0|4|5|6', '0,0,1 0,1,2 1,0,2 1,1,4 1,2,5 2,1,5 2,2,6'],
    ['array real skew-symmetric', '3 3|1|2|3', '0,1,-1 0,2,-2 1,0,1 1,2,-3 2,0,2 2,1,3'],
    [GENERAL, '4 4 0', ''],
    ['array real general', '0 5', ''],
  ];
  for (const [kind, body, expected] of cases) {
    assert.equal(entriesOf(await load(market(kind, ...body.split('|')))).join(' '), expected, kind);
  }
});

test('a file gives the same matrix however it was saved', async () => {
  const clean = market(GENERAL, '3 3 3', '1 1 1500', '3 2 -0.25', '2 3 7');
  const forms = [
    clean.replaceAll('\n', '\r\n'),
    clean.replaceAll('\n', '\r'),
    clean.replaceAll(' ', '\t ').replaceAll('\n', ' \n  '),
    Buffer.from(clean.replaceAll('\n', '\n\n% Jürgen 1 2 3\n'), 'latin1'),
    `\ufeff${clean.toUpperCase().trimEnd()}`,
    clean.replace('1500', '1.5D+03').replace('-0.25', '-2.5-001').replace('2 3 7', '+2 3.0 +7e0 % last'),
    gzipSync(clean),
  ];
  for (const form of forms) assert.equal(entriesOf(await load(form)).join(' '), '0,0,1500 1,2,7 2,1,-0.25');
});

test('numbers are rounded as Number rounds them', async () => {
  const generator = random(3, 0);
  const words = [
    ...samples(fc.double({ noNaN: true, noDefaultInfinity: true, min: -1e308, max: 1e308 }), {
      runs: 2000,
    }).map(String),
    ...range(30_000, (i) => (generator.normal() * 10 ** ((i % 61) * 9 - 270)).toPrecision(1 + (i % 28))),
    // Halfway between two doubles, or nearly.
    ...range(
      2000,
      (i) => `${2n ** BigInt(53 + (i % 20)) + (BigInt(2 * i + 1) << BigInt(i % 20)) + BigInt((i % 3) - 1)}`,
    ),
    ...range(500, (i) => `${2 ** 52 + i}.5`),
    ...['1e23', '8.5e22', '2.2250738585072011e-308', '0.000000000000000000001234', '-0', '0e999'],
  ];
  const A = await load(
    market(
      GENERAL,
      `${words.length} 1 ${words.length}`,
      words.map((word, i) => `${i + 1} 1 ${word}`).join('\n'),
    ),
  );
  assert.deepEqual([...A.local.values], words.slice(A.local.start, A.local.end).map(Number));
});

test('a large array is in order, compressed or not', async () => {
  const text = market('array real general', '500 400', range(200_000, (k) => k + 1).join('\n'));
  for (const content of [text, gzipSync(text)]) {
    const { start, end, values } = (await load(content)).local;
    assert.equal(values.length, (end - start) * 400);
    assert.ok(values.every((value, k) => value === start + Math.floor(k / 400) + (k % 400) * 500 + 1));
  }
});

test('a bad file throws on every rank, with its line and the cause', async () => {
  const filler = range(40, () => '1 1 1.000');
  const withEntry = (entry, kind = GENERAL) => market(kind, '2 3 42', ...filler, entry, '9 9 9');
  const cases = [
    ['', /line 1: it ends before the %%MatrixMarket banner/],
    ['2 2 1\n1 1 1\n', /line 1: expected a banner/],
    [market('coordinate complex hermitian', '1 1 1', '1 1 1 0'), /line 1: the matrix is complex/],
    [market('coordinate real lower', '1 1 0'), /line 1: expected a symmetry .* 'lower'/],
    [market(GENERAL, '% sizes', '2 2'), /line 3: expected the numbers of rows, columns and entries/],
    [market(GENERAL, '3000000000 1 0'), /line 2: expected at most 2147483647 rows/],
    [market('array real symmetric', '2 3'), /line 2: expected a square shape/],
    [market(GENERAL, '9 9 1000000000000', '1 1 1'), /line 2: the header claims 1000000000000 entries/],
    [gzipSync(market('array real general', '2000000000 2000000000', '1')), /line 2: the header claims/],
    [market(GENERAL, '2 2 41', ...filler), /line 42: expected 41 entries, .* found 40; is it truncated/],
    [market(GENERAL, '2 2 30', ...filler), /line 33: expected 30 entries, .* found 40/],
    [withEntry('3 1 1'), /line 43: expected a row index from 1 to 2 but found '3'/],
    [gzipSync(withEntry('1 0 1')), /line 43: expected a column index from 1 to 3 but found '0'/],
    [withEntry('4294967297 1 1'), /line 43: expected a row index/],
    ...['1 2', '1 2.5', '1 2-5', '1 2 3 4'].map((entry) => [
      withEntry(entry),
      /line 43: expected a row, a column and a value/,
    ]),
    ...['1,5', '1e', '.', '0x10', '1.2.3'].map((word) => [
      withEntry(`1 1 ${word}`),
      /line 43: expected a number/,
    ]),
    [withEntry('1 1 1e999'), /line 43: expected a value within the range/],
    [withEntry('1 1 9007199254740993', 'coordinate integer general'), /line 43: expected an integer/],
    [market('coordinate real skew-symmetric', '2 2 1', '1 1 4'), /line 3: expected zeros on the diagonal/],
    [market('coordinate real symmetric', '2 2 2', '1 2 4', '2 1 4'), /both sides of the diagonal/],
    [gzipSync(market(GENERAL, '2 2 40', ...filler)).subarray(0, -4), /gzip data is damaged/],
    [Buffer.from(market(GENERAL, '1 1 0'), 'utf16le'), /line 2: it is neither UTF-8/],
  ];
  for (const [content, message] of cases) {
    await assert.rejects(load(content), { message: new RegExp(`a\\.mtx'.*${message.source}`) });
  }
  await assert.rejects(SparseMatrix.load(world, 'absent.mtx'), /'absent.mtx': no such file/);
});

test('save keeps every value exactly', async () => {
  const values = [
    0.1,
    -0,
    NaN,
    Infinity,
    -Infinity,
    5e-324,
    Number.MAX_VALUE,
    ...range(20_000, (i) => Math.sin(i)),
  ];
  const entries = values.map((value, i) => [i >> 2, i % 4, value]);
  const A = matrixOf([6000, 5], entries);
  const paths = ['saved.mtx', 'saved.mtx.gz'].map((name) => sharedFile(name, 'old'.repeat(300_000)));
  await Promise.all(paths.map((path) => A.save(path)));
  for (const B of await Promise.all(paths.map((path) => SparseMatrix.load(world, path)))) {
    assert.deepEqual([B.shape, entriesOf(B)], [[6000, 5], entries]);
  }
  const text = readFileSync(paths[0], 'utf8');
  assert.ok(text.startsWith(market(GENERAL, '6000 5 20007', '1 1 0.1', '1 2 -0', '1 3 nan')));
  assert.equal(gunzipSync(readFileSync(paths[1])).toString(), text);
  await assert.rejects(A.save(`${paths[0]}/below`), /Cannot write/);
});

test('an operator that returns a plain array is refused', () => {
  const b = DistributedVector.create(world, types.float64, 4, { fill: 6 });
  const twice = ({ local }) => local.map((x) => 2 * x);
  assert.throws(() => conjugateGradient(twice, b), /a distributed view.* for the result of A/);
  const filling = (x, out) => Object.assign(out.local, twice(x));
  assert.deepEqual([...conjugateGradient(filling, b).x.toArray()], [3, 3, 3, 3]);
});
