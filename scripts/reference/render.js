// Writes the API as Markdown: an index, and a page for each layer.
import { commentWithKind } from './rules.js';

const NOTICE = '<!-- Generated from the TSDoc in lib/ by `npm run reference`. -->';

/** The page of each folder of lib/, in the order of the index. Any other folder belongs to the first. */
const LAYERS = {
  runtime: 'Runtime and requests',
  comm: 'Communicators',
  datatype: 'Datatypes',
  window: 'Windows',
  file: 'Files',
  pgas: 'PGAS',
  distributed: 'Distributed objects',
  pool: 'Task pool',
};

const INTRODUCTION = `Everything that \`mpi4node\` exports. The [guides](../../README.md#documentation) show how the calls work together.

Every rank of the communicator makes a _collective_ call, and all make them in the same order. One rank can make any other call
alone: a _local_ one involves no other rank, and a _one-sided_ one needs no matching call.`;

function layerOf({ source }) {
  const folder = source.split('/')[1];
  return folder in LAYERS ? folder : 'runtime';
}

function code(text) {
  if (!text.includes('`')) return `\`${text}\``;
  return text.endsWith('`') ? `\`\` ${text} \`\`` : `\`\`${text}\`\``;
}

const isType = ({ signatures }) => /^(type|interface) /.test(signatures[0]);
const byName = (a, b) => a.name.localeCompare(b.name, 'en');

/** GitHub numbers the anchors of names that differ only in case. */
function linkTo(name, entries, from) {
  const entry = entries.find((other) => other.exported && other.name === name);
  const twins = exportsOf(layerOf(entry), entries).filter(
    (other) => other.name.toLowerCase() === name.toLowerCase(),
  );
  const suffix = twins.indexOf(entry) > 0 ? `-${twins.indexOf(entry)}` : '';
  const page = layerOf(entry) === from ? '' : `${layerOf(entry)}.md`;
  return `[${code(name)}](${page}#${name.toLowerCase()}${suffix})`;
}

/** What a program can call comes before the types that only describe it. */
function exportsOf(layer, entries) {
  const isPlainType = (entry) => isType(entry) && !entry.members?.some(({ callable }) => callable);
  return entries
    .filter((entry) => entry.exported && layerOf(entry) === layer)
    .sort((a, b) => isPlainType(a) - isPlainType(b) || byName(a, b));
}

function listItem(signatures, comment) {
  return `- ${[...signatures.map(code), comment.replaceAll('\n\n', ' ')].filter(Boolean).join('\\\n  ')}`;
}

function section(entry, entries) {
  const { name, signatures, comment, bases = [], members = [] } = entry;
  const links = bases.map((base) => linkTo(base, entries, layerOf(entry)));
  return [
    `## ${name}`,
    signatures.map(code).join('\\\n') +
      (links.length > 0 ? `, with the members of ${links.join(' and ')}` : ''),
    comment,
    members.map((member) => listItem(member.signatures, commentWithKind(member, entry))).join('\n'),
  ];
}

function supportingTypes(layer, entries) {
  const items = entries
    .filter((entry) => !entry.exported && layerOf(entry) === layer)
    .sort(byName)
    .map(({ signatures, members, comment }) => {
      const body = members?.flatMap((member) => member.signatures).join('; ');
      return listItem(members ? [`${signatures[0]} { ${body} }`] : signatures, comment);
    });
  return items.length > 0 ? ['## Types that are not exported', items.join('\n')] : [];
}

const page = (title, parts) => `${[NOTICE, `# ${title}`, ...parts].filter(Boolean).join('\n\n')}\n`;

/** The text of each file of docs/api, by its name. */
export function render(entries) {
  const files = {};
  const index = [INTRODUCTION];
  for (const [layer, title] of Object.entries(LAYERS)) {
    const exports = exportsOf(layer, entries);
    const links = (from) => exports.map(({ name }) => linkTo(name, entries, from)).join(',\n');
    index.push(`## [${title}](${layer}.md)`, links());
    files[`${layer}.md`] = page(`API: ${title}`, [
      ...exports.flatMap((entry) => section(entry, entries)),
      ...supportingTypes(layer, entries),
    ]);
  }
  return { ...files, 'README.md': page('API reference', index) };
}
