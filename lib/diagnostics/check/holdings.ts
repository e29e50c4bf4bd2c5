// The requests and handles that the program has, each with the call that made it.
import { inspect } from 'node:util';
import { actingCall, Call, classNameOf, origins, owners, watchCalls, wrap } from '../calls.js';
import { MpiRequest, Persistent, Pool, SymmetricArray } from '../internals.js';
import { life } from './life.js';
import { Roster } from './roster.js';

type Request = MpiRequest<unknown>;

const isDone = (request: Request): boolean => request.done;

/** Requests that have not ended: those that calls returned, those awaited, and those with a signal. */
export const started = new Roster<Request, Call>(isDone);
export const awaited = new Roster<Request, Call>(isDone);
export const abortable = new Roster<Request, undefined>(isDone);
/** Requests that end when another rank writes to this one's memory. */
export const onMemory = new Roster<Request, undefined>(isDone);

/** The promises that a pool has yet to settle. They are inspected, as a handler would hide a rejection. */
export const promised = new Roster<WeakRef<object>, Call>(
  (promise) => !/^Promise \{\s+<pending>/.test(inspect(promise.deref(), { depth: 0, colors: false })),
);

function watchPools(): void {
  for (const name of ['call', 'map', 'compute', 'load']) {
    wrap(Pool.prototype, name, (inner) => {
      const entry: typeof inner = function (...args) {
        const promise = inner.apply(this, args) as object;
        promised.add(new WeakRef(promise), new Call(name, this, entry).remembered());
        return promise;
      };
      return entry;
    });
  }
}

/** A handle that the program made. It may be collected, so whether it was freed is kept apart from it. */
interface Holding {
  handle?: WeakRef<object>;
  wasFreed: boolean;
}

const holdings = new WeakMap<object, Holding>();
/**
 * The handles made since the program last yielded. A WeakRef would keep each alive until it does, even once freed,
 * so a long synchronous loop would grow.
 */
const young = new Roster<Holding, object>(isOver);
let isAgeing = false;

function holdWeakly(): void {
  for (const [holding, handle] of young.current()) holding.handle = new WeakRef(handle);
  young.clear();
  isAgeing = false;
}

function isOver(holding: Holding): boolean {
  holding.wasFreed ||= Object(young.get(holding) ?? holding.handle?.deref()).freed === true;
  return holding.wasFreed;
}

/** The handles that have not been freed, each with its class and the call that made it. */
export const handles = new Roster<Holding, string>(isOver);

/** Hears of the library's own calls too, such as those by which a `Pgas` frees its arrays. */
function watchFreeing(types: { prototype: object }[]): void {
  const holders = new Set<object>();
  for (const { prototype } of types)
    for (let at = prototype; at; at = Object.getPrototypeOf(at)) holders.add(at);
  for (const holder of holders) {
    for (const name of ['free', 'close', 'disconnect'].filter((name) => Object.hasOwn(holder, name))) {
      wrap(
        holder,
        name,
        (inner) =>
          function (...args) {
            const holding = holdings.get(this);
            if (holding) holding.wasFreed = true;
            return inner.apply(this, args);
          },
      );
    }
  }
}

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
    const isPersistent = result instanceof Persistent;
    if (!isPersistent && !types.some((type) => result instanceof type)) return result;
    // The same text is made for any call, and says whether the program made this one.
    const text = `${isPersistent ? 'PersistentRequest' : classNameOf(result)} from ${call}`;
    if (!call.isDirect || holdings.has(result as object)) return result;
    const holding = { wasFreed: false };
    young.add(holding, result as object);
    if (!isAgeing) queueMicrotask(holdWeakly);
    isAgeing = true;
    holdings.set(result as object, holding);
    handles.add(holding, text);
    return result;
  };
  watchRequests();
  watchPools();
  watchFreeing([...types, Persistent]);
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
      if (result instanceof MpiRequest && (!result.done || result instanceof Persistent)) {
        const origin = call.remembered();
        origins.set(result, origin);
        started.add(result, origin);
      }
      return note(call, result);
    },
  });
}
