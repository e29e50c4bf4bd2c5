import { inspect } from 'node:util';
import { elementAt } from './elements.js';
import type { Region } from './layout/region.js';
import type { Store } from './store.js';

const SHOWN = 8;

/** This rank's first few elements of `region`, as text. Local. */
export function preview({ array, storage }: Store, { rank, first, count }: Region): string {
  const shown = Array.from({ length: Math.min(count, SHOWN) }, (_, nth) =>
    inspect(elementAt(array, storage.offsetOf(rank, first + nth)), { breakLength: Infinity }),
  );
  if (count > SHOWN) shown.push(`... ${count - SHOWN} more`);
  return `[${shown.join(', ')}]`;
}
