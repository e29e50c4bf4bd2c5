const bundle = (name, input) => ({
  input: { [name]: input },
  platform: 'node',
  external: /^[^./]/,
  output: { dir: 'dist', format: 'esm' },
});

// One file loads faster than a hundred, and V8 folds its top-level constants into hot calls.
const library = bundle('index', 'lib/index.ts');
const cli = bundle('cli', 'lib/cli/main.ts');

export default process.env.ONLY_CLI ? [cli] : [library, cli];
