// Turns a page's blocks into the files to write and the steps to run, by the rules in docs/testing.md.

const EXTENSIONS = { js: 'mjs', ts: 'mts', python: 'py' };
const NAMED = /^(?:\/\/|#) ([\w-]+\.(?:[cm]?[jt]s|py))\n/;

/** The commands of a console block, each with the lines shown under it. */
function commandsOf(code) {
  const [before, ...commands] = code.split(/^\$ /m);
  if (before !== '' || commands.length === 0) return undefined;
  return commands.map((text) => {
    const [command, ...shown] = text.trimEnd().split('\n');
    return { command, shown };
  });
}

/**
 * Returns `{files, steps}`. A file is `{name, blocks}`. A step has the `line` and `note` of its block, and either
 * a `command` with perhaps the lines `shown`, a reason why it is `notRun`, or the `problem` that keeps it from running.
 */
export function planPage(blocks) {
  const files = [];
  const steps = [];
  let program;
  for (const block of blocks) {
    const { language, code, line, note } = block;
    const step = (fields) => steps.push({ line, note, ...fields });
    const name = NAMED.exec(code)?.[1];
    if (language === 'text') continue;
    if (note.startsWith('not run: ') && language !== 'js' && language !== 'ts') {
      step({ notRun: note.slice('not run: '.length) });
    } else if (language === 'console') {
      const commands = commandsOf(code);
      if (commands) commands.forEach(step);
      else step({ problem: 'A console block starts with "$ COMMAND"' });
    } else if (!(language in EXTENSIONS)) {
      step({
        problem: 'Make this a js, ts, console or text block, or put <!-- not run: REASON --> before it',
      });
    } else if (name) {
      if (files.some((file) => file.name === name)) step({ problem: `The page has two files named ${name}` });
      if (!blocks.some((other) => other !== block && other.code.includes(name)))
        step({ problem: `No block runs ${name}` });
      files.push({ name, blocks: [block] });
    } else if (/^import /m.test(code)) {
      program = { name: `line-${line}.${EXTENSIONS[language]}`, blocks: [block] };
      files.push(program);
      // The type check leaves JavaScript beside each TypeScript file.
      step({
        command: `mpiexec -n 2 ${language === 'python' ? 'python' : 'node'} ${program.name.replace(/mts$/, 'mjs')}`,
      });
    } else if (program?.blocks[0].language === language) {
      program.blocks.push(block);
    } else {
      step({ problem: 'This block imports nothing and continues no program' });
    }
  }
  return { files, steps };
}

/** Each block opens a scope inside the one before, so that it can use earlier names or declare them again. */
export function sourceOf({ blocks }) {
  return blocks.map(({ code }) => code).join(';{\n') + '}'.repeat(blocks.length - 1);
}

const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

/**
 * Whether `output` has the lines `shown` and no others, in any order, since ranks print in any.
 * A `…` stands for any text in a line, and a line of only that for any further lines.
 */
export function outputMatches(output, shown) {
  const filled = (lines) => lines.map((line) => line.trim()).filter(Boolean);
  const left = filled(output.split('\n'));
  const wanted = filled(shown).filter((line) => line !== '…');
  for (const line of wanted) {
    const pattern = new RegExp(`^${line.split('…').map(escaped).join('.*')}$`);
    const index = left.findIndex((printed) => pattern.test(printed));
    if (index < 0) return false;
    left.splice(index, 1);
  }
  return left.length === 0 || wanted.length < filled(shown).length;
}
