// Runs fuzzing jobs, and starts a new one after each case that ends its job.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launch } from '../test/launch.js';
import { ACCIDENTS } from './verdict.js';

const RANK = new URL('rank.js', import.meta.url);

/** The part of a job's output that tells why it ended. Refused calls and progress bars print too. */
function reportIn(output) {
  const start = output.search(/^(mpi4node: rank|watchdog:|==\d+==ERROR|.*runtime error:|FATAL ERROR)/m);
  return start < 0 ? output.slice(-1000) : output.slice(start, start + 3000);
}

/** Cases leave messages and aborted requests behind, which the exit reports, as documented. */
const reportsLeftovers = (output) =>
  /^mpi4node: rank .* (had a request fail that nothing waited for|sent messages that no rank received)/.test(
    reportIn(output),
  ) && !ACCIDENTS.test(output);

/** Runs one job in a temporary folder. Resolves to the launcher's result and each rank's events. */
async function runJob(settings, ranks) {
  const folder = mkdtempSync(join(tmpdir(), 'mpi4node-fuzz-'));
  // An empty path names the current folder, and a save writes beside its path.
  const cwd = join(folder, 'files');
  mkdirSync(cwd);
  try {
    const journal = join(folder, 'journal');
    const timeout = 60_000 + 100 * (settings.to - settings.from);
    const result = await launch([RANK, JSON.stringify({ ...settings, journal })], { ranks, cwd, timeout });
    const journals = readdirSync(folder)
      .filter((name) => name.startsWith('journal'))
      .map((name) => readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1).map(JSON.parse));
    return { result, journals };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Runs the cases `from` … `from + cases` of `seed` on the targets that match `only`, then calls each target after
 * `finalize()`. A case may take `seconds`. Resolves to `{findings, targets, reached}`: the last are the targets
 * that returned without an error at least once.
 */
export async function fuzz({ seed, cases, from = 0, ranks = 2, only = '', seconds = 20, onFinding }) {
  const to = from + cases;
  const findings = [];
  const reached = new Set();
  let targets = [];
  const found = (finding) => {
    findings.push(finding);
    onFinding?.(finding);
  };
  for (let next = from; next <= to; ) {
    const { result, journals } = await runJob(
      { seed, from: next, to, only, seconds, finalized: cases > 1 },
      ranks,
    );
    const unfinished = [];
    for (const events of journals) {
      let current;
      for (const event of events) {
        targets = event.targets ?? targets;
        if (event.call) current = event;
        if (event.succeeded && event.index < to) reached.add(current.name);
        for (const finding of event.findings ?? []) found({ ...current, ...finding });
      }
      if (current) unfinished.push(current);
    }
    if (result.code === 0 || reportsLeftovers(result.output)) break;
    if (unfinished.length === 0) throw new Error(`The fuzzer did not start:\n${result.output}`);
    const [last] = unfinished.sort((a, b) => a.index - b.index);
    found({
      ...last,
      flaw: 'the job ended',
      detail: reportIn(result.output),
    });
    next = last.index + 1;
  }
  return { findings, targets, reached };
}

/** A finding, for people. */
export const describe = ({ index, call, flaw, detail = '' }) =>
  `Case ${index}: ${flaw}\n  ${call}\n${detail.replace(/^/gm, '    ')}`;
