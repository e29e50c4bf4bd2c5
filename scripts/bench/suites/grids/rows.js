import { speedOf } from '../../targets.js';

const large = { unit: 'ms', peers: ['mpi4py'] };
const short = { unit: 'µs', peers: ['mpi4py'] };
const withC = { unit: 'ms', peers: ['c', 'mpi4py'] };

// A stencil row is 10 steps in float64, unless its name says otherwise: on 1500² cells, or 130³ for 7 and 27 points.
export const rows = [
  { name: 'stencil-5', ...withC, target: speedOf('mpi4py', 0.9), mean: { name: 'arrays', factor: 2 } },
  { name: 'stencil-9', ...withC },
  { name: 'stencil-7', ...large },
  { name: 'stencil-27', ...large },
  { name: 'stencil-5-float32', ...large },
  { name: 'stencil-5-32x32', ...short },
  { name: 'stencil-5-periodic', ...large },
  // 2000² cells, and a side whose rows share cache sets.
  { name: 'transpose', ...large },
  { name: 'transpose-2048', ...large },
  // One exchange on the stencils' grids, cut across the rows or the columns.
  ...['halo-rows', 'halo-columns', 'halo-3d'].map((name) => ({ name, ...short })),
  // The peer has a shared window, a vector type made beforehand, and a flush.
  ...['read', 'write'].flatMap((call) =>
    ['8x8', '200x200'].map((size) => ({ name: `${call}-patch-${size}`, ...short })),
  ),
];
