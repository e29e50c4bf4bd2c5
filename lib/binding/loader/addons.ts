import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadError, messageOf } from './load-error.js';

/** The binary interfaces that an MPI library can have. Each has its own addon. */
export const ABIS = ['openmpi', 'mpich', 'standard'] as const;
export type Abi = (typeof ABIS)[number];

/** An MPI library that the probe has opened. */
export interface OpenLibrary {
  abi: Abi;
  path: string;
  /** The text of `MPI_Get_library_version`. */
  version: string;
  /** Whether it is linked with PMIx, which Open MPI's launchers speak. */
  pmix: boolean;
}

/** The addon in native/probe. */
export interface Probe {
  open(path: string): OpenLibrary;
  setenv(name: string, value: string): void;
  isSocket(descriptor: number): boolean;
  cores(pid: number): number;
  keepHeapPageFree(): boolean;
  wrapUcx(yields: boolean): void;
}

/** The folder of package.json. This code runs from a bundle in dist/. */
export function packageRoot(): string {
  return fileURLToPath(new URL('..', import.meta.url));
}

/** Where node-gyp-build looks for one addon: a local build in build/Release first, then prebuilds/. */
export function addonRoot(target: Abi | 'probe'): string {
  return join(packageRoot(), 'dist', 'native', target);
}

/** Loads the addon of one ABI, whose library must be open, or the probe. */
export function requireAddon(target: Abi | 'probe'): unknown {
  const load: (root: string) => unknown = createRequire(import.meta.url)('node-gyp-build');
  try {
    return load(addonRoot(target));
  } catch (error) {
    throw loadError(
      'ERR_MPI_NO_ADDON',
      `mpi4node has no working "${target}" addon for ${process.platform}-${process.arch}.`,
      [`${addonRoot(target)}: ${messageOf(error)}`],
      ["Run `npx mpi4node build`. It needs a C++17 compiler, CMake and your MPI's mpicc."],
    );
  }
}

/** Loads the probe. Later calls give the same object. */
export function loadProbe(): Probe {
  return requireAddon('probe') as Probe;
}
