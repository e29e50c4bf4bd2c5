import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export interface Ancestor {
  pid: number;
  /** Empty where the system does not tell, as for another user's process. */
  executable: string;
}

/** The value of `read`, or undefined if the system refuses. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function describeProcess(pid: number): { parent: number; executable: string } {
  if (process.platform === 'linux') {
    return {
      parent: Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1]),
      executable: attempt(() => readlinkSync(`/proc/${pid}/exe`)) ?? '',
    };
  }
  const { execFileSync } = process.getBuiltinModule('node:child_process');
  const line = execFileSync('/bin/ps', ['-o', 'ppid=,comm=', '-p', String(pid)], { encoding: 'utf8' });
  const [, parent, executable] = /(\d+)\s+(.*)/.exec(line) ?? [];
  return { parent: Number(parent), executable: executable ?? '' };
}

/** This process's parent, its parent, and so on, as far as they can be seen. */
export function* ancestors(): Generator<Ancestor> {
  for (let pid = process.ppid; pid > 0; ) {
    const found = attempt(() => describeProcess(pid));
    if (!found) return;
    yield { pid, executable: found.executable };
    pid = found.parent;
  }
}

/** Every file on PATH with one of these names, in the order of PATH. */
export function* onPath(...names: string[]): Generator<string> {
  for (const folder of new Set((process.env.PATH ?? '').split(delimiter))) {
    if (folder) yield* names.map((name) => join(folder, name)).filter((path) => existsSync(path));
  }
}
