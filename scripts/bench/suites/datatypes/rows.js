import { speedOf } from '../../targets.js';

const transfer = { peers: ['c', 'mpi4py'], target: speedOf('c', 0.95) };
const withinHalf = { text: "≤ 150% of a typed array's time", met: ({ ours }) => ours <= 150 };

export const rows = [
  { name: 'column', ...transfer, unit: 'µs' },
  { name: 'million-records', ...transfer, unit: 'GB/s', bytes: 36e6 },
  { name: 'pack-column', unit: 'µs', peers: ['c', 'mpi4py'] },
  { name: 'field-loop', unit: '%', peers: [], target: withinHalf },
];
