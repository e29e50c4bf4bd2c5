import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Abi } from '../binding/loader/addons.js';
import { KNOWN_PREFIXES } from '../binding/loader/library.js';
import { onPath } from '../binding/loader/system.js';

/** How to compile against one MPI. */
export interface Headers {
  abi: Abi;
  mpicc: string;
  /** Its -I and -D flags. */
  flags: string[];
}

/** Asks a compiler wrapper where its mpi.h is, and reads the ABI from that. */
function headersOf(mpicc: string): Headers | undefined {
  const shown = spawnSync(mpicc, ['-show'], { encoding: 'utf8' }).stdout ?? '';
  const flags = shown.split(/\s+/).filter((flag) => /^-[ID]./.test(flag));
  // A wrapper leaves out an -I that the compiler has anyway, as where MPI's prefix is /usr.
  if (/\s-lmpi/.test(shown) && !flags.some((flag) => flag.startsWith('-I'))) {
    const [path = mpicc] = mpicc.includes('/') ? [resolve(mpicc)] : onPath(mpicc);
    flags.push(`-I${join(dirname(dirname(path)), 'include')}`);
  }
  const header = flags
    .filter((flag) => flag.startsWith('-I'))
    .map((flag) => join(flag.slice(2), 'mpi.h'))
    .find((path) => existsSync(path));
  if (!header) return undefined;
  const text = readFileSync(header, 'latin1');
  if (flags.includes('-DMPI_ABI')) return { abi: 'standard', mpicc, flags };
  if (/#\s*define\s+OPEN_MPI\b/.test(text)) return { abi: 'openmpi', mpicc, flags };
  if (/#\s*define\s+MPICH(_NAME)?\b/.test(text)) return { abi: 'mpich', mpicc, flags };
  return /#\s*define\s+MPI_ABI_VERSION\b/.test(text) ? { abi: 'standard', mpicc, flags } : undefined;
}

function wrappersOnMachine(): string[] {
  const { MPICC, MPI4NODE_LIBMPI } = process.env;
  const names = ['mpicc', 'mpicc.openmpi', 'mpicc.mpich', 'mpicc_abi'];
  const inPrefix = (prefix: string) => names.map((name) => join(prefix, 'bin', name));
  return [
    ...(MPICC ? [MPICC] : []),
    ...(MPI4NODE_LIBMPI ? inPrefix(dirname(dirname(MPI4NODE_LIBMPI))) : []),
    ...onPath(...names),
    ...KNOWN_PREFIXES.flatMap(inPrefix),
  ];
}

/** The first headers of each ABI, from the named wrappers or else from all that the machine has. */
export function findHeaders(named: string[] = []): Headers[] {
  const found = new Map<Abi, Headers>();
  for (const mpicc of named.length > 0 ? named : wrappersOnMachine()) {
    const headers = headersOf(mpicc);
    if (!headers && named.length > 0) {
      throw new Error(
        `Expected an MPI compiler wrapper for --mpicc, but \`${mpicc} -show\` names no usable mpi.h.`,
      );
    }
    if (headers && !found.has(headers.abi)) found.set(headers.abi, headers);
  }
  return [...found.values()];
}
