// The algorithms whose costs are counted. Each rank has the same amount of data, however many ranks there are.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  blockRange,
  conjugateGradient,
  DistributedGrid,
  DistributedMap,
  DistributedVector,
  Distribution,
  Pgas,
  random,
  readLines,
  runPool,
  SparseMatrix,
  types,
  Window,
} from 'mpi4node';

/** Elements on each rank. */
const N = 4096;
/** Entries in a short list of indices or keys. */
const FEW = 64;

const list = (length, item) => Array.from({ length }, (_, i) => item(i));
const nextRank = (comm) => (comm.rank + 1) % comm.size;

function vectorCases(comm, folder) {
  const length = N * comm.size;
  const generator = random(1, comm.rank);
  const create = (options) => DistributedVector.create(comm, types.float64, length, options);
  const x = create({ halo: 1 }).generate(() => generator.uniform());
  const y = create();
  const Pair = types.record({ low: types.float64, high: types.float64 });
  const pairs = x.map((value) => ({ low: value, high: value }), { type: Pair });
  const span = (a, b) => ({ low: Math.min(a.low, b.low), high: Math.max(a.high, b.high) });
  const anywhere = list(N, () => Math.floor(generator.uniform() * length));
  const nearby = list(FEW, (i) => nextRank(comm) * N + i);
  const path = join(folder, 'vector.npy');
  return {
    'create a vector': () => create().free(),
    assign: () => y.assign(x.mul(2)),
    'assign, shifted': () => y.slice(1).assign(x.slice(0, -1)),
    'sum, dot': () => x.dot(y),
    'sum, exact': () => x.sum({ exact: true }),
    'min, argmax': () => x.argmax(),
    reduce: () => x.reduce((a, b) => a + b),
    'reduce of records': () => pairs.reduce(span),
    scan: () => x.inclusiveScan({ out: y }),
    histogram: () => x.histogram(16, [0, 1]),
    filter: () => x.filter((value) => value < 0.5).free(),
    'assign and sort': () => y.assign(x).sort(),
    'assign and sort, in order': () => y.iota().sort(),
    unique: () => x.unique().free(),
    'redistribute, cyclic and back': () =>
      y.redistribute(Distribution.blockCyclic(1)).redistribute(Distribution.block()),
    'gatherAt, anywhere': () => x.gatherAt(anywhere),
    'gatherAt, next rank': () => x.gatherAt(nearby),
    'scatterAt, anywhere': () => y.scatterAt(anywhere, anywhere),
    'scatterAt, next rank': () => y.scatterAt(nearby, nearby),
    'vector halo': () => x.exchangeHalo(),
    reduceHalo: () => x.reduceHalo('max'),
    'npy save': () => x.save(path),
    'npy save and load': async () => {
      await x.save(path);
      (await DistributedVector.load(comm, path)).free();
    },
  };
}

function gridCases(comm, folder) {
  const side = Math.round(Math.sqrt(N * comm.size));
  const grid = DistributedGrid.create(comm, types.float64, [side, side], { fill: 1 });
  const next = grid.like();
  const path = join(folder, 'grid.npy');
  return {
    'grid halo': () => grid.exchangeHalo(),
    stencil: () => next.stencil(grid, (at) => at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)),
    transpose: () => next.transposeOf(grid),
    'npy save and load, grid': async () => {
      await grid.save(path);
      (await DistributedGrid.load(comm, path)).free();
    },
  };
}

/** The matrix is tridiagonal. Each rank gives its own rows, as the elements of a mesh would: with one of the next rank's. */
function sparseCases(comm, folder) {
  const length = N * comm.size;
  const { start, end } = blockRange(length - 1, comm);
  const entries = (first, second) =>
    list(end - start, (i) => [0, first, second, 1].map((k) => start + i + k)).flat();
  const [rows, columns] = [entries(0, 1), entries(1, 0)];
  const values = rows.map((row, i) => (row === columns[i] ? 1.001 : -1));
  const assemble = () => SparseMatrix.fromTriplets(comm, [length, length], rows, columns, values);
  const matrix = assemble();
  const b = DistributedVector.create(comm, types.float64, length).iota();
  const out = b.materialize();
  const path = join(folder, 'matrix.mtx');
  return {
    'sparse assembly': () => assemble().free(),
    'sparse product': () => matrix.multiply(b, { out }),
    'CG, 10 iterations': () => conjugateGradient(matrix, b, { maxIterations: 10 }).x.free(),
    'mtx save and load': async () => {
      await matrix.save(path);
      (await SparseMatrix.load(comm, path)).free();
    },
  };
}

function mapCases(comm, folder) {
  const map = DistributedMap.create(comm, { combine: (a, b) => a + b });
  const keys = list(N / 4, (i) => comm.rank * N + i);
  let nearby = 0;
  while (map.owner(nearby) !== nextRank(comm)) nearby++;
  const flush = (some) => {
    for (const key of some) map.update(key, 1);
    map.flush();
  };
  const path = join(folder, 'lines.txt');
  if (comm.rank === 0) writeFileSync(path, 'a line.\n'.repeat(N * comm.size));
  comm.barrier();
  return {
    'map flush, 1,024 keys': () => flush(keys),
    'map flush, 1 key': () => flush([nearby]),
    'map getMany, 1 key': () => map.getMany([nearby]),
    readLines: () => [...readLines(comm, path)],
  };
}

function communicatorCases(comm) {
  const { objects, rank, size } = comm;
  const data = new Float64Array(N);
  const [anywhere, next] = [list(N, (i) => i % size), list(N, () => nextRank(comm))];
  const small = { rank };
  const large = { text: 'x'.repeat(8000) };
  return {
    'exchange, anywhere': () => comm.exchange(data, anywhere),
    'exchange, next rank': () => comm.exchange(data, next),
    'objects.bcast': () => objects.bcast(small),
    'objects.allreduce': () => objects.allreduce(small, (a) => a),
    'objects.gather': () => objects.gather(small),
    'objects.scatter': () => objects.scatter(list(size, () => small)),
    'objects.allgather': () => objects.allgather(small),
    'objects.allgather, 8 KB': () => objects.allgather(large),
    'objects.alltoall': () => objects.alltoall(list(size, () => small)),
  };
}

function oneSidedCases(comm) {
  const pgas = Pgas.create(comm);
  const [source, target] = [0, 1].map(() => pgas.allocate(types.float64, N));
  const lock = pgas.createLock();
  const [blocks, all] = [0, 1].map(() => new Float64Array(comm.size));
  return {
    'create a window': () => Window.allocate(comm, types.float64, N).free(),
    'PGAS allocate': () => pgas.allocate(types.float64, N).free(),
    'PGAS put, synchronizeAll': () => {
      target.put(source, nextRank(comm), 0);
      pgas.synchronizeAll();
    },
    'PGAS lock': () => lock.with(() => {}),
    'PGAS broadcast': () => pgas.broadcast(target, source, 0).wait(),
    'PGAS sumToAll': () => pgas.sumToAll(source),
    'PGAS gather': () => pgas.gather(all, 0, blocks.subarray(0, 1)),
    'PGAS allToAll': () => pgas.allToAll(all, blocks).wait(),
    'PGAS parallelReduction': () =>
      pgas.parallelReduction((partner, active) => active && source.get(target, partner, 0), 0),
  };
}

function poolCases(comm) {
  const workers = comm.size - 1;
  const tasks = { same: (x) => x, square: () => ({ data: new Float64Array(N), rows: 64, cols: 64 }) };
  const pooled = (main) => () => runPool(comm, tasks, main);
  return {
    'pool, start and end': pooled(() => {}),
    'pool, 4 tasks a worker': pooled((pool) => pool.map('same', list(4 * workers, Number))),
    'pool, whole() on each worker': pooled((pool) =>
      pool.matrix(new Float64Array(N), 64, 64).whole().place(),
    ),
    "pool, compute with 'add'": pooled(async (pool) => {
      const matrix = pool.matrix(new Float64Array(workers), workers, 1);
      await (await pool.compute('square', [matrix.byRows()], { combine: 'add' })).read();
    }),
  };
}

/** Collective. Each algorithm by its name, as a collective function. `folder` is one that the ranks share. */
export function makeCases(comm, folder) {
  const makers = [vectorCases, gridCases, sparseCases, mapCases, communicatorCases, oneSidedCases, poolCases];
  return Object.assign({}, ...makers.map((make) => make(comm, folder)));
}
