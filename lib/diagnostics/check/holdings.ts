// The requests and handles that the program has, each with the call that made it.
import { SymmetricArray } from '../../pgas/index.js';
import { MpiRequest } from '../../runtime/request.js';
import { actingCall, type Call, classNameOf, origins, owners, watchCalls, wrap } from '../calls.js';
import { life } from './life.js';

/** Things that are listed until they are over. The list is thinned whenever it has doubled. */
export class Roster<K, V> {
  private readonly entries = new Map<K, V>();
  private limit = 64;

  constructor(private readonly isOver: (key: K) => boolean) {}

  has(key: K): boolean {
    return this.entries.has(key);
  }

  add(key: K, value: V): void {
    if (this.entries.set(key, value).size > this.limit) this.limit = 64 + 2 * this.current().size;
  }

  /** Those that are not over. */
  current(): Map<K, V> {
    for (const key of this.entries.keys()) if (this.isOver(key)) this.entries.delete(key);
    return this.entries;
  }
}

type Request = MpiRequest<unknown>;

const isDone = (request: Request): boolean => request.done;

/** Requests that have not ended: those that calls returned, those awaited, and those with a signal. */
export const started = new Roster<Request, Call>(isDone);
export const awaited = new Roster<Request, Call>(isDone);
export const abortable = new Roster<Request, undefined>(isDone);
/** Requests that end when another rank writes to this one's memory. */
export const onMemory = new Roster<Request, undefined>(isDone);
/** Handles that the program made and has not freed. */
export const handles = new Roster<object, string>((handle) => Reflect.get(handle, 'freed'));

function watchRequests(): void {
  wrap(
    SymmetricArray.prototype,
    'waitUntilAsync',
    (inner) =>
      function (...args) {
        const request = inner.apply(this, args) as Request;
        onMemory.add(request, undefined);
        return request;
      },
  );
  wrap(
    MpiRequest.prototype,
    'then',
    (inner) =>
      function (this: Request, ...args) {
        life.stir();
        if (!this.done) awaited.add(this, origins.get(this) ?? actingCall().remembered());
        return inner.apply(this, args);
      },
  );
  wrap(
    MpiRequest.prototype,
    'abortOn',
    (inner) =>
      function (this: Request, signal) {
        if (signal !== undefined) abortable.add(this, undefined);
        return inner.call(this, signal);
      },
  );
}

/** Keeps the rosters from now on. */
export function trackHoldings(): void {
  const types = owners();
  const note = <T>(call: Call, result: T): T => {
    const isPersistent = result instanceof MpiRequest && 'start' in result;
    if (!isPersistent && !types.some((type) => result instanceof type)) return result;
    // The same text is made for any call, and says whether the program made this one.
    const text = `${isPersistent ? 'PersistentRequest' : classNameOf(result)} from ${call}`;
    if (call.isDirect && !handles.has(result as object)) handles.add(result as object, text);
    return result;
  };
  watchRequests();
  watchCalls({
    leave: life.stir,
    returning(call, result) {
      // Those two pass on what other calls made.
      if (
        typeof result !== 'object' ||
        result === call.receiver ||
        /^(with|batch$|fromFortran$)/.test(call.method)
      )
        return result;
      if (result instanceof Promise) {
        const maker = call.remembered();
        return typeof call.receiver === 'function' ? result.then((value) => note(maker, value)) : result;
      }
      if (result instanceof MpiRequest && (!result.done || 'start' in result)) {
        const origin = call.remembered();
        origins.set(result, origin);
        started.add(result, origin);
      }
      return note(call, result);
    },
  });
}
