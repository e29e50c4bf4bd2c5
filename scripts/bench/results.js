// Each run is saved as a file of its own, and the runs add up: a later figure replaces an earlier one.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const RESULTS = fileURLToPath(new URL('../../bench-results', import.meta.url));

/** Writes `{date, commit, machine, mpi, setting, results}`. Saving it again as it grows replaces the file. */
export function saveRun(run) {
  mkdirSync(RESULTS, { recursive: true });
  writeFileSync(join(RESULTS, `${run.date.replaceAll(':', '-')}.json`), JSON.stringify(run));
}

export function loadRuns() {
  mkdirSync(RESULTS, { recursive: true });
  const names = readdirSync(RESULTS).filter((name) => name.endsWith('.json'));
  return names.sort().map((name) => JSON.parse(readFileSync(join(RESULTS, name), 'utf8')));
}

/**
 * The results of `runs` by configuration, as `{name, mpi, setting, node, results}`, with the one that targets apply to first.
 * Results are in the order of `rows`, and have their `row` and their `run`.
 */
export function configurationsOf(runs, rows) {
  const configurations = new Map();
  for (const run of runs) {
    const { mpi, setting } = run;
    for (const result of run.results) {
      const name = [mpi, result.node, setting].filter(Boolean).join(', ');
      if (!configurations.has(name))
        configurations.set(name, { name, mpi, setting, node: result.node, latest: new Map() });
      configurations.get(name).latest.set(result.id, { ...result, run });
    }
  }
  return [...configurations.values()]
    .map(({ latest, ...configuration }) => ({
      ...configuration,
      results: rows.flatMap((row) => (latest.has(row.id) ? [{ ...latest.get(row.id), row }] : [])),
    }))
    .filter(({ results }) => results.length > 0)
    .sort(
      (a, b) =>
        a.setting.localeCompare(b.setting) || b.mpi.localeCompare(a.mpi) || b.node.localeCompare(a.node),
    );
}
