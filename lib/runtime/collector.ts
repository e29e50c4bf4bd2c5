import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** Collects the whole heap, or only the young objects. */
export type Collect = (options?: { type: 'minor' }) => void;

let collect: Collect | undefined;

const exposed = (): Collect | undefined => runInNewContext('globalThis.gc');

/** V8 gives `gc` to the contexts that are made while its flag is set, so the program's own gains no global. */
export function findCollector(): Collect {
  collect ??= exposed();
  if (collect !== undefined) return collect;
  setFlagsFromString('--expose-gc');
  collect = exposed() ?? (() => {});
  setFlagsFromString('--no-expose-gc');
  return collect;
}
