// The connections between this world and those that it spawned or was spawned by. Open MPI hangs or crashes in
// MPI_Finalize unless both sides end them alike, so each is ended by a disconnect: the program's, or one at exit.
import { intercommunicators } from '../../binding/intercommunicators.js';
import { atExit } from '../../runtime/lifecycle.js';
import { isInUse, poll } from '../../runtime/progress.js';
import { state } from '../../runtime/state.js';
import { Context } from '../context.js';

/** In the order in which they were made, which is the same in every process. */
const links = new Set<Context>();
let everLinked = false;

/** Keeps `context` until it is disconnected, whatever happens to its handle. */
export function link(context: Context): Context {
  context.retain();
  state.links = links.add(context).size;
  everLinked = true;
  return context;
}

function end(context: Context): void {
  links.delete(context);
  state.links = links.size;
  context.end(() => intercommunicators.commDisconnect(context.id));
}

/** Collective. Waits for the work on `context`, and ends it. */
export function disconnect(context: Context): void {
  context.queue.drain();
  if (context.users > (links.has(context) ? 2 : 1)) {
    throw new TypeError('This Intercommunicator still has persistent requests, probes or object receives');
  }
  while (isInUse(context)) poll();
  end(context);
}

// Added when the module loads, so it runs after the layers above have closed their windows and files.
atExit(() => {
  if (!everLinked) return;
  // Any communicator may reach another world, and the two sides need not have freed the same ones.
  for (const context of Context.made) if (!links.has(context)) context.end();
  for (const context of links) end(context);
});
