// MPI4NODE_TRACE=file.json.
import { writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { watchCalls } from '../calls.js';
import { intercept, observe, parent, state } from '../internals.js';
import { readMessages } from '../ledger.js';
import { scopes } from '../scopes.js';
import { meet } from '../side.js';
import { setClock } from './clock.js';
import { Output } from './output.js';
import { printSummary, type Totals } from './summary.js';
import { Timeline } from './timeline.js';

/** A spawned world inherits the variable, and must not overwrite its parents' trace. */
const ownPath = (path: string): string =>
  parent() === undefined ? path : path.replace(/\.json$/i, `.spawned-${hostname()}-${process.pid}.json`);

function drawArrows(timeline: Timeline): void {
  let sent = 0;
  readMessages<number, number>('trace', {
    sending({ tag, bytes }, dest) {
      const id = ++sent * state.size + state.rank;
      timeline.arrow('s', id, timeline.message('sent', dest, tag, bytes));
      return id;
    },
    receiving(traffic, _, { source, tag, bytes }) {
      timeline.carry(bytes);
      return timeline.message('received', scopes.comms.get(traffic.scope)?.peers[source], tag, bytes);
    },
    paired: (_, id, __, time) => timeline.arrow('f', id, time),
  });
}

/** Collective. Starts the trace, and returns its parts in the exit, in their order. */
export function startTrace(path: string): Record<'exiting' | 'finish', () => void> {
  const { rank } = state;
  const about = (name: string, args: object): string =>
    JSON.stringify({ ph: 'M', name, pid: rank, tid: 0, args });
  const output = new Output(ownPath(path), about('process_name', { name: `rank ${rank} on ${hostname()}` }));
  output.add(about('process_sort_index', { sort_index: rank }));
  setClock();
  meet();
  const timeline = new Timeline(output);
  watchCalls({ enter: (call) => timeline.enter(call), leave: (call) => timeline.leave(call) });
  drawArrows(timeline);
  observe({ began: (traffic) => timeline.operation(traffic) });
  const poll = (call: { run(): void }): void => timeline.poll(call.run);
  const block = (call: { run(): void }): void => {
    timeline.mayBlock();
    call.run();
  };
  let totals: Totals | undefined;
  let isClosed = false;
  intercept(
    {
      testSome: poll,
      progress: poll,
      test: poll,
      wait: poll,
      probe: block,
      mprobe: block,
      synchronize: block,
      fileTransfer(call) {
        timeline.carry(call.load.bytes);
        block(call);
      },
    },
    {
      abort(_, run) {
        try {
          if (isClosed) return;
          timeline.end('failure');
          writeSync(2, `mpi4node: the trace up to here is in ${output.salvage()}\n`);
        } finally {
          run();
        }
      },
    },
  );
  return {
    exiting() {
      totals = timeline.end('exit');
      output.flush();
    },
    finish() {
      output.flush();
      meet();
      isClosed = true;
      output.close();
      printSummary(output.path, { ...(totals as Totals), problem: output.problem });
    },
  };
}
