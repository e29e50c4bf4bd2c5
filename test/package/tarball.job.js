import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { publint } from 'publint';
import { ROOT } from '../../scripts/setup/command.js';
import { launch, run, succeeded } from '../../scripts/test/launch.js';
import { saveFiles, testSteps } from '../docs/follow.js';
import { blocksOf, linksOf, readPage } from '../docs/markdown.js';
import { planPage } from '../docs/steps.js';
import { scratchDirectory, skip, test } from '../harness/plain.js';
import { runsTypeScript, tsc } from '../harness/typescript.js';
import { assertAppRuns, installProject, npm, outputOf, slow } from './project.js';

await npm(['pack', '--ignore-scripts', '--pack-destination', scratchDirectory()], ROOT);
const tarball = join(
  scratchDirectory(),
  readdirSync(scratchDirectory()).find((name) => name.endsWith('.tgz')),
);
const project = await installProject('tarball', ['--ignore-scripts', tarball]);
const installed = join(project, 'node_modules/mpi4node');
const files = readdirSync(installed, { recursive: true });

async function installWithoutAddons(name) {
  const folder = await installProject(name, ['--ignore-scripts', tarball]);
  rmSync(join(folder, 'node_modules/mpi4node/dist/native'), { recursive: true });
  return folder;
}

test('the tarball runs an allreduce and a window put, installed without scripts', async () => {
  const abi = await assertAppRuns(project);
  assert.equal(abi === 'standard', /libmpi_abi/.test(process.env.MPI4NODE_LIBMPI ?? ''));
});

test('it brings the diagnostics, and all that its README links to', async () => {
  const { stderr } = succeeded(await launch(['app.mjs'], { cwd: project, env: { MPI4NODE_CHECK: '1' } }));
  assert.match(stderr, /unfreed Window from Window\.allocate at app\.mjs:\d+/);
  const linked = linksOf(readPage('README.md')).map((link) => link.split('#')[0]);
  assert.deepEqual(
    linked.filter((path) => !/^https?:/.test(path) && !existsSync(join(installed, path))),
    [],
  );
});

test('it has no install script, no local build, and does not bring cmake-js', () => {
  const { scripts } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  assert.deepEqual(
    Object.keys(scripts).filter((name) => /^(pre|post)?install$/.test(name)),
    [],
  );
  assert.deepEqual(
    files.filter((path) => /(^|\/)build\/|^(test|scripts|lib)\/|binding\.gyp/.test(path)),
    [],
  );
  assert.ok(!existsSync(join(project, 'node_modules/cmake-js')));
});

test('its addons need only the C and C++ run-time libraries', async () => {
  if (process.platform !== 'linux') skip('reads ELF files');
  const addons = files.filter((path) => path.includes(`linux-${process.arch}/`));
  assert.ok(addons.length >= 2, 'the probe and at least one ABI');
  for (const addon of addons) {
    const { stdout } = succeeded(await run(['readelf', '-d', join(installed, addon)]));
    const needed = stdout.match(/(?<=NEEDED.*\[)[^\]]+/g);
    assert.deepEqual(
      needed.filter((name) => !/^(lib(c|m|dl|pthread|stdc\+\+|gcc_s)\.so|ld-linux)/.test(name)),
      [],
    );
    assert.match(stdout, /\bNOW\b|BIND_NOW/);
    assert.doesNotMatch(stdout, /RPATH|RUNPATH/);
  }
});

test('require and import give the same module', async () => {
  assert.deepEqual(await outputOf('required.cjs', project), { size: 2, same: true });
});

test('publint finds nothing', async () => {
  const { messages } = await publint({ pkgDir: installed, pack: false, level: 'warning' });
  assert.deepEqual(messages, []);
});

for (const [module, resolution, ...sources] of [
  ['nodenext', 'nodenext', 'typed.ts', 'typed.cts'],
  ['esnext', 'bundler', 'typed.ts'],
]) {
  test(`the types hold under ${resolution} resolution`, async () => {
    copyFileSync(join(project, 'typed.ts'), join(project, 'typed.cts'));
    const options = `--noEmit --strict --target es2022 --module ${module} --moduleResolution ${resolution} --types node`;
    succeeded(await tsc(options, ['--typeRoots', join(ROOT, 'node_modules/@types'), ...sources], project));
  });
}

test('a TypeScript file runs directly', async () => {
  if (!(await runsTypeScript())) skip('this Node does not run TypeScript');
  assert.equal(await outputOf('typed.ts', project), 6);
});

test('npx finds the command line', async () => {
  assert.match(await npm(['exec', '--no', '--', 'mpi4node', '--version'], project), /^\d+\.\d+\.\d+/);
});

test('with no matching prebuild, the error names the cure', async () => {
  const { code, output } = await launch(['app.mjs'], { cwd: await installWithoutAddons('unbuilt') });
  assert.notEqual(code, 0);
  assert.match(output, /no working "probe" addon.*npx mpi4node build/s, output);
});

test('`npx mpi4node build` is that cure', slow, async () => {
  const abi = await assertAppRuns(project);
  const folder = await installWithoutAddons('built by the user');
  await npm(['exec', '--no', '--', 'mpi4node', 'build', '--abi', abi], folder);
  await assertAppRuns(folder);
});

const tutorial = planPage(blocksOf(readPage('docs/tutorial.md')));
const tutorialFolder = join(scratchDirectory(), 'tutorial');
saveFiles(tutorial.files, tutorialFolder);
copyFileSync(tarball, join(tutorialFolder, basename(tarball)));
testSteps('docs/tutorial.md', tutorial.steps, tutorialFolder);
