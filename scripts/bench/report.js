// Turns results into Markdown tables with ratios and verdicts. Ratios are speeds, so more is better.
import { figure, groupBy, isUnderFloor, meanSpeed, rounded, speed, times, worstFirst } from './figures.js';
import { FLOOR, PEER_NAMES, printed } from './targets.js';

const verdict = (met) => (met ? 'met' : '**missed**');

/** The verdict on the medians, and how close it was when the rounds disagree. */
function judge(result) {
  const { row, rounds } = result;
  if (!row.target) return isUnderFloor(result) ? `**under ${FLOOR}×**` : '';
  const meets = (figures) => row.target.met(rounded(figures, row));
  const met = meets(result);
  const agreeing = rounds.filter((figures) => meets(figures) === met).length;
  const doubt = agreeing < rounds.length ? ` in ${agreeing} of ${rounds.length} rounds` : '';
  return verdict(met) + doubt + (met && isUnderFloor(result) ? `, **under ${FLOOR}×**` : '');
}

/** A table of `items`. `columns` maps each heading to a function that gives its cell. Empty columns are left out. */
export function table(items, columns) {
  const filled = Object.entries(columns)
    .map(([heading, cell]) => [heading, ...items.map((item) => String(cell(item)))])
    .filter(([, ...cells]) => cells.some(Boolean))
    .map(([heading, ...cells]) => {
      const width = Math.max(...[heading, ...cells].map(({ length }) => length));
      return [heading, '-'.repeat(width), ...cells].map((cell) => cell.padEnd(width));
    });
  return (filled[0] ?? []).map((_, i) => `| ${filled.map((cells) => cells[i]).join(' | ')} |`).join('\n');
}

const columnsOf = (list, column) => Object.fromEntries(list.map(column));
const resultOf = ({ results }, { row }) => results.find((result) => result.row === row);

/** A line for each of `results`, with a column for each of `others`: the same MPI on another Node. */
export function rowTable(results, others = []) {
  const peers = Object.entries(PEER_NAMES);
  const briefly = (result) =>
    result === undefined
      ? ''
      : times(speed(result)) || `${figure(result.ours, result.row)} ${result.row.unit}`;
  return table(results, {
    Row: ({ row }) => row.name,
    Unit: ({ row }) => row.unit,
    [results[0].node]: ({ ours, row }) => figure(ours, row),
    ...columnsOf(peers, ([peer, name]) => [name, (result) => figure(result[peer], result.row)]),
    ...columnsOf(peers, ([peer, name]) => [`vs ${name}`, (result) => times(speed(result, peer))]),
    ...columnsOf(others, (other) => [
      `${other.node} vs mpi4py`,
      (result) => briefly(resultOf(other, result)),
    ]),
    Target: ({ row }) => row.target?.text ?? '',
    Verdict: judge,
  });
}

/** The geometric means that have targets. One that lacks some of `rows` gets no verdict. */
export function meanTable(configurations, rows) {
  const means = configurations.flatMap(({ name: configuration, results }) =>
    [...groupBy(results, ({ row }) => row.mean?.name)].map(([name, members]) => ({
      configuration,
      name,
      members,
      total: rows.filter(({ mean }) => mean?.name === name).length,
      factor: members[0].row.mean.factor,
    })),
  );
  return table(means, {
    'Geometric mean': ({ name }) => name,
    Configuration: ({ configuration }) => configuration,
    Rows: ({ members, total }) => (members.length === total ? total : `${members.length} of ${total}`),
    'vs mpi4py': ({ members }) => times(meanSpeed(members)),
    Target: ({ factor }) => `≥ ${factor}×`,
    Verdict: ({ members, total, factor }) =>
      members.length === total ? verdict(printed(meanSpeed(members)) >= factor) : '',
  });
}

const familiesOf = (results) => groupBy(results, ({ row }) => row.family);
const swept = (configurations) =>
  configurations
    .map((configuration) => ({
      ...configuration,
      results: configuration.results.filter(({ row }) => row.family),
    }))
    .filter(({ results }) => results.length > 0);

/** For each family and configuration: the geometric mean against mpi4py, the worst row, and how many are under the floor. */
export function familyTable(configurations, rows) {
  const families = [...groupBy(rows, ({ family }) => family), ['all', rows.filter(({ family }) => family)]];
  const cell = ({ results }, members) => {
    const own = results.filter(({ row }) => members.includes(row));
    if (own.length === 0) return '';
    const part = own.length < members.length ? ` (${own.length} rows)` : '';
    return `**${times(meanSpeed(own))}**, ${times(speed(worstFirst(own)[0]))}, ${own.filter(isUnderFloor).length}${part}`;
  };
  const shown = swept(configurations);
  const ran = new Set(shown.flatMap(({ results }) => [...familiesOf(results).keys(), 'all']));
  return table(
    families.filter(([name]) => ran.has(name)),
    {
      Family: ([name]) => name,
      Rows: ([, members]) => members.length,
      ...columnsOf(shown, (configuration) => [
        configuration.name,
        ([, members]) => cell(configuration, members),
      ]),
    },
  );
}

/** The families' rows that are under the floor in any configuration, slowest first, with their ratios in all. */
export function slowTable(configurations) {
  const shown = swept(configurations);
  const slow = worstFirst(shown.flatMap(({ results }) => results.filter(isUnderFloor)));
  const cell = (result) =>
    result === undefined ? '' : isUnderFloor(result) ? `**${times(speed(result))}**` : times(speed(result));
  return table(
    [...groupBy(slow, ({ id }) => id).values()].map(([worst]) => worst),
    {
      Row: ({ row }) => row.name,
      ...columnsOf(shown, (configuration) => [
        configuration.name,
        (result) => cell(resultOf(configuration, result)),
      ]),
    },
  );
}
