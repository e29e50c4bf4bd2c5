// Messages between the ranks' diagnostics, on a communicator of their own. Ranks here are those of the world.
import { performance } from 'node:perf_hooks';
import { load, pause, sideChannel, state } from './internals.js';

/** A wait that has lasted this long gives its core away now and then. */
const NAP_AFTER_MS = 200;
const POLLS_PER_NAP = 256;

const listeners = new Map<string, (body: never, from: number) => void>();
/** Messages of the topics that have no listener. */
const inbox = new Map<string, unknown[]>();
let received = 0;

/** What a wait does between polls. Check mode also looks for deadlocks there. */
export const waiting = { between: pump };

function deliver(topic: string, from: number, body: unknown): void {
  const listener = listeners.get(topic);
  if (listener) listener(body as never, from);
  else if (inbox.get(topic)?.push(body) === undefined) inbox.set(topic, [body]);
}

/** Sends plain data without waiting. A message to this rank is handled at once. */
export function post(dest: number, topic: string, body: unknown = null): void {
  if (dest === state.rank) deliver(topic, dest, body);
  else sideChannel.sideSend(dest, JSON.stringify([topic, state.rank, body]));
}

/** Has `listener` handle a topic. It may run inside any call, and must leave the frame as it is. */
export function listen<T>(topic: string, listener: (body: T, from: number) => void): void {
  listeners.set(topic, listener);
}

/** Handles the messages that have arrived. */
export function pump(): void {
  for (let text = sideChannel.sideReceive(); text !== undefined; text = sideChannel.sideReceive()) {
    received++;
    deliver(...(JSON.parse(text) as [string, number, unknown]));
  }
}

/** Blocks until `isDone`, and stays in touch with the other ranks. Runs none of the library's drivers. */
export function waitUntil(isDone: () => boolean): void {
  let since = 0;
  for (let polls = 1; !isDone(); polls++) {
    waiting.between();
    // Other ranks' one-sided calls may need this rank's polls.
    if (polls % POLLS_PER_NAP !== 0 || load.exposed > 0) continue;
    since ||= performance.now();
    if (performance.now() > since + NAP_AFTER_MS) pause(1);
  }
}

/** Blocks for the next message of a topic that has no listener. */
export function next<T>(topic: string): T {
  waitUntil(() => (inbox.get(topic)?.length ?? 0) > 0);
  return inbox.get(topic)?.shift() as T;
}

/** Collective. Rank 0 passes every rank's `body` to `take`, as they come. */
export function gather<T>(topic: string, body: T, take: (body: T) => void): void {
  post(0, topic, body);
  for (let rank = 0; state.rank === 0 && rank < state.size; rank++) take(next(topic));
}

/** Collective. Returns once every rank has called it. */
export function meet(): void {
  gather('arrived', null, () => {});
  for (let rank = 0; state.rank === 0 && rank < state.size; rank++) post(rank, 'met');
  next('met');
}

/** Collective, once no listener sends any more. Handles every message that is still on its way. */
export function drain(): void {
  const total = sideChannel.sideTotal();
  waitUntil(() => received >= total);
}
