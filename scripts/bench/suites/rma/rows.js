import { smallCall, speedOf } from '../../targets.js';

const bandwidth = { unit: 'GB/s', peers: ['c', 'mpi4py'], target: speedOf('c', 0.95), bytes: 2 ** 20 };
const againstC = (factor) => ({ unit: 'ns', peers: ['c', 'mpi4py'], target: speedOf('c', factor) });

export const rows = [
  { name: 'put-flush', ...smallCall },
  { name: 'fetch-and-op', ...smallCall },
  { name: 'put-1MiB', ...bandwidth },
  { name: 'pgas-fetch-add', ...againstC(1) },
  { name: 'pgas-signal', ...againstC(1.5) },
  { name: 'pgas-signal-vs-spin', unit: 'ns', peers: ['c'] },
  { name: 'pgas-put-1MiB', ...bandwidth },
];
