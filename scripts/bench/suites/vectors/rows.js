import { below, speedOf } from '../../targets.js';

const large = { unit: 'ms', peers: ['mpi4py'] };
const headline = { ...large, target: speedOf('mpi4py', 0.9), mean: { name: 'arrays', factor: 2 } };
const withC = { ...headline, peers: ['c', 'mpi4py'] };
const small = { unit: 'µs', peers: ['mpi4py'] };
const memory = { unit: '%', peers: [], once: true };

// 12 million float64 elements, unless the name says otherwise.
export const rows = [
  { name: 'triad', ...withC },
  { name: 'dot', ...withC },
  { name: 'map-sum', ...withC },
  { name: 'scan', ...withC },
  { name: 'histogram', ...withC },
  { name: 'sort', ...headline },
  { name: 'gather-at', ...headline },
  ...['triad-arithmetic', 'map-sqrt-sum', 'sum', 'max', 'argsort', 'filter'].map((name) => ({
    name,
    ...large,
  })),
  ...['triad', 'dot', 'sum', 'sort'].flatMap((name) => [
    { name: `${name}-float32`, ...large },
    { name: `${name}-int32`, ...large },
  ]),
  ...['triad', 'dot', 'map-sum', 'scan', 'histogram', 'sort'].map((name) => ({
    name: `${name}-1000`,
    ...small,
  })),
  // The peak resident size that each adds, beyond the vectors' own bytes and as a share of one vector's.
  { name: 'memory-fused', ...memory, target: below(5, '%') },
  { name: 'memory-sort', ...memory, target: below(200, '%') },
];
