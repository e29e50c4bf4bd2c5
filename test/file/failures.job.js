import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { launch, launchSource, run, succeeded } from '../../scripts/test/launch.js';
import { scratchDirectory, test } from '../harness/plain.js';

const fixture = (name) => new URL(`fixtures/${name}.js`, import.meta.url);
const disk = join(scratchDirectory(), 'disk');
mkdirSync(disk, { recursive: true });

/** Runs a command with a small disk that only it can see. */
const onSmallDisk = (...command) => [
  ...['unshare', ...(process.getuid() === 0 ? [] : ['--map-root-user']), '--mount', 'sh', '-c'],
  ...['mount -t tmpfs -o size=256k none "$0" && exec "$@"', disk, ...command],
];
const [program, ...args] = onSmallDisk('true');
const skip = spawnSync(program, args).status !== 0 && 'needs a mount namespace';

test('a full disk throws in every form of write, with the path', { skip }, async () => {
  const launcher = `const { launch, succeeded } = await import(process.argv[1]);
    process.stdout.write(succeeded(await launch(process.argv.slice(2), { ranks: 3, timeout: 30_000 })).stdout);`;
  const module = new URL('../../scripts/test/launch.js', import.meta.url).href;
  const node = [process.execPath, '--input-type=module', '--eval', launcher];
  const { stdout } = succeeded(
    await run(onSmallDisk(...node, module, fileURLToPath(fixture('full-disk')), disk)),
  );
  assert.equal(stdout.match(/^every write failed$/gm)?.length, 3);
});

test('files left open, freed or being written are complete after a clean exit', async () => {
  const folder = scratchDirectory();
  const { output } = succeeded(await launch([fixture('left-open'), folder], { ranks: 3 }));
  assert.equal(output, '');
  for (const name of ['open', 'freed', 'collective']) {
    assert.deepEqual([...readFileSync(join(folder, name))], [0, 1, 2]);
  }
  assert.deepEqual([...readFileSync(join(folder, 'part-0'))], [0, 2]);
  const pending = readFileSync(join(folder, 'pending'));
  assert.equal(pending.length, 9e6);
  assert.ok(pending.every((byte, i) => byte === 1 + Math.floor(i / 3e6)));
});

test('an error that unwinds through an open file ends the job', async () => {
  const { code, stderr, timedOut } = await launchSource(`import { init, MpiFile } from 'mpi4node';
    const world = init();
    const file = MpiFile.open(world, 'package.json');
    try {
      if (world.rank === 1) throw new Error('unwinding');
      world.barrier();
    } finally {
      file[Symbol.dispose]();
    }`);
  assert.deepEqual([code !== 0, timedOut], [true, false]);
  assert.match(stderr, /unwinding/);
});

test('a kill during save leaves the old file whole', async () => {
  const folder = join(scratchDirectory(), 'killed');
  mkdirSync(folder);
  const { code, timedOut } = await launch([fixture('killed-save'), folder]);
  assert.deepEqual([code !== 0, timedOut], [true, false]);
  const [temporary, saved] = readdirSync(folder).sort();
  assert.ok(statSync(join(folder, temporary)).size > 0);
  assert.deepEqual([...readFileSync(join(folder, saved)).subarray(128)], [1, 1, 1]);
});
