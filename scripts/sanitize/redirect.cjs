// Preloaded in sanitized processes: loads the sanitized addons in place of this checkout's own.
const { join, relative, sep } = require('node:path');

const root = join(__dirname, '../..');
const { dlopen } = process;

process.dlopen = (module, path, ...flags) => {
  const [target] = relative(join(root, 'dist/native'), path).split(sep);
  const chosen = target === '..' ? path : join(root, 'build/sanitized', `${target}.node`);
  return dlopen.call(process, module, chosen, ...flags);
};
