// Moves tiles from worker to worker. Sums and replicas go along a tree, so that no rank deals with all the others' data.
import type { Course } from './course.js';
import type { Crew } from './crew.js';
import type { Block } from './depot.js';
import { areaOf, type Reduction, type TileRange } from './range.js';

/** How many tiles one rank combines, or hands out, in one round. */
export const FAN = 4;

/** A worker's memory, and the range of the matrix that it holds. */
export interface Held {
  readonly allocation: { readonly block: Block };
  readonly range: TileRange;
}

export const blocksOf = (tiles: readonly Held[]): Block[] => [
  ...new Set(tiles.map(({ allocation }) => allocation.block)),
];

/** Has the worker of each of `targets` fill it from `sourcesOf` it, which tile it or are combined by `op`. */
export function fill(
  crew: Crew,
  targets: readonly Held[],
  sourcesOf: (target: Held, nth: number) => readonly Held[],
  op?: Reduction,
): Course<unknown> {
  const sources = targets.map(sourcesOf);
  return crew.exposing(blocksOf([...sources.flat(), ...targets]), (regionOf) =>
    crew.ask(
      'fetch',
      targets.map(({ range, allocation: { block } }, nth) => {
        const remotes = sources[nth].map((from) => ({
          region: regionOf(from.allocation.block),
          range: from.range,
        }));
        return [block.rank, block.id, range, remotes, op] as const;
      }),
    ),
  );
}

/** Copies the first `filled` of `replicas` to the rest. Those that have been filled serve the next round. */
export function* replicate(crew: Crew, replicas: readonly Held[], filled: number): Course {
  for (let count = filled; count < replicas.length; count *= 1 + FAN)
    yield* fill(crew, replicas.slice(count, count * (1 + FAN)), (_, nth) => [replicas[nth % count]]);
}

/** Runs `use` on at most `FAN` tiles that `op` combines, within `range`, to what it makes of `operands`. */
export function* withSubtotals(
  crew: Crew,
  operands: readonly Held[],
  range: TileRange,
  op: Reduction | undefined,
  use: (tiles: readonly Held[]) => Course<unknown>,
): Course {
  if (op === undefined || operands.length <= FAN) {
    yield* use(operands);
    return;
  }
  const subtotals = operands
    .filter((_, nth) => nth % FAN === 0)
    .map(({ allocation: { block } }) => ({
      allocation: { block: { ...block, id: crew.newId(), length: areaOf(range) } },
      range,
    }));
  try {
    yield* fill(crew, subtotals, (_, nth) => operands.slice(nth * FAN, (nth + 1) * FAN), op);
    yield* withSubtotals(crew, subtotals, range, op, use);
  } finally {
    for (const { rank, id } of blocksOf(subtotals)) crew.tell(rank, 'drop', id);
  }
}
