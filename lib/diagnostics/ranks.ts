// Sets of ranks, kept short for messages and reports.

/** The first and last of some consecutive ranks. */
export type Range = [first: number, last: number];

const MOST_RANGES_SHOWN = 8;
const MOST_LINES = 40;

/** The ranks as ascending ranges. */
export function rangesOf(ranks: Iterable<number>): Range[] {
  const ranges: Range[] = [];
  for (const rank of Int32Array.from(ranks).sort()) {
    const last = ranges.at(-1);
    if (last !== undefined && rank <= last[1] + 1) last[1] = rank;
    else ranges.push([rank, rank]);
  }
  return ranges;
}

/** Undoes `rangesOf`. */
export function* ranksIn(ranges: readonly Range[]): Iterable<number> {
  for (const [first, last] of ranges) for (let rank = first; rank <= last; rank++) yield rank;
}

/** Such as "rank 3" or "ranks 0-2, 5". */
export function nameRanks(ranks: Iterable<number>): string {
  const ranges = rangesOf(ranks);
  const shown = ranges
    .slice(0, MOST_RANGES_SHOWN)
    .map(([first, last]) => (first === last ? first : `${first}-${last}`));
  const more = [...ranksIn(ranges.slice(MOST_RANGES_SHOWN))].length;
  const isOne = ranges.length === 1 && ranges[0][0] === ranges[0][1];
  return `${isOne ? 'rank' : 'ranks'} ${shown.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

/** Collects what ranks have to say, and gives those that say the same one line. */
export class RankLines {
  private readonly ranks = new Map<string, number[]>();

  add(rank: number, text: string): void {
    if (this.ranks.get(text)?.push(rank) === undefined) this.ranks.set(text, [rank]);
  }

  /** Indented lines, in the order of their lowest ranks. */
  toString(): string {
    const groups = [...this.ranks].sort((a, b) => rangesOf(a[1])[0][0] - rangesOf(b[1])[0][0]);
    const lines = groups.slice(0, MOST_LINES).map(([text, ranks]) => `  ${nameRanks(ranks)}: ${text}`);
    if (groups.length > MOST_LINES) lines.push(`  and ${groups.length - MOST_LINES} more such lines`);
    return lines.join('\n');
  }
}
