import { speedOf } from '../../targets.js';

const task = { unit: 'µs', peers: ['mpi4py'] };
const matrix = { unit: 'GB/s', peers: ['mpi4py'], bytes: 2 ** 28 };

// Rank 0 hands out the work, and rank 1 does it. The peer of a task is mpi4py.futures, with its defaults unless
// the row is chunked. That of a 256 MiB matrix is a scatter to the worker, or a gather from it.
export const rows = [
  { name: 'empty-task', ...task, target: speedOf('mpi4py', 20) },
  { name: 'one-at-a-time', ...task, target: speedOf('mpi4py', 5) },
  ...['chunked', 'many-calls', 'stream', 'objects', 'array-1MiB'].map((name) => ({ name, ...task })),
  { name: 'place', ...matrix, target: speedOf('mpi4py', 0.8) },
  // A new matrix, into pages that are touched for the first time, after one of its size has been freed.
  { name: 'place-first', ...matrix, target: speedOf('mpi4py', 0.8) },
  { name: 'read', ...matrix },
];
