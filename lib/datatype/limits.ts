// The limits of a datatype, which keep recursion and memory bounded here and in MPI.
import { outOfRange } from '../runtime/arguments.js';
import type { Contents } from './contents.js';
import { type Layout, perLayout, type Sequence } from './layout/layout.js';

/** The levels of a layout, and the builders between a record and its numbers. */
export const MAX_DEPTH = 256;
/** The axes of a subarray or darray. */
export const MAX_AXES = 64;
/** The blocks that a type lists one by one. MPI stores each, however many of them share a type here. */
export const MAX_BLOCKS = 2 ** 24;
/** The fields of a record, with those of nested records. Its accessors have code for each. */
export const MAX_FIELDS = 2 ** 13;
/** An array field that is read as one value. V8 ends the process when an Array outgrows its own limit. */
export const MAX_VALUE_BYTES = 2 ** 26;
/** The interleaved blocks that are sorted to learn whether two overlap. */
export const MAX_INTERLEAVED = 2 ** 26;

/** How many builders lie between the type of `contents` and its numbers. */
export function depthOf(contents: Contents): number {
  if (contents.combiner === 'named') return 0;
  if ('type' in contents) return contents.type.depth + 1;
  const parts =
    'members' in contents ? contents.members.map(({ type }) => type) : Object.values(contents.fields);
  return 1 + parts.reduce((depth, part) => Math.max(depth, part.depth), 0);
}

/** A layout's levels, and its runs of numbers: a repeated child's count once, a listed child's each time. */
export interface Bulk {
  readonly levels: number;
  readonly blocks: number;
}

const ONE_RUN: Bulk = { levels: 0, blocks: 1 };

const bulkOfSequence = perLayout((layout): Bulk => {
  let [levels, blocks] = [0, 0];
  for (const child of (layout as Sequence).children) {
    const bulk = bulkOf(child);
    levels = Math.max(levels, bulk.levels);
    blocks += bulk.blocks;
  }
  return { levels: levels + 1, blocks };
});

/** How large the description of `layout` is. */
export function bulkOf(layout: Layout): Bulk {
  if (layout.kind !== 'repeat') return layout.kind === 'run' ? ONE_RUN : bulkOfSequence(layout);
  const { levels, blocks } = bulkOf(layout.child);
  return { levels: levels + 1, blocks };
}

/** Returns `count`, which is `name`, unless it is past `limit`. */
export function checkLimit(count: number, name: string, limit: number): number {
  if (count <= limit) return count;
  throw outOfRange(name, `at most ${limit}`, count);
}
