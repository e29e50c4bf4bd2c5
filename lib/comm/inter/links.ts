// The connections between this world and those that it spawned or was spawned by. Open MPI hangs or crashes in
// MPI_Finalize unless both sides end them alike, so each is ended by a disconnect: the program's, or one at exit.
import { Collective, collective } from '../../binding/collectives.js';
import { Mode } from '../../binding/constants.js';
import { intercommunicators } from '../../binding/intercommunicators.js';
import { refuseUnreceivedSends } from '../../runtime/farewell.js';
import { atExit, beforeLastSends } from '../../runtime/lifecycle.js';
import { isInUse, load, poll } from '../../runtime/progress.js';
import { state } from '../../runtime/state.js';
import { Context } from '../context.js';

/** In the order in which they were made, which is the same in every process. */
const links = new Set<Context>();
let everLinked = false;

/** Keeps `context` until it is disconnected, whatever happens to its handle. */
export function link(context: Context, isOurs: boolean): Context {
  context.retain();
  links.add(context);
  context.isAllOurs = isOurs;
  everLinked = true;
  return context;
}

function end(context: Context): void {
  links.delete(context);
  context.end(() => intercommunicators.commDisconnect(context.id));
}

function barrier({ id }: Context): void {
  const none = { view: new Uint8Array(0), address: 0 };
  const call = { kind: Collective.barrier, send: none, recv: none, sendCount: 0, recvCount: 0, root: 0 };
  collective(Mode.blocking, 0, id, { ...call, sendBlocks: undefined, recvBlocks: undefined }, 0, 0, 0);
}

/** Collective. Waits for the work on `context`, and ends it. */
export function disconnect(context: Context): void {
  context.queue.drain();
  if (context.users > (links.has(context) ? 2 : 1)) {
    throw new TypeError('This Intercommunicator still has persistent requests, probes or object receives');
  }
  while (isInUse(context)) poll();
  // These match the two that mpi4node makes on the other side, here or at its exit.
  for (let i = 0; i < 2 && links.has(context) && context.isAllOurs; i++) barrier(context);
  end(context);
}

// A disconnect moves no data, so sends to other worlds must be over before it.
beforeLastSends(() => {
  // Up the tree of worlds and down again: after that, every rank in it has finished.
  const line = [...links].filter(({ isAllOurs }) => isAllOurs);
  for (const context of [...line.toReversed(), ...line]) barrier(context);
  // Nothing says whether a parent in another language has finished.
  while (links.size > line.length && load.active > 0) poll();
  if (line.some(({ size }) => size === state.size)) refuseUnreceivedSends();
  else refuseUnreceivedSends(() => line.some(isInUse));
});

// Added when the module loads, so it runs after the layers above have closed their windows and files.
atExit(() => {
  if (!everLinked) return;
  // Any communicator may reach another world, and the two sides need not have freed the same ones.
  for (const context of Context.made) if (!links.has(context)) context.end();
  for (const context of links) end(context);
});
