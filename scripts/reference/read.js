// Reads the public API from the built declarations, through TypeScript's own checker.
import { join, relative } from 'node:path';
import { SyntaxKind } from 'typescript/ast';
import { API, SymbolFlags } from 'typescript/sync';
import { ROOT } from '../setup/command.js';

const TYPES = join(ROOT, 'dist/types');
const CALLABLE = [SyntaxKind.FunctionDeclaration, SyntaxKind.MethodDeclaration, SyntaxKind.MethodSignature];
const COMMENT = /\/\*\*.*?\*\//gs;

const oneLine = (text) => text.replace(/\s+/g, ' ').trim();
const fileOf = (node) => relative(TYPES, node.getSourceFile().fileName);
const isOurs = (node) => !fileOf(node).startsWith('..');
const nodesOf = (symbol) => symbol.declarations.map((handle) => handle.resolve());
const isHidden = (node) => /^(private|protected|#)/.test(node.getText());

/** The TSDoc before a declaration, with each paragraph on one line. */
function commentOf(node) {
  const owner = node.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : node;
  const leading = owner.getFullText().slice(0, -owner.getText().length);
  const text = leading.match(COMMENT)?.at(-1).slice(3, -2) ?? '';
  return text
    .replace(/^ *\* ?/gm, '')
    .split('\n\n')
    .map(oneLine)
    .join('\n\n')
    .trim();
}

function signatureOf(node) {
  return oneLine(node.getText().replace(COMMENT, ''))
    .replace(/^(export )?(declare )?(abstract )?(function )?/, '')
    .replace(/import\("[^"]+"\)\.|<ArrayBufferLike>|;(?= }|$)/g, '')
    .replace(/^get (\S+)\(\)/, '$1');
}

/** One name, with all its overloads. A setter adds nothing to its getter but that the property can be written. */
function describe(name, nodes) {
  const shown = nodes.filter(({ kind }) => kind !== SyntaxKind.SetAccessor);
  const readOnly = nodes.length === 1 && nodes[0].kind === SyntaxKind.GetAccessor;
  return {
    name,
    source: `lib/${fileOf(nodes[0]).replace(/\.d\.ts$/, '.ts')}`,
    signatures: shown.map((node) => (readOnly ? 'readonly ' : '') + signatureOf(node)),
    comment: [...new Set(nodes.map(commentOf).filter(Boolean))].join(' '),
    callable: CALLABLE.includes(nodes[0].kind) && !/Options$/.test(nodes[0].parent.name?.getText()),
  };
}

class Reader {
  /** The types that public signatures name but the package does not export. */
  supporting = new Set();

  constructor(checker, entry) {
    this.checker = checker;
    const exports = checker.getExportsOfModule(checker.getSymbolAtLocation(entry));
    this.exported = new Set(exports.map((symbol) => this.resolve(symbol)));
  }

  resolve(symbol) {
    const target = symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
    if (this.checker.isUnknownSymbol(target))
      throw new Error(`The public types name ${symbol.name}, which is internal`);
    return target;
  }

  noteTypes(node) {
    if (node.kind === SyntaxKind.TypeReference) {
      const symbol = this.resolve(this.checker.getSymbolAtLocation(node.typeName));
      const named = symbol.flags & (SymbolFlags.TypeAlias | SymbolFlags.Interface);
      if (named && !this.exported.has(symbol) && nodesOf(symbol).every(isOurs)) this.supporting.add(symbol);
    }
    node.forEachChild((child) => void this.noteTypes(child));
  }

  /** The nearest exported ancestors of a class or interface. Those between them are not public names. */
  exportedBases(symbol) {
    const bases = this.checker.getBaseTypes(this.checker.getDeclaredTypeOfSymbol(symbol));
    return bases
      .map((base) => base.getSymbol())
      .filter((base) => base?.flags & (SymbolFlags.Class | SymbolFlags.Interface))
      .flatMap((base) => (this.exported.has(base) ? [base] : this.exportedBases(base)));
  }

  membersOf(symbol) {
    const types = [this.checker.getDeclaredTypeOfSymbol(symbol)];
    if (symbol.flags & SymbolFlags.Class) types.unshift(this.checker.getTypeOfSymbol(symbol));
    return types
      .flatMap((type) => this.checker.getPropertiesOfType(type))
      .map(nodesOf)
      .filter((nodes) => nodes.length > 0 && nodes.every(isOurs) && !nodes.some(isHidden));
  }

  /** A member with no comment has that of the member that it overrides. */
  memberOf(nodes) {
    const [{ name, parent }] = nodes;
    const member = describe(name?.getText() ?? 'constructor', nodes);
    if (!member.comment && name)
      member.comment = oneLine(
        this.checker.getDocumentationCommentOfSymbol(this.checker.getSymbolAtLocation(name)),
      );
    return { ...member, ownerComment: commentOf(parent) };
  }

  entryOf(symbol) {
    const nodes = nodesOf(symbol);
    const entry = { ...describe(symbol.name, nodes), exported: this.exported.has(symbol) };
    if (!(symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface))) {
      for (const node of nodes) this.noteTypes(node);
      return entry;
    }
    const bases = this.exportedBases(symbol);
    const inherited = new Set(bases.flatMap((base) => this.membersOf(base)).flat());
    const constructors = nodes[0].members.filter(
      (node) => node.kind === SyntaxKind.Constructor && !isHidden(node),
    );
    const own = this.membersOf(symbol).filter(([node]) => !inherited.has(node));
    const members = [constructors, ...own].filter(({ length }) => length > 0);
    for (const node of members.flat()) this.noteTypes(node);
    const parameters = nodes[0].typeParameters?.map(signatureOf).join(', ');
    const keyword = symbol.flags & SymbolFlags.Class ? 'class' : 'interface';
    return {
      ...entry,
      signatures: [`${keyword} ${symbol.name}${parameters ? `<${parameters}>` : ''}`],
      bases: bases.map(({ name }) => name),
      members: members.map((overloads) => this.memberOf(overloads)),
    };
  }
}

/**
 * Every export, and every other type that their signatures name, as `{name, source, signatures, comment, callable,
 * exported}`. A class or interface also has `bases`, and `members` of the same form.
 */
export function readApi() {
  const api = new API({ cwd: ROOT });
  try {
    const entry = join(TYPES, 'index.d.ts');
    const program = api.createProgram([entry], {
      types: ['node'],
      typeRoots: [join(ROOT, 'node_modules/@types')],
    });
    const reader = new Reader(program.getProject().checker, program.getSourceFile(entry));
    const entries = [...reader.exported].map((symbol) => reader.entryOf(symbol));
    for (const symbol of reader.supporting) entries.push(reader.entryOf(symbol));
    return entries;
  } finally {
    api.close();
  }
}
