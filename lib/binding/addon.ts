import { frame, SLOT_NAMES } from './frame.js';
import { loadAddon } from './loader/index.js';

/** The addon's functions, once loaded. Each file of this folder declares those of its own chapter. */
export const addon: object = {};

/** Where the MPI library in use was found. */
export interface LoadedLibrary {
  path: string;
  abi: 'openmpi' | 'mpich' | 'standard';
}

let loaded: LoadedLibrary | undefined;

/** Loads the MPI library and its addon, once. Starts nothing. */
export function bind(): LoadedLibrary {
  if (loaded) return loaded;
  const { addon: exports, path, abi } = loadAddon();
  const { slots, useFrame } = exports as { slots: string; useFrame(frame: Float64Array): void };
  if (slots.trim() !== SLOT_NAMES.join(' ')) {
    throw new Error('The mpi4node addon was built from another version. Rebuild it: npx mpi4node build');
  }
  useFrame(frame);
  // V8 treats a prototype's methods as constants, so optimized code calls straight into C++.
  Object.setPrototypeOf(addon, exports as object);
  loaded = { path, abi };
  return loaded;
}
