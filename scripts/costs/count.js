import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launch, succeeded } from '../test/launch.js';

/**
 * Runs one job of `ranks` ranks, with the cases whose names contain one of `filters`, or all. Resolves to
 * `{shared, apart}`, the counters of each case with shared memory and without.
 */
export async function countCosts(ranks, filters = []) {
  const folder = mkdtempSync(join(tmpdir(), 'mpi4node-costs-'));
  try {
    const job = await launch([new URL('rank.js', import.meta.url), folder, ...filters], {
      ranks,
      timeout: 600_000,
    });
    return JSON.parse(succeeded(job).stdout);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
