import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { launch, succeeded } from '../../../test/launch.js';
import { below } from '../../targets.js';

const WAVE = fileURLToPath(new URL('../../../../examples/wave.js', import.meta.url));

/** The time of the whole wave example with `variables`, in percent of its time without them. */
const slowdown =
  (variables) =>
  async (node, { mpiexec, scratch }) => {
    const runs = [];
    for (const isOn of [false, true]) {
      const folder = mkdtempSync(join(scratch, 'wave-'));
      // Unused transports would add the same second to both, and hide the difference.
      const env = { OMPI_MCA_pml: 'ob1', OMPI_MCA_btl: 'self,vader', ...(isOn && variables(folder)) };
      const result = await launch([WAVE, folder], { node, mpiexec, dedicated: true, env });
      succeeded(result);
      runs.push({ ms: result.ms, sum: /sum of squares is (\S+)/.exec(result.stdout)[1] });
    }
    assert.equal(runs[1].sum, runs[0].sum);
    return (100 * runs[1].ms) / runs[0].ms;
  };

const row = { unit: '%', peers: [], oneHost: true };

export const rows = [
  { name: 'wave-checked', ...row, job: slowdown(() => ({ MPI4NODE_CHECK: '1' })), target: below(200, '%') },
  {
    name: 'wave-traced',
    ...row,
    job: slowdown((folder) => ({ MPI4NODE_TRACE: join(folder, 'trace.json') })),
  },
];
