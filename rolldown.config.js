// One file loads faster than a hundred, and V8 folds its top-level constants into hot calls.
export default {
  input: { index: 'lib/index.ts' },
  platform: 'node',
  external: /^[^./]/,
  output: { dir: 'dist', format: 'esm' },
};
