// Reads every public call from the package's type declarations, so that none can be left out.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseAst } from 'rolldown/parseAst';
import { ROOT } from '../setup/command.js';

const TYPES = join(ROOT, 'dist/types');
const INDEX = join(TYPES, 'index.d.ts');

/** The statements of each declaration file. */
const files = new Map();

function* nodesIn(node) {
  if (typeof node !== 'object' || node === null) return;
  yield node;
  for (const child of Object.values(node)) yield* nodesIn(child);
}

function statementsOf(file) {
  if (!files.has(file)) {
    const { body } = parseAst(readFileSync(file, 'utf8'), { lang: 'dts' });
    for (const node of nodesIn(body)) if (node.type === 'Identifier') node.file = file;
    files.set(file, body);
  }
  return files.get(file);
}

const sourceOf = ({ source }, file) =>
  source?.value.startsWith('.') ? join(dirname(file), source.value.replace(/js$/, 'd.ts')) : undefined;

/** What `name` means in `file`: several nodes for an overloaded function, none for a global. */
function declarationsOf(name, file) {
  return statementsOf(file).flatMap((statement) => {
    const node = statement.declaration ?? statement;
    if (node.id?.name === name) return node;
    const source = sourceOf(statement, file);
    const specifier = statement.specifiers?.find((it) => (it.exported ?? it.local).name === name);
    if (source && specifier) return declarationsOf((specifier.imported ?? specifier.local).name, source);
    return source && statement.type === 'ExportAllDeclaration' ? declarationsOf(name, source) : [];
  });
}

function exportsOf(file) {
  return statementsOf(file).flatMap((statement) => {
    if (statement.type === 'ExportAllDeclaration') return exportsOf(sourceOf(statement, file));
    if (statement.type !== 'ExportNamedDeclaration') return [];
    return statement.declaration?.id?.name ?? statement.specifiers.map(({ exported }) => exported.name);
  });
}

/** The declaration that an identifier names. */
export const declarationOf = (id) => (id?.file ? declarationsOf(id.name, id.file)[0] : undefined);

export const annotationOf = (node) => node.typeAnnotation?.typeAnnotation;
export const nameOf = (parameter) => parameter.name ?? parameter.argument?.name ?? 'options';

/** A key such as `[brand]` only tells types apart, and is not there at run time. */
const isBrand = ({ key, computed }) => computed && key.type === 'Identifier';
const isPublic = (member) =>
  member.key && member.key.type !== 'PrivateIdentifier' && !member.accessibility && !isBrand(member);

/** The members of a class or an interface with those it inherits, each with the declaration that it is in. */
function membersOf(node) {
  if (!node?.body?.body) return [];
  const own = node.body.body.filter(isPublic).map((member) => ({ member, home: node }));
  const parent = node.superClass ?? node.extends?.[0]?.expression;
  const inherited = membersOf(declarationOf(parent)).filter(
    ({ member }) => member.kind !== 'constructor' && !own.some((it) => keyOf(it.member) === keyOf(member)),
  );
  return [...own, ...inherited];
}

const keyOf = ({ key, computed }) => (computed ? Symbol[key.property.name] : key.name);

/** Interfaces that describe what users pass in, not what the library hands out. */
const isInput = ({ id }) => /Options?$|^ElementType$/.test(id.name);
const hasCalls = (node) => membersOf(node).some(({ member }) => /Method/.test(member.type));

/** Every class or interface with methods that an export leads to. */
function reachableOwners() {
  const seen = new Set(exportsOf(INDEX).flatMap((name) => declarationsOf(name, INDEX)));
  for (const node of seen) {
    const parts = node.body?.body ? membersOf(node).map(({ member }) => member) : node;
    for (const { typeName } of nodesIn(parts)) seen.add(declarationOf(typeName) ?? node);
  }
  return [...seen].filter((node) => !node.abstract && hasCalls(node) && !isInput(node));
}

/**
 * Every public call, as `{name, owner, key, kind, signatures}`. `kind` is 'function', 'constructor', 'static',
 * 'method', 'get' or 'set'. `mpi` is the package's exports.
 */
export function findTargets(mpi) {
  const targets = new Map();
  const add = (owner, key, kind, signature, home) => {
    const name = `${owner ? `${owner}.` : ''}${key.description ?? key}${kind === 'set' ? '=' : ''}`;
    if (!targets.has(name)) targets.set(name, { name, owner, key, kind, signatures: [] });
    const generics = [home, signature].flatMap((node) => node.typeParameters?.params ?? []);
    targets.get(name).signatures.push({ parameters: signature.params ?? [], generics });
  };
  for (const [owner, namespace] of [
    ['', mpi],
    ['types', mpi.types],
  ]) {
    for (const [key, value] of Object.entries(namespace)) {
      if (typeof value !== 'function') continue;
      const file = owner ? join(TYPES, 'datatype/types.d.ts') : INDEX;
      for (const node of declarationsOf(key, file)) if (node.params) add(owner, key, 'function', node, node);
    }
  }
  for (const node of reachableOwners()) {
    for (const { member, home } of membersOf(node)) {
      if (member.kind === 'constructor' && !(node.id.name in mpi)) continue;
      const kind = member.static ? 'static' : (member.kind ?? 'get');
      if (member.static && !(node.id.name in mpi)) continue;
      add(node.id.name, keyOf(member), kind, member.value ?? member, home);
    }
  }
  return [...targets.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
