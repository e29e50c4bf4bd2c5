import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prebuildPath } from '../../scripts/package/prebuilds.js';
import { ROOT } from '../../scripts/setup/command.js';
import {
  jobCommand,
  launcher,
  launchPrograms,
  launchSource,
  nodePath,
  run,
  succeeded,
} from '../../scripts/test/launch.js';
import { scratchDirectory, skip, test } from '../harness/plain.js';

const { vendor, version, major, path: mpiexec } = launcher();
const mpichOnly = { skip: vendor !== 'MPICH' && 'only MPICH passes a socket to its ranks' };
const linuxOnly = { skip: process.platform !== 'linux' && 'needs Linux' };

const DESCRIBE = `import { init, library } from 'mpi4node';
  const world = init();
  if (world.rank === 0) console.log(JSON.stringify({ size: world.size, ...library() }));`;

const node = (source) => [nodePath(), '--input-type=module', '--eval', source];
const alone = (source, env) => run(node(source), { cwd: ROOT, env });
const wrapped = (wrapper, source, ranks = 2) =>
  launchPrograms([{ ranks, command: [...wrapper, ...node(source)] }], { cwd: ROOT });
const printed = (result) => JSON.parse(succeeded(result).stdout);

/** Source that runs `command` as a child process and passes on its output and exit code. */
const runChild = (command, options = '') => `
  const [file, ...args] = ${JSON.stringify(command)};
  const { spawnSync } = await import('node:child_process');
  const { status } = spawnSync(file, args, { stdio: ['ignore', 1, 2], ${options} });
  process.exitCode = status;`;

function assertRefused({ code, timedOut, output }, ...patterns) {
  assert.ok(code !== 0 && !timedOut, output);
  for (const pattern of [...patterns, /Tried:\n.*- \S/, /To fix it:\n.*- \S/])
    assert.ok(
      typeof pattern === 'string' ? output.includes(pattern) : pattern.test(output),
      `${pattern} is not in\n${output}`,
    );
}

const ownLibrary = printed(await launchSource(DESCRIBE));

test('importing loads no addon and no MPI', async () => {
  const source = `import 'mpi4node'; console.log(JSON.stringify(process.report.getReport().sharedObjects))`;
  const loaded = printed(await alone(source));
  assert.deepEqual(
    loaded.filter((path) => /\.node$|libmpi/.test(path)),
    [],
  );
});

test('the diagnostics are loaded only when a mode is on', async () => {
  const source = `(await import('mpi4node')).init();
    const { cache } = (await import('node:module')).createRequire(import.meta.url);
    console.log(JSON.stringify(Object.keys(cache).some((path) => path.endsWith('diagnostics.cjs'))));`;
  for (const MPI4NODE_CHECK of ['0', '1'])
    assert.equal(printed(await alone(source, { MPI4NODE_CHECK })), MPI4NODE_CHECK === '1');
});

test('a plain node process is a job of one rank', async () => {
  assert.equal(printed(await alone(DESCRIBE)).size, 1);
});

test("ranks load the launcher's own library, with no MPI on PATH", async () => {
  const found = printed(await wrapped(['env', 'PATH=/nowhere'], DESCRIBE));
  assert.deepEqual([found.size, found.vendor, found.version], [2, vendor, version]);
});

test('without a launcher, the library is the one beside the mpiexec on PATH', async () => {
  const folder = join(scratchDirectory(), 'bin');
  mkdirSync(folder);
  symlinkSync(
    succeeded(await run(['sh', '-c', 'command -v "$0"', mpiexec])).stdout.trim(),
    join(folder, 'mpiexec'),
  );
  const found = printed(await alone(DESCRIBE, { PATH: `${folder}:${process.env.PATH}` }));
  assert.deepEqual([found.vendor, found.version], [vendor, version]);
});

test('MPI4NODE_LIBMPI chooses the library', async () => {
  const found = printed(await alone(DESCRIBE, { MPI4NODE_LIBMPI: ownLibrary.path }));
  assert.deepEqual([found.path, found.abi], [ownLibrary.path, ownLibrary.abi]);
});

test('a bad MPI4NODE_LIBMPI is an error, and no other library stands in', linuxOnly, async () => {
  assertRefused(
    await alone(DESCRIBE, { MPI4NODE_LIBMPI: '/no/libmpi.so' }),
    /MPI4NODE_LIBMPI=\/no\/libmpi.so: .*No such/,
  );
  assertRefused(await alone(DESCRIBE, { MPI4NODE_LIBMPI: 'libm.so.6' }), /not an MPI 3 library/);
});

test('with no MPI, the error lists the search and how to install one', linuxOnly, async () => {
  // The system's loader stops at the first file of a name, so empty ones hide the real libraries.
  const names = ['libmpi.so.40', 'libmpi.so.12', 'libmpich.so.12', 'libmpi_abi.so.1'];
  for (const name of names) writeFileSync(join(scratchDirectory(), name), '');
  const env = { PATH: '', LD_LIBRARY_PATH: scratchDirectory(), MPI4NODE_LIBMPI: undefined };
  assertRefused(await alone(DESCRIBE, env), /No MPI library was found/, /apt install/, /homebrew/, ...names);
});

test("another MPI's launcher is an error, not several jobs of one rank", linuxOnly, async () => {
  const [abi, name] = vendor === 'MPICH' ? ['openmpi', 'libmpi.so.40'] : ['mpich', 'libmpich.so.12'];
  const installed = spawnSync('/sbin/ldconfig', ['-p'], { encoding: 'utf8' }).stdout?.includes(name);
  if (!installed || !existsSync(prebuildPath(abi))) skip(`needs ${name} and its addon`);
  const result = await launchSource(DESCRIBE, { env: { MPI4NODE_LIBMPI: name } });
  assertRefused(result, /launcher belongs to another MPI/, name, /unset MPI4NODE_LIBMPI/);
  assert.equal(result.stdout.includes('"size"'), false);
});

test('srun without PMI is an error, not several jobs of one rank', async () => {
  const env = { SLURM_STEP_NUM_TASKS: '2', MPI4NODE_LIBMPI: ownLibrary.path };
  assertRefused(await alone(DESCRIBE, env), /Slurm's srun/, /--mpi=pmix/);
});

test('a cleared environment is an error, not several jobs of one rank', linuxOnly, async () => {
  assertRefused(await wrapped(['env', '-i'], DESCRIBE), /variables that lead to its job are gone/);
});

test('a shell may stand between the launcher and node', async () => {
  const found = printed(await wrapped(['sh', '-c', '"$@"; exit $?', 'sh'], DESCRIBE));
  assert.deepEqual([found.size, found.path], [2, ownLibrary.path]);
});

test('a wrapper that closes PMI_FD is named as the cause', mpichOnly, async () => {
  assertRefused(await launchSource(runChild(node(DESCRIBE))), /closed PMI_FD/, /node --import tsx/);
});

const INIT = `(await import('mpi4node')).init();`;

test("a rank's child process cannot take its parent's place", async () => {
  assertRefused(await launchSource(INIT + runChild(node(DESCRIBE))), /child process of a rank/);
});

test("with a fresh environment, a rank's child process is a job of its own", async () => {
  const fresh = 'env: { PATH: process.env.PATH, MPI4NODE_LIBMPI: process.env.MPI4NODE_LIBMPI }';
  assert.equal(printed(await launchSource(INIT + runChild(node(DESCRIBE), fresh), { ranks: 1 })).size, 1);
});

test("ranks that a rank's own mpiexec starts are not taken for child processes", mpichOnly, async () => {
  const { command } = jobCommand([{ ranks: 2, command: node(DESCRIBE) }]);
  assert.equal(printed(await launchSource(INIT + runChild(command), { ranks: 1 })).size, 2);
});

test('a worker thread cannot start MPI, and the main thread still can', async () => {
  const source = `import { Worker } from 'node:worker_threads';
    import { once } from 'node:events';
    const worker = new Worker("require('mpi4node').init()", { eval: true, execArgv: [] });
    const [{ code, message }] = await once(worker, 'error');
    console.log(JSON.stringify({ code, message, size: ${INIT.slice(0, -1)}.size }));`;
  const { code, message, size } = printed(await alone(source));
  assert.deepEqual([code, size], ['ERR_MPI_WORKER_THREAD', 1]);
  assert.match(message, /Call init\(\) on the main thread/);
});

test("Open MPI's faulty window components are excluded, unless the user has chosen", async () => {
  if (vendor !== 'Open MPI') skip('a setting of Open MPI');
  if (existsSync('/sys/class/infiniband')) skip('this host may have an RDMA device');
  const source = `${INIT} console.log(JSON.stringify(process.env.OMPI_MCA_osc))`;
  const chosen = async (OMPI_MCA_osc) =>
    printed(await launchSource(source, { ranks: 1, env: { OMPI_MCA_osc } }));
  assert.equal(await chosen(undefined), major < 5 ? '^ucx,rdma' : '^ucx');
  assert.equal(await chosen('sm'), 'sm');
});

test('an out-of-bounds WebAssembly load still throws after init()', async () => {
  // (memory 1) (func (export "f") (result i32) (i32.load (i32.const 0x100000)))
  const wasm =
    '0061736d010000000105016000017f03020100050301000107050101660000' + '0a0c010a00418080c0002802000b';
  const source = `${INIT}
    const { instance } = await WebAssembly.instantiate(Buffer.from('${wasm}', 'hex'));
    try { instance.exports.f(); } catch (error) { console.log(JSON.stringify(error.name)); }`;
  assert.equal(printed(await launchSource(source, { ranks: 1 })), 'RuntimeError');
});

test('MPICH ranks that share a core yield it to each other', linuxOnly, async () => {
  if (vendor !== 'MPICH') skip("Open MPI's launcher arranges this itself");
  // Spinning ranks would need minutes: a time slice for each step of each barrier.
  const source = `const world = ${INIT} for (let i = 0; i < 10_000; i++) world.barrier();`;
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))[1];
  succeeded(
    await run(['taskset', '-c', core, mpiexec, '-n', '3', ...node(source)], { cwd: ROOT, timeout: 50_000 }),
  );
});

test('a C heap that cannot grow loses no memory to the self-test of UCX', linuxOnly, async () => {
  const preload = join(scratchDirectory(), 'blocked-heap.so');
  const source = join(ROOT, 'test/binding/fixtures/blocked-heap.cc');
  succeeded(await run(['c++', '-shared', '-fPIC', '-o', preload, source]));
  // The kernel keeps one page clear behind the heap, so it can grow only from 2 on.
  for (const pages of [0, 1, 2]) {
    const result = await wrapped(['env', `LD_PRELOAD=${preload}`, `FREE_PAGES=${pages}`], DESCRIBE);
    assert.equal(printed(result).size, 2);
  }
});
