// A suite is a folder in suites/ with rows.js, ours.js, and peer.py and peer.c where its rows have those peers.
// rows.js exports `rows`, and `method` if that differs from METHOD. A row has:
//   name      which the programs are given, unless the row has an `argument` for them
//   unit      'ns', 'µs' or 'ms' for a time, 'GB/s' for the time to move `bytes`, '%' for a value shown as it is
//   peers     those of 'c' and 'mpi4py' that have the row
//   target?   from targets.js
//   mean?     {name, factor}: rows of all suites with this name must be `factor` times mpi4py, by geometric mean
//   family?   the rows of a family are reported in sum
//   digest?   the programs' checks give digests of their results, which must be equal and not 0
//   job?      an async (node, settings) that starts its own jobs and gives the figure, in place of ours.js
//   once?     sampled only once
//   oneHost?  left out across two hosts
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const SUITES = fileURLToPath(new URL('suites', import.meta.url));

/** A round starts the programs afresh and takes `samples` samples of about `seconds` from each. */
const METHOD = { seconds: 0.02, samples: 7, rounds: 5 };

export const suiteFile = (suite, name) => join(SUITES, suite, name);

/** The rows of all suites, each with its `suite`, `id` and `method`. */
export async function loadRows() {
  const load = async (suite) => {
    const { rows, method = METHOD } = await import(pathToFileURL(suiteFile(suite, 'rows.js')).href);
    return rows.map((row) => ({ ...row, suite, method, id: `${suite}/${row.name}` }));
  };
  return (await Promise.all(readdirSync(SUITES).sort().map(load))).flat();
}
