const bundle = (name, input) => ({
  input: { [name]: input },
  platform: 'node',
  external: /^[^./]/,
  output: { dir: 'dist', format: 'esm' },
});

// V8 takes a module's functions, classes and exports for variables that may change, and looks each up on every use.
// Inside a function it sees that they never do, and folds them into hot calls.
const insideFunction = {
  name: 'inside-function',
  renderChunk(code, { exports }) {
    const { body } = this.parse(code);
    const start = body.findLast(({ type }) => type === 'ImportDeclaration').end;
    const list = body.at(-1);
    const fields = list.specifiers.map(({ local, exported }) => `${exported.name}: ${local.name}`);
    const inside = `${code.slice(start, list.start)}return { ${fields.join(', ')} };`;
    return `${code.slice(0, start)}\nexport const { ${exports.join(', ')} } = (function () {${inside}\n})();\n`;
  },
};

// One file loads faster than a hundred.
const library = { ...bundle('index', 'lib/index.ts'), plugins: [insideFunction] };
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
