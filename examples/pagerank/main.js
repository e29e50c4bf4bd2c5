// Ranks the nodes of a graph by PageRank.
//   mpiexec -n 4 node examples/pagerank/main.js GRAPH [--top 10] [--damping 0.85]
// GRAPH is a Matrix Market file (.mtx), or a list with the two nodes of one link on each line. Either may be gzipped.
import { parseArgs } from 'node:util';
import { DistributedVector, init, types, zip } from 'mpi4node';
import { inputStep, runProgram, wholeNumber } from '../common/program.js';
import { readGraph } from './graph.js';

const world = init();

/** The change in one step, summed over all nodes, at which the scores count as settled. */
const TOLERANCE = 1e-11;

function readArguments() {
  const options = { top: { type: 'string', default: '10' }, damping: { type: 'string', default: '0.85' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (positionals.length !== 1) throw new Error(`Expected one graph file but received ${positionals.length}`);
  const damping = Number.parseFloat(values.damping) && Number(values.damping);
  if (!(damping >= 0 && damping <= 0.999))
    throw new Error(`Expected a number from 0 to 0.999 for --damping but received ${values.damping}`);
  return { path: positionals[0], top: wholeNumber(values.top, '--top'), damping };
}

function pageRank(links, damping) {
  const [order] = links.shape;
  const vector = (fill) => DistributedVector.create(world, types.float64, order, { fill });
  const [scores, shares, received] = [vector(1 / order), vector(1), vector(0)];
  const outgoing = links.multiply(shares);
  const incoming = links.transpose();
  let iterations = 0;
  for (let change = Infinity; change > TOLERANCE; iterations++) {
    shares.assign(zip(scores, outgoing).map((score, weight) => (weight > 0 ? score / weight : 0)));
    incoming.multiply(shares, { out: received });
    // What follows no link, which includes all the score of nodes that have none, is spread evenly.
    const next = received.mul(damping).add((1 - damping * received.sum()) / order);
    change = next.sub(scores).abs().sum();
    scores.assign(next);
  }
  return { scores, iterations };
}

await runProgram(async () => {
  const { path, top, damping } = await inputStep(readArguments);
  const { links, nameOf } = await readGraph(world, path);
  await inputStep(() => {
    if (links.shape[0] === 0) throw new Error(`The graph in ${path} has no nodes`);
  });
  const { scores, iterations } = pageRank(links, damping);

  // Scores are compared as they are printed, so that ties come in one order on any number of ranks.
  const best = (entries) => entries.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, top);
  const mine = Array.from(scores.local, (score, i) => [nameOf(scores.globalIndex(i)), +score.toPrecision(6)]);
  const winners = world.objects.reduce(best(mine), (a, b) => best(a.concat(b)));
  if (world.rank !== 0) return;
  for (const [name, score] of winners) console.log(`${score.toPrecision(6).padEnd(14)}${name}`);
  console.log(`\n${links.shape[0]} nodes, ${links.nonzeros} links, ${iterations} iterations`);
});
