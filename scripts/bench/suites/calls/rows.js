import { below, smallCall, speedOf } from '../../targets.js';

const bandwidth = { unit: 'GB/s', peers: ['c', 'mpi4py'], target: speedOf('c', 0.95) };

export const rows = [
  { name: 'ping-pong', ...smallCall },
  { name: 'isend-irecv', ...smallCall },
  // The mean counts an allreduce once, in its slower form.
  { name: 'allreduce-scalar', ...smallCall, mean: undefined },
  { name: 'allreduce-buffer', ...smallCall },
  { name: 'bandwidth-1MiB', ...bandwidth, bytes: 2 ** 20 },
  { name: 'bandwidth-16MiB', ...bandwidth, bytes: 2 ** 24 },
  { name: 'object', unit: 'ns', peers: ['mpi4py'], target: speedOf('mpi4py', 1.5) },
  { name: 'awaited', unit: 'ns', peers: ['mpi4py'], target: speedOf('mpi4py', 1) },
  { name: 'idle-cpu', unit: '%', peers: [], target: below(5, '%'), once: true },
];
