// Puts a layer between the library and the addon, as PMPI does in C. The addon's functions are the prototype of
// `addon`, and a layer shadows them, so that nothing is tested on any call while there is no layer.
import { addon } from './addon.js';
import { DECODERS, type Layer } from './native-calls.js';
import { forgetType } from './type-summary.js';

type Native = (...args: unknown[]) => unknown;

/** Stands in for a function that takes ordinary arguments. `run` makes the call. */
// biome-ignore lint/suspicious/noExplicitAny: each function has its own parameters and result
export type Around = (args: any[], run: () => any) => unknown;

function shadow(name: string, make: (inner: Native) => Native): () => void {
  const functions = addon as Record<string, Native>;
  const inner = functions[name];
  if (typeof inner !== 'function') throw new Error(`The addon has no function ${name} to intercept`);
  const outer = make(inner);
  let attached = true;
  const own: Native = (...args) => (attached ? outer(...args) : inner(...args));
  functions[name] = own;
  return () => {
    attached = false;
    if (functions[name] === own) functions[name] = inner;
  };
}

let watchesTypes = false;

/** Whether there has been a layer. It sees only what goes through the addon. */
export const isIntercepted = (): boolean => watchesTypes;

/** Ids are used again, so a summary must go when its id gets a new type. */
function watchTypes(): void {
  watchesTypes = true;
  const renew: Around = (_, run) => {
    const id = run();
    forgetType(id);
    return id;
  };
  intercept({}, { typeCommitResized: renew, typeDup: renew });
}

/**
 * Sends the calls that go through the frame to `layer`, and others to `plain`, by their name in the addon.
 * The last layer added is the outermost. Returns a function that takes the layer away.
 */
export function intercept(layer: Layer, plain: Record<string, Around> = {}): () => void {
  if (!watchesTypes) watchTypes();
  const undo = Object.entries(plain).map(([name, around]) =>
    shadow(
      name,
      (inner) =>
        (...args) =>
          around(args, () => inner(...args)),
    ),
  );
  for (const [name, decode] of Object.entries(DECODERS)) {
    const handle = layer[name as keyof Layer] as ((call: unknown) => void) | undefined;
    if (handle === undefined) continue;
    undo.push(
      shadow(
        name,
        (inner) =>
          (...args) =>
            handle.call(layer, decode(inner, args)),
      ),
    );
  }
  return () => {
    for (const step of undo) step();
  };
}
