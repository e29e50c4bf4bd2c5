import { bind, type LoadedLibrary } from '../binding/addon.js';
import { environment } from '../binding/environment.js';
import { assertRunning } from './state.js';

/** The MPI library that this process uses. */
export interface LibraryInfo extends LoadedLibrary {
  /** `'Open MPI'`, `'MPICH'`, or what another library calls itself. */
  vendor: string;
  /** The library's release, such as `'4.1.4'`. */
  version: string;
  /** The version of the MPI standard that it implements, such as `'3.1'`. */
  standard: string;
}

let info: LibraryInfo | undefined;

/** Describes the MPI library, and loads it if need be. Works before `init()`. Not collective. */
export function library(): LibraryInfo {
  if (!info) {
    const loaded = bind();
    const [, vendor, version] = /^(.*?)\s*(?:v|version\s*:?\s*)?(\d+(?:\.\w+)+|$)/im.exec(
      environment.libraryVersion(),
    ) as RegExpExecArray;
    info = { vendor, version, ...loaded, standard: environment.standardVersion() };
  }
  return { ...info };
}

/** Whether the library is MPICH 4, which needs several workarounds. @internal */
export function isMpich4(): boolean {
  const { vendor, version } = library();
  return vendor === 'MPICH' && version.startsWith('4.');
}

/** Seconds since a fixed moment in this rank's past. Not collective. */
export function wtime(): number {
  assertRunning();
  return environment.wtime();
}

/** The name of the host that this rank runs on. Not collective. */
export function processorName(): string {
  assertRunning();
  return environment.processorName();
}
