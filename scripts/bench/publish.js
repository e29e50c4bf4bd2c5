// Writes the saved results into the performance pages and draws the README's chart.
// In a page, what lies between `<!-- bench: NAME -->` and `<!-- /bench -->` is replaced. NAME is one of
// BLOCKS, or a list of suites whose rows make one table.
import { readFileSync, writeFileSync } from 'node:fs';
import { chart } from './chart.js';
import { groupBy } from './figures.js';
import { familyTable, meanTable, rowTable, slowTable, table } from './report.js';
import { configurationsOf, loadRuns, RESULTS } from './results.js';
import { loadRows } from './suites.js';

const PAGES = ['performance', 'slow-rows'].map((name) => new URL(`../../docs/${name}.md`, import.meta.url));
const CHART = new URL('../../docs/images/speed.svg', import.meta.url);

const rows = await loadRows();
const configurations = configurationsOf(loadRuns(), rows);
if (configurations.length === 0) throw new Error(`Expected results in ${RESULTS}: run "npm run bench" first`);
const [main] = configurations;
const otherNodes = configurations.filter(
  (other) => other !== main && other.mpi === main.mpi && other.setting === main.setting,
);

/** Which run each figure is from: a line for the rows of a configuration that were measured in the same way. */
function methodTable() {
  const samplesOf = ({ once, family, method: { samples } }) =>
    once ? 1 : family ? `${samples} or ${3 * samples}` : samples;
  const way = ({ run, row, rounds }) =>
    [run.date, `${rounds.length} × ${samplesOf(row)} of ${row.method.seconds * 1000} ms`].join();
  const lines = configurations.flatMap(({ name, results }) =>
    [...groupBy(results, way)].map(([key, own]) => ({
      name,
      own,
      run: own[0].run,
      samples: key.split(',')[1],
    })),
  );
  const scope = (own) =>
    [...groupBy(own, ({ row }) => row.suite)].map(([suite, some]) => {
      const all = rows.filter((row) => row.suite === suite).length;
      if (some.length === all) return suite;
      return some.length <= 3 ? some.map(({ id }) => id).join(', ') : `${suite} (${some.length} of ${all})`;
    });
  return table(lines, {
    Configuration: ({ name }) => name,
    Rows: ({ own }) => scope(own).join(', '),
    'Rounds × samples': ({ samples }) => samples,
    Machine: ({ run }) => run.machine,
    Commit: ({ run }) => run.commit,
  });
}

const BLOCKS = {
  method: methodTable,
  means: () => meanTable(configurations, rows),
  families: () => familyTable(configurations, rows),
  slow: () => slowTable(configurations),
};

function block(name) {
  if (Object.hasOwn(BLOCKS, name)) return BLOCKS[name]();
  const suites = name.split(' ');
  const unknown = suites.find((suite) => !rows.some((row) => row.suite === suite));
  if (unknown)
    throw new Error(
      `Expected ${Object.keys(BLOCKS).join(', ')} or suites for a marker but received ${unknown}`,
    );
  const results = suites.flatMap((suite) => main.results.filter(({ row }) => row.suite === suite));
  return results.length > 0 ? rowTable(results, otherNodes) : '';
}

function refilled(_, start, name, end) {
  const filled = block(name);
  if (filled === '') console.log(`No results for "${name}"`);
  return `${start}\n\n${filled || 'None.'}\n\n${end}`;
}

const MARKED = /(<!-- bench: (.+?) -->).*?(<!-- \/bench -->)/gs;
for (const page of PAGES) writeFileSync(page, readFileSync(page, 'utf8').replace(MARKED, refilled));
const svg = chart(main, rows);
if (svg) writeFileSync(CHART, svg);
console.log(`Wrote the tables${svg ? ' and the chart' : ''}. Row tables and the chart are for ${main.name}.`);
