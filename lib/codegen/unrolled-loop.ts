/**
 * Source that runs `each` with `at` from `begin` up to `end`, `lanes` copies to a turn. With `isSmall`, `end` must
 * be below 2^30, and a mask tells V8 that no index can overflow.
 */
export function unrolledLoop(lanes: number, each: (lane: number) => string, isSmall = true): string {
  const turn = (lane: number) =>
    `{ const at = ${isSmall ? '(i & 0x3fffffff)' : 'i'} + ${lane}; ${each(lane)} }`;
  const turns = Array.from({ length: lanes }, (_, lane) => turn(lane)).join('\n');
  return `let i = begin;
    ${lanes > 1 ? `for (const lastTurn = end - ${lanes}${isSmall ? ' | 0' : ''}; i <= lastTurn; i += ${lanes}) { ${turns} }` : ''}
    for (; i < end; i++) ${turn(0)}`;
}
