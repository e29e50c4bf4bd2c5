// `npm run prebuild:release`: prebuilds of all three ABIs that also load on older systems.
import { join } from 'node:path';
import { condaPrefix } from '../setup/cache.js';
import { ensurePackages } from '../setup/checkout.js';
import { execute, main } from '../setup/command.js';
import { BUILD_TOOLS, ensureSystem } from '../setup/system.js';
import { prebuildPath, TARGETS } from './prebuilds.js';

const [PLATFORM, CPU] = process.arch === 'arm64' ? ['aarch64', 'aarch64'] : ['64', 'x86_64'];

await main(() => {
  ensureSystem(BUILD_TOOLS);
  ensurePackages();
  const mpich = join(condaPrefix('mpich5'), 'bin', 'mpicc');
  const wrappers = [join(condaPrefix('openmpi4'), 'bin', 'mpicc'), mpich, `${mpich}_abi`];
  const prebuild = ['npm', 'run', 'prebuild', '--', ...wrappers.flatMap((mpicc) => ['--mpicc', mpicc])];
  if (process.platform !== 'linux') return execute(prebuild);

  // An addon needs the glibc that it was linked with. 2.28 is the oldest that Node 20 runs on (RHEL 8).
  const packages = [`gxx_impl_linux-${PLATFORM}=12`, `sysroot_linux-${PLATFORM}=2.28`, 'patchelf'];
  const tools = join(condaPrefix('compiler', packages), 'bin');
  execute(prebuild, { env: { CXX: join(tools, `${CPU}-conda-linux-gnu-g++`) } });
  // This compiler writes its own folder into the search path of whatever it links.
  execute([join(tools, 'patchelf'), '--remove-rpath', ...TARGETS.map(prebuildPath)]);
});
