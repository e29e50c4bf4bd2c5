// What some calls need so that they cannot wait forever, or end the job, by their own contract.
import { existsSync } from 'node:fs';
import * as mpi from 'mpi4node';
import { ALL_NUMBERS } from './hostile.js';
import { nameOf } from './targets.js';

const COMMUNICATORS = /ommunicator$|^Objects$/;
const TAGS = [...new Set([0, 1, 2, 3, ...ALL_NUMBERS])].filter((n) => n >= 0 && n === (n | 0));

/** Calls whose ranks need different arguments, or of which one rank may fail alone. */
const ASYMMETRIC =
  /send|recv|probe|messages|bcast|scatter|gather(v|$|Init)|^i?reduce|alltoall[vw]|neighbor|exchange|create|graph|split/i;
const ON_ALL_RANKS = /^(Distributed|SparseMatrix|\w*View$|Zip$|Lines$)/;

/** The communicator that the objects of a case are made on. Every rank makes the same call. */
export function baseFor({ owner, key, kind }, dice) {
  const canShare =
    ON_ALL_RANKS.test(owner) ||
    key === 'conjugateGradient' ||
    (/^(Window|MpiFile)$/.test(owner) && kind === 'static') ||
    (/^(Communicator|Objects)$/.test(owner) && !ASYMMETRIC.test(key.toString()));
  return canShare && dice.chance(0.7) ? mpi.init() : mpi.self();
}

/** Whether `target` can run in this job. */
export const isPossible = ({ owner }) => owner !== 'Intercommunicator' || mpi.init().size % 2 === 0;

function prepareMessages(scene, comm, key) {
  const isObjects = scene.target.owner === 'Objects';
  if (/^(send|ssend|rsend)$/.test(key) && !isObjects)
    scene.requests.push(comm.irecv(new Uint8Array(2 ** 16)));
  if (/^(recv|recvWithStatus|m?probe|messages)$/.test(key) || (/^sendrecv/.test(key) && comm.remoteSize)) {
    for (const tag of TAGS) {
      try {
        if (isObjects) comm.send(tag, 0, { tag });
        else comm.bsend(scene.type.array(1), 0, { tag });
      } catch (error) {
        if (!(error instanceof RangeError)) throw error; // past this MPI's largest tag
      }
    }
  }
}

function prepareWindow(scene, key) {
  if (/tach$/.test(key) || scene.dice.chance(0.2)) scene.flavor = 'dynamic';
  if (key === 'sharedQuery') scene.flavor = 'allocateShared';
  const window = scene.get('Window');
  const attached = scene.type.array(8);
  if (scene.flavor === 'dynamic') scene.region = window.attach(attached);
  if (key === 'detach') scene.first = attached;
  if (/^(start|complete|wait|test)$/.test(key)) window.post(window.group);
  // A window that was posted must be started and completed, or it cannot be freed.
  if (/^(post|start)$/.test(key)) scene.closing.push(() => window.test() || window.start(window.group));
  if (/^(post|start|complete|wait|test)$/.test(key)) {
    scene.closing.push(
      () => window.complete(),
      () => window.wait(),
    );
    scene.mustKeepHandles = true;
  }
  if (/^(complete|wait|test)$/.test(key)) window.start(window.group);
  if (/^(wait|test)$/.test(key)) window.complete();
  if (key === 'unlock') window.lock(0);
  else if (/put|get|accum|fetch|swap|flush|unlockAll|sync/i.test(key)) {
    scene.dice.pick([() => window.lockAll(), () => window.lockAll(), () => window.fence()])();
  }
}

/** Puts the scene in a state in which the target can finish. */
export function prepare(scene) {
  const { owner, key, kind } = scene.target;
  if (kind !== 'method' || typeof key !== 'string') return;
  // Neighbours that disagree on a block's length may wait forever, which no rank can know alone.
  scene.hasNoNeighbors = /^neighbor.*[vw]$/.test(key);
  if (COMMUNICATORS.test(owner)) prepareMessages(scene, scene.get(owner), key);
  if (owner === 'Window') prepareWindow(scene, key);
  if (owner === 'PgasLock' && key === 'unlock') scene.get(owner).lock();
}

/** Whether `wait`, a nonblocking call, is left waiting. */
function staysPending(wait) {
  try {
    const request = wait();
    if (request.test()) request.wait();
    else request.cancel();
    return !request.done || request.cancelled;
  } catch {
    return false;
  }
}

/** Whether the call must be left out, because it would rightly wait for a partner or end the job. */
export function mustSkip({ target, saboteur }, subject, args) {
  const { owner, key, signatures } = target;
  if (owner === '' && key === 'finalize') return true;
  if (owner === '' && key === 'abort')
    return args[0] === undefined || (Number.isInteger(args[0]) && args[0] >= 0 && args[0] < 256);
  // An earlier case may have saved data under that name.
  if (key === 'spawn') return typeof args[0] === 'string' && existsSync(args[0]);
  if (/^sendrecv/.test(key.toString()) && !subject.remoteSize)
    return saboteur.later?.length > 0 || staysPending(() => subject[`i${key}`](...args));
  if (key === 'waitUntil') return staysPending(() => subject.waitUntilAsync(...args));
  if (key === 'createIntercommunicator')
    return Number.isInteger(args[1]) && !saboteur.mustRefuse && args[1] > 0;
  // Groups that disagree on a block's length may wait forever, which no rank can know alone.
  if (owner === 'Intercommunicator' && /alltoallw$/.test(key.toString())) args[1] = args[0];
  if (owner === 'Intercommunicator' && /alltoallv$/.test(key.toString())) {
    const given = Object.getOwnPropertyDescriptor(Object(args[2]), 'recvCounts');
    if (given) args[2].recvCounts = args[1];
  }
  // Both sides get the same arguments, and only one may be the root.
  const isRooted = /^i?(bcast|reduce|gatherv?|scatterv?)$/.test(key.toString());
  if (owner !== 'Intercommunicator' || !isRooted) return false;
  const at = signatures[0].parameters.map(nameOf).indexOf('options');
  if (Object.getOwnPropertyDescriptor(Object(args[at]), 'root')?.value === 0) args[at].root = mpi.PROC_NULL;
  return args[at]?.root === mpi.ROOT;
}
