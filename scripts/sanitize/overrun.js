// Breaks a rule on purpose, by calling the addon past the library's checks. A sanitized build must report it.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { init, library } from 'mpi4node';

const world = init();
const root = fileURLToPath(new URL(`../../dist/native/${library().abi}`, import.meta.url));
const addon = createRequire(import.meta.url)('node-gyp-build')(root);
const array = new Float64Array(new ArrayBuffer(8));
if (process.argv[2] === 'undefined') addon.zeroMemory(addon.pointerTo(array), 1e300);
// The addon's own code then reads the arguments of the next call past the end of the array.
addon.useFrame(array);
world.barrier();
