import { speedOf } from '../../targets.js';

const row = { unit: 'ms', peers: ['mpi4py'] };
const headline = { ...row, target: speedOf('mpi4py', 0.9), mean: { name: 'arrays', factor: 2 } };

export const rows = [
  // The 2-D Poisson problem with no preconditioner: 700² for 40 iterations, and 40² for 60.
  { name: 'cg-700', ...headline },
  { name: 'cg-40', ...headline },
  // The 3-D one with the Jacobi preconditioner: 60³ for 30 iterations, with values that need all 64 bits.
  { name: 'cg-3d-jacobi', ...row },
  // A matrix with 200,000 rows and ten entries a row in random columns.
  { name: 'multiply-random', ...row },
  // Two million entries in random places, given by any rank, and the transpose of their matrix.
  { name: 'from-triplets', ...row },
  { name: 'transpose', ...row },
  // 100,000 integer keys a rank, set and then fetched.
  { name: 'map-set-and-get', ...row },
  // 100 MB of entries in random order, with 17 digits each.
  { name: 'load', ...row, target: speedOf('mpi4py', 1) },
  // 30 MB of text: as the example counts it, and with `for await`, `split` and `update`.
  { name: 'word-count', ...row, target: speedOf('mpi4py', 2) },
  { name: 'word-count-by-line', ...row },
];
