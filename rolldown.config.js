const bundle = (name, input) => ({
  input: { [name]: input },
  platform: 'node',
  external: /^[^./]/,
  output: { dir: 'dist', format: 'esm' },
});

// One file loads faster than a hundred, and V8 folds its top-level constants into hot calls.
const library = bundle('index', 'lib/index.ts');
const cli = bundle('cli', 'lib/cli/main.ts');

// Loaded by lib/diagnostics/index.ts when a mode is on. A chunk that imported from the library would make exports
// of those constants, which V8 does not fold, so this is a function that is given them through its `require`.
const diagnostics = {
  ...bundle('diagnostics', 'lib/diagnostics/modes.ts'),
  external: [/^node:/, /\/internals\.js$/],
  output: {
    file: 'dist/diagnostics.cjs',
    format: 'cjs',
    banner: 'module.exports = (exports, require) => {',
    footer: '};',
    strict: true,
  },
};

export default process.env.ONLY_CLI ? [cli] : [library, diagnostics, cli];
