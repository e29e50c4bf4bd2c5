// Each rank logs its tests to a file of its own, so results outlive a crash and never depend on MPI.
// Events: {type: 'plan', names}, {type: 'start', index, timeout}, {type: 'end', index, error?, skipped?},
// {type: 'exit', code}.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const pathOf = (directory, rank) => join(directory, `rank-${rank}.jsonl`);

export function record(directory, rank, event) {
  appendFileSync(pathOf(directory, rank), `${JSON.stringify({ ...event, time: Date.now() })}\n`);
}

/** The events so far, one array for each rank. */
export function readJournals(directory, ranks) {
  return Array.from({ length: ranks }, (_, rank) => {
    const path = pathOf(directory, rank);
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  });
}

/** One rank's event for the end of a test, if it got that far. */
export const endOf = (events, index) => events.find((event) => event.type === 'end' && event.index === index);
