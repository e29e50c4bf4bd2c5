// Reads the project's Markdown pages: their code blocks, links and anchors.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/setup/command.js';

const BLOCK =
  /^<!-- setup\n(?<hidden>.*?)^-->$|^(?:<!-- (?<note>[^\n]*) -->\n+)?(?<indent> *)(?<fence>```+|~~~+)(?<language>[^\n]*)\n(?<code>.*?)^ *\k<fence>$/gms;

/** The paths of all pages, from the project's root. */
export const pages = () =>
  ['README.md', ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((path) => `docs/${path}`)]
    .filter((path) => path.endsWith('.md'))
    .sort();

export const readPage = (page) => readFileSync(join(ROOT, page), 'utf8');

/** Each fenced block and hidden set-up as `{language, code, line, note}`. The note is a comment just before it. */
export function blocksOf(text) {
  return [...text.matchAll(BLOCK)].map(({ groups, index }) => ({
    language: groups.hidden === undefined ? groups.language : 'js',
    code: groups.hidden ?? groups.code.replace(new RegExp(`^${groups.indent}`, 'gm'), ''),
    line: text.slice(0, index).split('\n').length,
    note: groups.note ?? '',
  }));
}

/** The targets of the links and images. */
export function linksOf(text) {
  const prose = text.replace(BLOCK, '').replace(/`[^`\n]*`/g, 'code');
  return [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
}

/** The anchors that GitHub gives the headings. */
export function anchorsOf(text) {
  const anchors = new Set();
  for (const [, heading] of text.replace(BLOCK, '').matchAll(/^#+ (.*)/gm)) {
    const slug = heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let n = 1; anchors.has(anchor); n++) anchor = `${slug}-${n}`;
    anchors.add(anchor);
  }
  return anchors;
}
