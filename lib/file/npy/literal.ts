/** A Python literal. Tuples and lists are both arrays. */
export type Literal = string | number | boolean | null | Literal[] | Map<Literal, Literal>;

/** A quote that is never closed takes all the rest, or each later quote would scan it again. */
const TOKEN = /\s*(?:u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|['"][\s\S]*|-?\w+|\S)/gy;
const ESCAPE = /\\(x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}|.)/g;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
const WORDS = new Map([
  ['True', true],
  ['False', false],
  ['None', null],
]);
const CLOSERS = new Map(['()', '[]', '{}'].map(([opener, closer]) => [opener, closer]));
const MAX_DEPTH = 64;

const unescaped = (text: string): string =>
  text.replace(ESCAPE, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPED[code] ?? code),
  );

/** Reads the literals that a `.npy` header may hold. Throws a SyntaxError for anything else. */
export function parseLiteral(text: string): Literal {
  const tokens = (text.match(TOKEN) ?? []).map((token) => token.trimStart());
  let next = 0;
  const unexpected = (token?: string) =>
    new SyntaxError(
      token === undefined ? 'it ends early' : `it has an unexpected ${JSON.stringify(token.slice(0, 20))}`,
    );
  const accept = (token: string): boolean => tokens[next] === token && ++next > 0;
  const expect = (token: string): void => {
    if (!accept(token)) throw unexpected(tokens[next]);
  };

  function value(depth: number): Literal {
    const token = tokens[next++];
    if (token === undefined) throw unexpected(token);
    if (depth > MAX_DEPTH) throw new SyntaxError(`it nests brackets more than ${MAX_DEPTH} deep`);
    const word = WORDS.get(token);
    if (word !== undefined) return word;
    // Python 2 wrote an L after long integers.
    if (/^-?\d+L?$/.test(token)) return Number.parseInt(token, 10);
    const quoted = /^u?['"](.*)['"]$/s.exec(token);
    if (quoted) return unescaped(quoted[1]);
    const closer = CLOSERS.get(token);
    if (closer === undefined) throw unexpected(token);
    const items: Literal[] = [];
    const entries = new Map<Literal, Literal>();
    while (!accept(closer)) {
      const item = value(depth + 1);
      if (closer === '}') {
        expect(':');
        entries.set(item, value(depth + 1));
      } else items.push(item);
      if (tokens[next] !== closer) expect(',');
    }
    return closer === '}' ? entries : items;
  }

  const literal = value(0);
  if (next < tokens.length) throw unexpected(tokens[next]);
  return literal;
}
