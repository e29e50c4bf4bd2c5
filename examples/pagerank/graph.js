// Reads a graph as `{links, nameOf}`: entry (i, j) of `links` is the weight of the link from node i to node j,
// and `nameOf(i)` names a node whose row is on this rank.
import { blockRange, DistributedMap, readLines, SparseMatrix } from 'mpi4node';
import { inputStep } from '../common/program.js';

const COLUMN_TITLES = /^(from|source|src|node_?1|id_?1)\w*\s(to|target|dst|dest|node_?2|id_?2)\w*$/i;

async function fromMatrix(world, path) {
  const links = await inputStep(() => SparseMatrix.load(world, path));
  await inputStep(() => {
    if (links.shape[0] !== links.shape[1])
      throw new Error(`Expected a square matrix in ${path} but it is ${links.shape.join(' × ')}`);
    const bad = links.local.values.find((weight) => !(weight >= 0 && weight < Infinity));
    if (bad !== undefined) throw new Error(`Expected weights of at least 0 in ${path} but found ${bad}`);
  });
  return { links, nameOf: (node) => `${node + 1}` };
}

/** The two names on each of this rank's lines, in one list. */
function readEnds(lines, path, mayHaveTitles) {
  const ends = [];
  for (const line of lines) {
    const text = line.trim();
    if (/^(?:[#%]|[\s,;]*$)/.test(text)) continue;
    const names = text.split(/[,;]/.test(text) ? /\s*[,;]\s*/ : text.includes('\t') ? /\s*\t\s*/ : / +/);
    if (names.length !== 2 || names.includes(''))
      throw new Error(`Expected two nodes on each line of ${path} but found '${text.slice(0, 80)}'`);
    const [from, to] = names.map((name) => name.replace(/^"(.*)"$/, '$1'));
    if (!(mayHaveTitles && ends.length === 0 && COLUMN_TITLES.test(`${from} ${to}`))) ends.push(from, to);
  }
  return ends;
}

async function fromEdgeList(world, path) {
  const lines = await inputStep(() => readLines(world, path));
  const ends = await inputStep(() => readEnds(lines, path, world.rank === 0));

  // Each rank numbers the names that it owns.
  const [numbers, names] = [DistributedMap.create(world), DistributedMap.create(world)];
  for (const name of ends) numbers.set(name, -1);
  const order = numbers.size();
  const own = Array.from(numbers.localEntries(), ([name]) => name);
  const first = world.exscan(own.length, 'sum');
  for (const [i, name] of own.entries()) {
    numbers.set(name, first + i);
    names.set(first + i, name);
  }
  const nodes = numbers.getMany(ends);
  const [from, to] = [0, 1].map((side) => nodes.filter((_, i) => i % 2 === side));
  const { start, end } = blockRange(order, world);
  const rowNames = names.getMany(Array.from({ length: end - start }, (_, i) => start + i));
  numbers.free();
  names.free();
  const links = SparseMatrix.fromTriplets(
    world,
    [order, order],
    from,
    to,
    new Float64Array(from.length).fill(1),
  );
  return { links, nameOf: (node) => rowNames[node - start] };
}

export const readGraph = (world, path) =>
  (/\.mtx(\.gz)?$/i.test(path) ? fromMatrix : fromEdgeList)(world, path);
