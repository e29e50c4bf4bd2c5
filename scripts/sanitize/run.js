// `npm run sanitize`

import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { main, ROOT, say } from '../setup/command.js';
import { launch, launcher, mpiccOf, nodePath } from '../test/launch.js';
import { LAUNCH_OPTIONS } from '../test/options.js';
import { buildSanitized, runtimeLibrary, SANITIZED } from './build.js';

const USAGE = `Usage: npm run sanitize -- fuzz|test [ARGUMENT...]
Builds the addons with AddressSanitizer and UBSan, shows that they report an overrun, and runs
\`npm run fuzz\` or the tests on them with the same arguments. Needs Linux and GCC.`;

const COMMANDS = { fuzz: 'scripts/fuzz/run.js', test: 'scripts/test/run.js' };
const REPORTS = {
  address: /AddressSanitizer: heap-buffer-overflow.*\n.*\n +#0 .*native\//,
  undefined: /runtime error: 1e\+300/,
};

// Node and MPI keep memory until exit, handle failed allocations, and would take over the report of a crash.
const ASAN_OPTIONS = 'detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=64:handle_segv=2';
/** A large allocation that is never touched costs nothing, except in the sanitizer's books. */
const FOR_FUZZING = ':max_allocation_size_mb=1024';

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Writes a script that stands in for `node`, so that ranks are sanitized and their launcher is not. */
function sanitizedNode(node, options) {
  const path = join(SANITIZED, 'node');
  const lines = [
    '#!/bin/sh',
    `export LD_PRELOAD=${quoted(runtimeLibrary('libasan.so'))}`,
    `export ASAN_OPTIONS=${options} UBSAN_OPTIONS=print_stacktrace=1`,
    `exec ${quoted(node)} --require ${quoted(join(ROOT, 'scripts/sanitize/redirect.cjs'))} "$@"`,
  ];
  writeFileSync(path, `${lines.join('\n')}\n`, { mode: 0o755 });
  return path;
}

async function proveReports(node, mpiexec) {
  for (const [kind, report] of Object.entries(REPORTS)) {
    const { code, output } = await launch([new URL('overrun.js', import.meta.url), kind], {
      ranks: 1,
      node,
      mpiexec,
    });
    if (code === 0 || !report.test(output))
      throw new Error(`The ${kind} sanitizer missed a deliberate fault:\n${output}`);
  }
  say('both sanitizers report a deliberate fault');
}

await main(async () => {
  const [command, ...args] = process.argv.slice(2);
  if (!Object.hasOwn(COMMANDS, command)) throw new Error(USAGE);
  const { values } = parseArgs({ args, options: LAUNCH_OPTIONS, strict: false });
  const { path, vendor } = launcher(values.mpiexec);
  buildSanitized(vendor === 'MPICH' ? 'mpich' : 'openmpi', mpiccOf(path));
  const node = sanitizedNode(
    values.node ?? nodePath(),
    ASAN_OPTIONS + (command === 'fuzz' ? FOR_FUZZING : ''),
  );
  await proveReports(node, path);
  const script = join(ROOT, COMMANDS[command]);
  process.exitCode =
    spawnSync(process.execPath, [script, ...args, '--node', node], { stdio: 'inherit' }).status ?? 1;
});
