import { below, speedOf } from '../../targets.js';

const large = { unit: 'ms', peers: ['mpi4py'] };
const headline = { ...large, target: speedOf('mpi4py', 0.9), mean: { name: 'arrays', factor: 2 } };
const withC = { ...headline, peers: ['c', 'mpi4py'] };
const small = { unit: 'µs', peers: ['mpi4py'] };
const memory = { unit: '%', peers: [], once: true };

const named = (kind, names, suffix = '') =>
  names.split(' ').map((name) => ({ name: name + suffix, ...kind }));

// 12 million float64 elements, unless the name says otherwise.
export const rows = [
  { name: 'triad', ...withC },
  { name: 'dot', ...withC },
  { name: 'map-sum', ...withC },
  { name: 'scan', ...withC },
  { name: 'histogram', ...withC },
  { name: 'sort', ...headline },
  { name: 'gather-at', ...headline },
  ...named(large, 'triad-arithmetic map-sqrt-sum sum exact-sum max argmax count records shifted'),
  ...named(large, 'sort-sorted sort-skewed sort-duplicates argsort unique filter'),
  ...named(large, 'scatter-at redistribute to-array read'),
  ...named(large, 'triad dot sum sort', '-float32'),
  ...named(large, 'triad dot sum sort', '-int32'),
  ...named(large, 'triad-arithmetic sum scan sort', '-int64'),
  ...named(small, 'triad map-sum sort', '-100000'),
  ...named(small, 'triad dot map-sum scan histogram sort max shifted halo get set read', '-1000'),
  // The peak resident size that each adds, beyond the vectors' own bytes and as a share of one vector's.
  { name: 'memory-fused', ...memory, target: below(5, '%') },
  { name: 'memory-sort', ...memory, target: below(200, '%') },
];
