// Runs a command under a time limit, and leaves none of its descendants behind.
import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const KILL_DELAY = 2000;
const running = new Set();

/** Launchers put each rank in a process group of its own, so a job is found by parentage. */
function processTree(root) {
  const children = new Map();
  for (const pid of existsSync('/proc') ? readdirSync('/proc').map(Number).filter(Boolean) : []) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
      const parent = Number(stat.slice(stat.lastIndexOf(')')).split(' ')[2]);
      children.set(parent, [...(children.get(parent) ?? []), pid]);
    } catch {
      // It ended while the list was being read.
    }
  }
  const tree = [root];
  for (const pid of tree) tree.push(...(children.get(pid) ?? []));
  return tree;
}

function signalAll(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}

process.on('exit', () => {
  for (const pid of running) signalAll(processTree(pid), 'SIGTERM');
});

/**
 * Runs `[file, ...args]` and resolves, whatever its exit code, to
 * `{code, signal, stdout, stderr, output, timedOut, ms}`. `output` is both streams in order of arrival.
 * `timeout` (ms) and `signal` end the whole process tree. `env` adds to this process's environment.
 */
export function run([file, ...args], { timeout = 30_000, signal, env, cwd, input, onOutput } = {}) {
  const started = performance.now();
  const child = spawn(file, args, { cwd, env: { ...process.env, ...env } });
  const result = { stdout: '', stderr: '', output: '', timedOut: false };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      result[stream] += text;
      result.output += text;
      onOutput?.(text, stream, child);
    });
  }
  child.stdin.on('error', () => {}).end(input); // a command need not read its input

  let doomed = [];
  let killTimer;
  const stop = () => {
    if (killTimer) return;
    if (child.exitCode === null && child.signalCode === null) doomed = processTree(child.pid);
    signalAll(doomed, 'SIGTERM'); // first, so that the launcher can remove its shared memory
    killTimer = setTimeout(() => {
      signalAll(doomed, 'SIGKILL');
      child.stdout.destroy(); // an orphan may still hold the pipes
      child.stderr.destroy();
    }, KILL_DELAY);
  };
  const expire = () => {
    result.timedOut = true;
    stop();
  };
  const limit = Number.isFinite(timeout) ? setTimeout(expire, timeout) : undefined;
  signal?.addEventListener('abort', stop);
  if (child.pid) running.add(child.pid);

  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code, signal) =>
      resolve({ ...result, code, signal, ms: performance.now() - started }),
    );
  }).finally(() => {
    running.delete(child.pid);
    clearTimeout(limit);
    clearTimeout(killTimer);
    signal?.removeEventListener('abort', stop);
    signalAll(doomed, 'SIGKILL');
  });
}

/** Returns the result of a run that succeeded, and throws with the output of any other. */
export function succeeded(result) {
  if (result.code === 0 && !result.timedOut) return result;
  const ending = result.timedOut ? 'ran out of time' : `ended with ${result.signal ?? `code ${result.code}`}`;
  throw new Error(`The command ${ending}:\n${result.output}`);
}
