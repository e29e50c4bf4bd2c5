const small = { unit: 'ns', peers: ['mpi4py'] };
const large = { unit: 'ms', peers: ['mpi4py'] };

// The files lie in the temporary folder, and so mostly in the page cache. A large row moves 32 MB in all.
export const rows = [
  ...['write-at', 'read-at', 'write-at-all'].map((name) => ({ name: `${name}-64-bytes`, ...small })),
  ...['write-at-all', 'read-at-all', 'iwrite-at', 'write-columns'].map((name) => ({ name, ...large })),
  ...['npy-save', 'npy-load', 'npy-load-big-endian', 'npy-load-fortran'].map((name) => ({ name, ...large })),
];
