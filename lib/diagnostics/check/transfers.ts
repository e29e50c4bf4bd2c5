// Turns each wait that would block inside MPI into a loop of tests, so that the rank can still be asked what it waits for.
import {
  type Address,
  ANY_SOURCE,
  callResult,
  errorForCode,
  type Issued,
  intercept,
  Mode,
  PROC_NULL,
  requests,
  reserveId,
  type TransferCall,
  withdraw,
} from '../internals.js';
import { scopes } from '../scopes.js';
import { waiting } from '../side.js';
import { block, life } from './life.js';

/** The probes that have found nothing since this was last cleared. Only kept while `isWanted`. */
export const searches = { isWanted: false, seen: new Map<string, Address>() };

/** The world ranks that a source or destination stands for; undefined if they cannot be asked. */
export function ranksAt(comm: number, peer: number): Iterable<number> | undefined {
  const peers = scopes.comms.get(comm)?.peers;
  return peers && (peer === ANY_SOURCE ? peers : [peers[peer]]);
}

/** Runs sends and receives to their end, and leaves the status of the last in the frame. */
function transfer(send: TransferCall | undefined, recv?: TransferCall): void {
  const ids: number[] = [];
  try {
    for (const call of [recv, send]) {
      if (call === undefined) continue;
      ids.unshift(reserveId());
      call.run(Mode.nonblocking, ids[0]);
    }
    let error = 0;
    for (const [i, id] of ids.entries()) {
      block({ requests: ids }, () => requests.test(id, recv !== undefined && i === ids.length - 1));
      if (requests.completionError() === 0) continue;
      error = requests.completionError();
      requests.free(id);
    }
    if (error !== 0) throw errorForCode(error);
  } finally {
    for (const id of ids) withdraw(id);
  }
}

const mayBlock = ({ mode, peer }: Issued & Address): boolean => mode === Mode.blocking && peer !== PROC_NULL;

function probe(call: Issued & Address, nothing: number): void {
  const { comm, peer, tag } = call;
  if (mayBlock(call)) {
    block({ ranks: () => ranksAt(comm, peer), tag }, () => {
      call.run(Mode.nonblocking);
      return callResult() !== nothing;
    });
    return;
  }
  call.run();
  if (searches.isWanted && callResult() === nothing) searches.seen.set(`${comm} ${peer} ${tag}`, call);
}

/** Keeps this rank in touch while it waits, in MPI's calls and in the library's own loops. */
export function checkTransfers(): void {
  const polling = (call: { run(): void }): void => {
    waiting.between();
    call.run();
  };
  intercept({
    send: (call) => (mayBlock(call) ? transfer(call) : call.run()),
    recv: (call) => (mayBlock(call) ? transfer(undefined, call) : call.run()),
    sendrecv: ({ send, recv }) => transfer(send, recv),
    probe: (call) => probe(call, 0),
    mprobe: (call) => probe(call, -1),
    wait: ({ request, isReceive }) => block({ requests: [request] }, () => requests.test(request, isReceive)),
    test(call) {
      if (life.need === undefined) waiting.between();
      call.run();
    },
    testSome: polling,
    progress: polling,
    fileTransfer(call) {
      life.stir();
      call.run();
    },
  });
}
