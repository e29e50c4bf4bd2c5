// Workarounds for MPI libraries. Each is an environment variable, and one that the user has set wins.
import { readdirSync } from 'node:fs';
import type { OpenLibrary, Probe } from './addons.js';
import type { Launcher } from './launcher.js';
import { attempt } from './system.js';

function setDefault(probe: Probe, name: string, value: string): void {
  if (process.env[name] !== undefined) return;
  process.env[name] = value;
  probe.setenv(name, value);
}

function hasRdmaDevice(): boolean {
  return ['infiniband', 'cxi'].some((kind) => attempt(() => readdirSync(`/sys/class/${kind}`))?.length);
}

/** Settings that libraries read as they are opened. */
export function configureBeforeOpen(probe: Probe, launcher: Launcher | undefined): void {
  // UCX takes over SIGSEGV, which V8 needs to turn an out-of-bounds WebAssembly access into an exception.
  setDefault(probe, 'UCX_ERROR_SIGNALS', '');

  // UCX tests its memory hooks by growing the C heap by a page and shrinking it again, and shrinks it even
  // when growing failed, which unmaps live data. V8 often puts its code space right behind the heap.
  if (!probe.keepHeapPageFree()) {
    setDefault(probe, 'UCX_MEM_EVENTS', 'no');
    setDefault(probe, 'UCX_MEM_MMAP_HOOK_MODE', 'none');
  }

  // MPICH 4.0's fast reductions compare unsigned integers as signed.
  setDefault(probe, 'MPIR_CVAR_ENABLE_YAKSA_REDUCTION', '0');

  // MPICH spins, so with more ranks than cores a barrier takes milliseconds. The cores are the launcher's:
  // a rank may be bound to a single one.
  const crowded =
    launcher?.family === 'mpich' &&
    Number(process.env.MPI_LOCALNRANKS) > probe.cores(launcher.process?.pid ?? process.ppid);
  if (crowded) {
    setDefault(probe, 'MPIR_CVAR_CH4_PROGRESS_THROTTLE', '1');
    setDefault(probe, 'MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT', '1');
  }
  // The wrapper also gives MPICH a progress hook, which Open MPI has of its own.
  const yields = process.env.MPIR_CVAR_CH4_PROGRESS_THROTTLE === '1';
  if (yields || launcher?.family !== 'openmpi') probe.wrapUcx(yields);
}

/** Settings that `MPI_Init` reads. */
export function configureBeforeInit(probe: Probe, library: OpenLibrary): void {
  const openMpiMajor = Number(/^Open MPI v(\d+)/.exec(library.version)?.[1]);
  if (!openMpiMajor) return;
  // Without a device, Open MPI 4's rdma component crashes in 64-bit compare-and-swap and fails across hosts.
  // Open MPI 5 needs that component, and its ucx one prints an error for every window.
  if (!hasRdmaDevice()) setDefault(probe, 'OMPI_MCA_osc', openMpiMajor < 5 ? '^ucx,rdma' : '^ucx');
  // That component's shortcut for one element takes the min and max of unsigned integers as signed.
  setDefault(probe, 'OMPI_MCA_osc_rdma_acc_use_amo', 'false');
  // The AVX ops saturate sums of 8 and 16 bits in most of an array, and wrap them in the rest.
  setDefault(probe, 'OMPI_MCA_op', '^avx');
  keepReceivesInBounds(probe, openMpiMajor);
}

/** Open MPI's single-copy transfers write the whole of a message that is too long, past the receive buffer. */
function keepReceivesInBounds(probe: Probe, openMpiMajor: number): void {
  setDefault(probe, 'OMPI_MCA_btl_self_flags', 'send,inplace');
  if (openMpiMajor >= 5) setDefault(probe, 'OMPI_MCA_smsc', '^cma,xpmem,knem');
  // The transports' own switches would crash a rank in another language that lacks them. This one it need not share.
  setDefault(probe, 'OMPI_MCA_pml_ob1_max_rdma_per_request', '0');
}
