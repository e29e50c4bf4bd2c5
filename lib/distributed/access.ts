import { noteRead } from '../pgas/patience.js';
import { type Elements, type ElementType, elementAt, isNumeric, setElement } from './elements.js';
import { Runs } from './exchange/selection.js';
import type { Store } from './store.js';

// One-sided access by global index. The callers check indices and values.

export function checkReachable(store: Store): void {
  if (store.team.inBatch) {
    throw new Error(
      'One-sided access is not allowed inside batch(), where the ranks do not wait for each other',
    );
  }
  if (store.isBeingWritten) {
    throw new Error(
      'A callback cannot get or set elements of the object that is being assigned: pass it as an operand, or copy it first',
    );
  }
}

const cells = new Map<ElementType, Elements>();

/** Room for one element on its way. A new array takes longer than the transfer, but a record's getters may call back. */
function cellOf(type: ElementType): Elements {
  let cell = cells.get(type);
  if (cell) return cell;
  cell = type.array(1);
  if (isNumeric(type)) cells.set(type, cell);
  return cell;
}

export function getElement(store: Store, index: number): unknown {
  checkReachable(store);
  noteRead();
  const { partition, storage } = store.layout;
  const rank = partition.owner(index);
  const offset = storage.offsetOf(rank, partition.countBelow(rank, index));
  const direct = store.memory.direct(rank);
  if (direct) return elementAt(direct, offset);
  const element = cellOf(store.type);
  store.memory.get(element, rank, offset);
  return elementAt(element, 0);
}

export function putElement(store: Store, index: number, value: unknown): void {
  checkReachable(store);
  const { partition, storage } = store.layout;
  const rank = partition.owner(index);
  const offset = storage.offsetOf(rank, partition.countBelow(rank, index));
  const direct = store.memory.direct(rank);
  if (direct) setElement(store.type, direct, offset, value, 'value');
  else {
    const element = cellOf(store.type);
    setElement(store.type, element, 0, value, 'value');
    store.memory.put(element, rank, offset);
  }
  store.team.wroteRemotely = true;
}

/** Fills `into` with the elements from `start` on. */
export function readRange(store: Store, start: number, into: Elements): void {
  checkReachable(store);
  noteRead();
  const { partition } = store.layout;
  if (into.length > 0 && partition.runLength(start) >= into.length) {
    const rank = partition.owner(start);
    transfer(store, 'get', rank, partition.countBelow(rank, start), into);
    return;
  }
  forEachOwner(store, start, into.length, (rank, first, picks) => {
    const { adjacentAt, count } = picks;
    const part = adjacentAt >= 0 ? into.subarray(adjacentAt, adjacentAt + count) : store.type.array(count);
    transfer(store, 'get', rank, first, part);
    if (adjacentAt < 0) picks.scatter(store.type, part, into);
  });
}

/** Overwrites the elements from `start` on. They are in place on return. */
export function writeRange(store: Store, start: number, from: Elements): void {
  checkReachable(store);
  store.team.wroteRemotely = true;
  // Writing one owner's part could overwrite the next one's values.
  if (from.buffer === store.array.buffer) from = from.slice();
  forEachOwner(store, start, from.length, (rank, first, picks) => {
    const { adjacentAt, count } = picks;
    const part = adjacentAt >= 0 ? from.subarray(adjacentAt, adjacentAt + count) : store.type.array(count);
    if (adjacentAt < 0) picks.gather(store.type, from, part);
    transfer(store, 'put', rank, first, part);
  });
}

/** Visits each rank that holds some of a range, with its first position and its elements' places in the range. */
function forEachOwner(
  store: Store,
  start: number,
  length: number,
  visit: (rank: number, first: number, picks: Runs) => void,
): void {
  const { partition } = store.layout;
  const picks = new Map<number, Runs>();
  for (let at = 0; at < length; ) {
    const rank = partition.owner(start + at);
    const run = Math.min(length - at, partition.runLength(start + at));
    const runs = picks.get(rank);
    if (runs) runs.add(at, run);
    else picks.set(rank, new Runs().add(at, run));
    at += run;
  }
  for (const [rank, runs] of picks) visit(rank, partition.countBelow(rank, start), runs);
}

/** Keeps each transfer's count within MPI's 32 bits. */
export const MAX_TRANSFER_BYTES = 2 ** 30;

function transfer(store: Store, direction: 'get' | 'put', rank: number, first: number, part: Elements): void {
  const { storage, memory, type } = store;
  const limit = Math.ceil(MAX_TRANSFER_BYTES / type.extent);
  for (let done = 0; done < part.length; ) {
    const run = Math.min(part.length - done, storage.adjacentFrom(rank, first + done), limit);
    const piece = run === part.length ? part : part.subarray(done, done + run);
    memory[direction](piece, rank, storage.offsetOf(rank, first + done));
    done += run;
  }
}
