const bundle = (name, input) => ({
  input: { [name]: input },
  platform: 'node',
  external: /^[^./]/,
  output: { dir: 'dist', format: 'esm' },
});

/** An `import` of one of Node's modules loads all that its lazy exports need, which takes milliseconds. */
function asRequire({ specifiers, source }) {
  const names = specifiers.map(({ imported, local }) => `${imported.name}: ${local.name}`);
  return `const { ${names.join(', ')} } = builtIn(${source.raw});`;
}

// V8 takes a module's functions, classes and exports for variables that may change, and looks each up on every use.
// Inside a function it sees that they never do, and folds them into hot calls.
const insideFunction = {
  name: 'inside-function',
  renderChunk(code, { exports }) {
    const { body } = this.parse(code);
    const imports = body.filter(({ type }) => type === 'ImportDeclaration');
    const list = body.at(-1);
    const fields = list.specifiers.map(({ local, exported }) => `${exported.name}: ${local.name}`);
    return `import { createRequire as requireFrom } from 'node:module';
      export const { ${exports.join(', ')} } = (function (builtIn) {
        ${imports.map(asRequire).join('\n')}
        ${code.slice(imports.at(-1).end, list.start)}
        return { ${fields.join(', ')} };
      })(requireFrom(import.meta.url));`;
  },
};

// One file loads faster than a hundred, and one of plain ASCII without comments faster still.
const library = {
  ...bundle('index', 'lib/index.ts'),
  plugins: [insideFunction],
  output: {
    dir: 'dist',
    format: 'esm',
    comments: false,
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
  },
};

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
