// Turns medians into tables with ratios and verdicts.
import { geometricMean, PEER_NAMES } from './targets.js';

const UNITS = {
  ns: (value) => value,
  µs: (value) => value / 1e3,
  ms: (value) => value / 1e6,
  'GB/s': (value, { bytes }) => bytes / value,
  '%': (value) => value,
};

function figure(value, row) {
  if (value === undefined) return '';
  const shown = UNITS[row.unit](value, row);
  return shown >= 100 ? shown.toFixed(0) : shown.toPrecision(3);
}

const times = (ratio) => (Number.isNaN(ratio) ? '' : `${ratio.toFixed(2)}×`);
const verdict = (met) => (met ? 'met' : 'MISSED');

/** The verdict on the medians, and how close it was when the rounds disagree. */
function judge(target, medians, rounds) {
  const met = target.met(medians);
  const agreeing = rounds.filter((figures) => target.met(figures) === met).length;
  return verdict(met) + (agreeing < rounds.length ? ` in ${agreeing} of ${rounds.length} rounds` : '');
}

function table([header, ...body]) {
  const widths = header.map((_, i) => Math.max(...[header, ...body].map((cells) => cells[i].length)));
  const line = (cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n');
}

/**
 * One suite's table. Each result is `{row, rounds, nodes, c, mpi4py}`, where `nodes` has a median for each label.
 * Ratios are speeds, so more is better. They and the verdicts are for the first Node.
 */
export function suiteTable(name, results, labels) {
  const peers = Object.keys(PEER_NAMES);
  const peerNames = Object.values(PEER_NAMES);
  const header = [
    name,
    'Unit',
    ...labels,
    ...peerNames,
    ...peerNames.map((peer) => `vs ${peer}`),
    'Target',
    '',
  ];
  const lines = results.map(({ row, rounds, nodes, ...others }) => [
    row.name,
    row.unit,
    ...[...nodes, ...peers.map((peer) => others[peer])].map((value) => figure(value, row)),
    ...peers.map((peer) => times(others[peer] / nodes[0])),
    row.target?.text ?? '',
    row.target ? judge(row.target, { ours: nodes[0], ...others }, rounds) : '',
  ]);
  return table([header, ...lines]);
}

/** A line for each geometric mean that rows belong to. A mean that lacks some of `allRows` gets no verdict. */
export function meanLines(results, allRows, labels) {
  const means = new Map(results.flatMap(({ row: { mean } }) => (mean ? [[mean.name, mean]] : [])));
  return [...means.values()].map(({ name, factor }) => {
    const members = results.filter(({ row }) => row.mean?.name === name);
    const total = allRows.filter(({ mean }) => mean?.name === name).length;
    const ratios = labels.map((_, i) => geometricMean(members.map(({ nodes, mpi4py }) => mpi4py / nodes[i])));
    const figures = ratios.map((ratio, i) => `${times(ratio)} on ${labels[i]}`).join(', ');
    const outcome =
      members.length === total ? verdict(ratios[0] >= factor) : `${members.length} of ${total} rows ran`;
    return `Geometric mean of ${name} against mpi4py: ${figures}. Target ≥ ${factor}×: ${outcome}`;
  });
}
