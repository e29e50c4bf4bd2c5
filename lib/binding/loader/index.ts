import { type Abi, loadProbe, type OpenLibrary, requireAddon } from './addons.js';
import {
  markRankProcess,
  refuseChildOfRank,
  refuseClearedEnvironment,
  refuseLostPmiSocket,
  refuseMpichWithoutPmix,
  refuseWorkerThread,
  wrongLauncher,
} from './checks.js';
import { detectLauncher, type Launcher } from './launcher.js';
import { openLibrary } from './library.js';
import { configureBeforeInit, configureBeforeOpen } from './settings.js';

export type { Abi };

let launcher: Launcher | undefined;
let library: OpenLibrary | undefined;

/**
 * Opens the MPI library that fits this process and loads the addon for its ABI. Does not start MPI.
 * `path` is the library's file.
 */
export function loadAddon(): { addon: unknown; path: string; abi: Abi } {
  if (!library) {
    refuseWorkerThread();
    refuseChildOfRank();
    launcher = detectLauncher();
    refuseClearedEnvironment(launcher);
    const probe = loadProbe();
    refuseLostPmiSocket(probe, launcher);
    configureBeforeOpen(probe, launcher);
    library = openLibrary(probe, launcher);
    configureBeforeInit(probe, library);
  }
  refuseMpichWithoutPmix(launcher, library);
  return { addon: requireAddon(library.abi), path: library.path, abi: library.abi };
}

/** To be called right after `MPI_Init`. Throws if MPI did not join the job that the launcher started. */
export function confirmLaunch(worldSize: number): void {
  if (library && launcher?.several && worldSize === 1) throw wrongLauncher(launcher, library);
  markRankProcess();
}
